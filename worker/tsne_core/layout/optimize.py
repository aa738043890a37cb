"""Gradient descent with momentum, and a gain for each coordinate that grows while its direction holds."""

import math

import numpy as np
from numba import prange

from tsne_core.errors import DivergedError
from tsne_core.layout.align import Springs
from tsne_core.layout.forces import as_points
from tsne_core.layout.forces.attraction import attract
from tsne_core.layout.objective import Objective
from tsne_core.layout.schedule import Step
from tsne_core.primitives import simd
from tsne_core.primitives.counts import padded
from tsne_core.primitives.jit import CHUNKS, chunk_range, parallel_kernel
from tsne_core.primitives.simd import LANES

START_SPREAD = 1e-4  # the standard deviation that van der Maaten and Hinton (2008) start from
# The usual adaptive gains, after Jacobs (1988): add while a direction holds, and decay when it turns.
GAIN_STEP, GAIN_DECAY, GAIN_FLOOR = 0.2, 0.8, 0.01
# A force that is held for some steps is measured this far into them. Repulsion swings if it leads as far.
WEAK_LEAD, REPULSION_LEAD = 0.5, 0.3
POINTS, VELOCITY, PULL, LAST_PULL, WEAK_PULL, PUSH, AHEAD, GAINS = range(8)  # the rows of the state


class Optimizer:
    """Holds a map as it is fitted, so that the caller can look at it, or stop, between two steps."""

    def __init__(self, objective: Objective, start: np.ndarray, springs: Springs | None = None) -> None:
        first = as_points(start)
        self._state = np.zeros((GAINS + 1, padded(first.size)), np.float32)
        self._views = [row[: first.size].reshape(first.shape) for row in self._state]
        self.points = self._views[POINTS]
        self.points[:], self._state[GAINS] = first, 1
        self.embedding = self.points[:, : start.shape[1]]
        self._objective = objective
        self._springs = springs
        self._push_factor = 0.0
        self._max_move = min(max(math.sqrt(len(start)) / 20, 0.5), 5.0)  # a map's width grows with √n
        self._n_steps = 0

    def step(self, step: Step) -> None:
        graph, dof = self._objective.graph, self._objective.dof
        attract(graph.strong, self.points, dof, self._views[PULL])
        if self._n_steps % step.weak_interval == 0:
            points = self._ahead(WEAK_LEAD * (step.weak_interval - 1))
            attract(graph.weak, points, dof, self._views[WEAK_PULL])
            if self._springs:
                self._views[WEAK_PULL] += self._springs.pull(points)
        if self._n_steps % step.repulsion_interval == 0:
            points = self._ahead(REPULSION_LEAD * (step.repulsion_interval - 1))
            self._push_factor = graph.mass / self._objective.repulsion(points, self._views[PUSH])

        factors = (step.exaggeration, self._push_factor, step.rate, step.momentum, step.damping)
        if not math.isfinite(_move(self._state, *factors, self._max_move)):
            raise DivergedError("The map left the finite numbers. Lower learning_rate, or leave it out.")
        self._n_steps += 1
        if self._n_steps % 10 == 0:
            self._keep_from_collapsing()

    def _ahead(self, n_steps: float) -> np.ndarray:
        """Foresee the points. A force that is held for a few steps would otherwise lag, and feed swings."""
        if not n_steps:
            return self.points
        _extrapolate(self._state, np.float32(n_steps))
        return self._views[AHEAD]

    def _keep_from_collapsing(self) -> None:
        """Enlarge an axis that exaggeration is shrinking to nothing, before float32 loses its shape.

        So small a map feels linear forces, which act alike at any scale.
        """
        for axis, values in enumerate(self.embedding.T):
            if abs(values[0] - values[-1]) < START_SPREAD and (spread := np.ptp(values)) < START_SPREAD:
                values -= values.mean(dtype=float)
                for view in self._views[:GAINS]:
                    view[:, axis] *= 4 * START_SPREAD / max(spread, 1e-10)


@parallel_kernel
def _extrapolate(state: np.ndarray, n_steps: float) -> None:
    for vector in prange(state.shape[1] // LANES):
        at = vector * LANES
        simd.store(state[AHEAD], at, simd.load(state[POINTS], at) + n_steps * simd.load(state[VELOCITY], at))


@parallel_kernel
def _move(
    state: np.ndarray,
    exaggeration: float,
    push_factor: float,
    rate: float,
    momentum: float,
    damping: float,
    max_move: float,
) -> float:
    """Take one step. Return the gradient's sum, which shows whether it is finite."""
    length = state.shape[1]
    sums = np.zeros(CHUNKS, np.float32)
    for chunk in prange(CHUNKS):
        total = simd.splat(0)
        for vector in chunk_range(chunk, length // LANES):
            at = vector * LANES
            pull, velocity = simd.load(state[PULL], at), simd.load(state[VELOCITY], at)
            change = pull - simd.load(state[LAST_PULL], at)
            attraction = pull + damping * change + simd.load(state[WEAK_PULL], at)
            gradient = exaggeration * attraction - push_factor * simd.load(state[PUSH], at)

            gain = simd.load(state[GAINS], at)
            gain = simd.where_less(gradient * velocity, 0, gain + GAIN_STEP, gain * GAIN_DECAY + GAIN_FLOOR)
            velocity = momentum * velocity - rate * gain * gradient
            velocity = simd.minimum(simd.maximum(velocity, -max_move), max_move)

            simd.store(state[POINTS], at, simd.load(state[POINTS], at) + velocity)
            simd.store(state[VELOCITY], at, velocity)
            simd.store(state[LAST_PULL], at, pull)
            simd.store(state[GAINS], at, gain)
            total += gradient
        sums[chunk] = simd.lane_sum(total)
    return float(sums.sum())
