"""What each iteration of the optimiser does.

A run has four phases, each a fraction of `max_iter`. Under strong exaggeration, clusters gather. It then
falls quickly to a mild one, and slowly to the last: while the map is compact, points can still slip past
each other to their neighbours. High momentum spreads the map, and a short calm finish lets it settle.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tsne_core.planning.algorithms import Algorithm
from tsne_core.planning.params import DescentParams

GATHERED, RELEASED, EASED, SPREAD = 0.16, 0.22, 0.47, 0.92  # where each phase ends
MILD_EXAGGERATION = 2.5
CLASSIC_EXAGGERATED = 0.25  # with a given rate, exaggeration ends here at once, as in the literature
# With fewer rows or neighbours, each point feels so few others that repulsion changes as fast as attraction.
SMOOTH_FROM_ROWS, SMOOTH_FROM_PERPLEXITY = 1000, 10


class Step(NamedTuple):
    exaggeration: float
    rate: float  # on n/4 times the gradient
    momentum: float
    damping: float = 0.0  # on the last change in attraction, which stills the fastest oscillations
    # Repulsion and the weak edges change slowly, so they are renewed only every few steps.
    repulsion_interval: int = 1
    weak_interval: int = 1


def steps(algorithm: Algorithm, params: DescentParams, n_rows: int) -> Iterator[Step]:
    progress = np.arange(params.max_iter) / params.max_iter
    first, last = float(params.early_exaggeration), float(params.exaggeration)
    mild = float(np.clip(MILD_EXAGGERATION * last, min(first, last), first))
    # The exaggeration falls geometrically from one phase's value to the next.
    exaggerations = np.exp(np.interp(progress, [GATHERED, RELEASED, EASED], np.log([first, mild, last])))
    is_smooth = n_rows >= SMOOTH_FROM_ROWS and min(params.perplexities) >= SMOOTH_FROM_PERPLEXITY
    holds_slow_forces = is_smooth and params.method != "exact"

    for done, exaggeration in zip(progress.tolist(), exaggerations.tolist(), strict=True):
        if params.constant_rate is not None:
            rate = 4 * params.constant_rate / n_rows
            yield Step(first, rate, 0.5) if done < CLASSIC_EXAGGERATED else Step(last, rate, 0.8)
        elif not algorithm.has_heavy_tails:
            # Gaussian attraction grows without bound with distance, so it takes shorter steps.
            yield Step(exaggeration, 0.5 / exaggeration, 0.9 if done < SPREAD else 0.5)
        elif holds_slow_forces:
            weak_interval = 2 if done < GATHERED else 4
            yield _tuned_step(done, exaggeration)._replace(repulsion_interval=2, weak_interval=weak_interval)
        else:
            yield _tuned_step(done, exaggeration)


def _tuned_step(done: float, exaggeration: float) -> Step:
    """A row's edges weigh about 1 in all, so a rate of 1 / exaggeration moves it to its neighbours' mean."""
    if done < GATHERED:
        return Step(exaggeration, rate=1 / exaggeration, momentum=0.8)
    if done < SPREAD:
        return Step(exaggeration, rate=2 / exaggeration, momentum=0.96, damping=0.2)
    return Step(exaggeration, rate=1 / exaggeration, momentum=0.8, damping=0.2)
