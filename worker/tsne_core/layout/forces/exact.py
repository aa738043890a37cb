"""Repulsion summed over all pairs. Time is quadratic."""

import numpy as np
from numba import prange

from tsne_core.primitives import simd
from tsne_core.primitives.elementary import LN2, exp2
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, parallel_kernel
from tsne_core.primitives.scalars import f32
from tsne_core.primitives.simd import LANES
from tsne_core.primitives.similarity import (
    MASS,
    X,
    dims_of,
    offsets,
    plus_squares,
    point_at,
    repel,
    set_point,
)

NOWHERE = 1e15  # so far from every point that a Gaussian gives it no weight


class ExactRepulsion:
    def __init__(self, dof: float) -> None:
        self._dof = f32(dof)

    def __call__(self, points: np.ndarray, push: np.ndarray) -> float:
        return max(_repel_all(points, self._dof, push), 1e-30)


class ConditionalRepulsion:
    """The repulsion of the original SNE, where each row has a normaliser Zi of its own.

    The push is Σj (q(j|i) + q(i|j)) / 2 (yi - yj). Those q sum to n, which stands in for Z.
    """

    def __call__(self, points: np.ndarray, push: np.ndarray) -> float:
        _repel_conditionally(points, log2_normalizers(points), push)
        return len(points)


@parallel_kernel
def _repel_all(points: np.ndarray, dof: float, push: np.ndarray) -> float:
    n_rows = len(points)
    totals = np.zeros(min(CHUNKS, n_rows // 64 + 1))  # each chunk pays for a copy of the points
    for chunk in prange(len(totals)):
        sources = np.empty((4, n_rows + LANES), np.float32)
        _fill_sources(points, sources)
        for row in range(chunk, n_rows, len(totals)):
            # Subtracting a point's own 1 afterwards would cancel a small sum away.
            sources[MASS, row] = 0
            sums = repel(sources, n_rows, point_at(points, row), dims_of(points), dof, False)
            set_point(push, row, sums)
            totals[chunk] += sums[3]
            sources[MASS, row] = 1
    return totals.sum()


@parallel_kernel
def log2_normalizers(points: np.ndarray) -> np.ndarray:
    """Return log2 of each Zi = Σj exp(-d²), shifted by the nearest d² so that it cannot underflow."""
    n_rows, dims = len(points), dims_of(points)
    logs = np.zeros(n_rows + LANES, np.float32)
    for chunk in prange(CHUNKS):
        sources, squares = np.empty((4, n_rows + LANES), np.float32), np.empty(n_rows + LANES, np.float32)
        _fill_sources(points, sources)
        for row in chunk_range(chunk, n_rows):
            point, smallest, total = point_at(points, row), simd.splat(np.inf), simd.splat(0)
            sources[X, row] = NOWHERE
            for at in range(0, n_rows, LANES):
                squared = plus_squares(0, offsets(sources, at, point, dims), dims)
                simd.store(squares, at, squared)
                smallest = simd.minimum(smallest, squared)
            sources[X, row] = point[X]
            nearest = simd.lane_min(smallest)
            for at in range(0, n_rows, LANES):
                total += exp2((nearest - simd.load(squares, at)) * (1 / LN2))
            logs[row] = np.log2(simd.lane_sum(total)) - nearest / LN2
    return logs


@parallel_kernel
def _repel_conditionally(points: np.ndarray, logs: np.ndarray, push: np.ndarray) -> None:
    n_rows, dims = len(points), dims_of(points)
    sources = np.empty((4, n_rows + LANES), np.float32)
    _fill_sources(points, sources)
    for row in prange(n_rows):
        point = point_at(points, row)
        push_x = push_y = push_z = simd.splat(0)
        for at in range(0, n_rows, LANES):
            dx, dy, dz = offset = offsets(sources, at, point, dims)
            power = plus_squares(0, offset, dims) * (-1 / LN2)
            # Only a point's q with itself can pass 1, and that has no offset to push along.
            both = exp2(simd.minimum(power - logs[row], 0)) + exp2(
                simd.minimum(power - simd.load(logs, at), 0)
            )
            weight = both * simd.load(sources, MASS * sources.shape[1] + at) * 0.5
            push_x += weight * dx
            push_y += weight * dy
            push_z += weight * dz
        set_point(push, row, simd.lane_sums(push_x, push_y, push_z, simd.splat(0)))


@inlined
def _fill_sources(points: np.ndarray, sources: np.ndarray) -> None:
    for row in range(sources.shape[1]):
        is_point = row < len(points)
        point = point_at(points, row) if is_point else (f32(NOWHERE), f32(0), f32(0))
        sources[0, row], sources[1, row], sources[2, row] = point
        sources[MASS, row] = is_point
