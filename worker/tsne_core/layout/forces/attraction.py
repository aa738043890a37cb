"""Sums over the graph's edges. Time is linear in their number."""

import numpy as np
from numba import prange

from tsne_core.affinities.symmetrize import Edges
from tsne_core.primitives import simd
from tsne_core.primitives.elementary import LN2, log2
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, parallel_kernel
from tsne_core.primitives.scalars import f32, u64
from tsne_core.primitives.simd import LANES, Vector
from tsne_core.primitives.similarity import (
    GAUSSIAN,
    dims_of,
    log2_similarity,
    plus_squares,
    point_at,
    set_point,
)


def attract(edges: Edges, points: np.ndarray, dof: float, pull: np.ndarray) -> None:
    """Write Σj weight s (yi - yj) to `pull`."""
    _attract(*edges, points, float(dof), pull)  # plain arguments are quicker to pass than a named tuple


def edge_cost(edges: Edges, points: np.ndarray, dof: float) -> tuple[float, float]:
    """Return Σ weight ln(weight), and Σ weight ln(w)."""
    own, cross = LN2 * _edge_logs(edges, points, f32(dof)).sum(axis=0)
    return own, cross


@parallel_kernel
def _attract(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    points: np.ndarray,
    dof: float,
    pull: np.ndarray,
) -> None:
    for chunk in prange(CHUNKS):
        rows, edges = chunk_range(chunk, len(points)), Edges(starts, columns, weights)
        # Constant arguments give each common case a loop of its own.
        if dof == GAUSSIAN:
            _attract_rows(rows, edges, points, dims_of(points), dof, True, pull)
        elif dims_of(points) == 2:
            _attract_rows(rows, edges, points, 2, dof, False, pull)
        else:
            _attract_rows(rows, edges, points, 3, dof, False, pull)


@inlined
def _attract_rows(
    rows: range, edges: Edges, points: np.ndarray, dims: int, dof: float, is_linear: bool, pull: np.ndarray
) -> None:
    zero = simd.splat(0)
    for row in rows:
        point = point_at(points, u64(row))
        pull_x = pull_y = pull_z = zero
        for at in range(edges.starts[u64(row)], edges.starts[u64(row + 1)], LANES):
            dx, dy, dz = offset = _offsets(point, points, dims, edges.columns, at)
            weight = simd.load(edges.weights, at)
            strength = weight if is_linear else weight * dof / plus_squares(dof, offset, dims)
            pull_x += strength * dx
            pull_y += strength * dy
            pull_z += strength * dz
        set_point(pull, u64(row), simd.lane_sums(pull_x, pull_y, pull_z if dims == 3 else zero, zero))


@parallel_kernel
def _edge_logs(edges: Edges, points: np.ndarray, dof: float) -> np.ndarray:
    n_rows = len(points)
    sums = np.zeros((CHUNKS, 2))
    for chunk in prange(CHUNKS):
        for row in chunk_range(chunk, n_rows):
            own = cross = simd.splat(0)
            for at in range(edges.starts[row], edges.starts[row + 1], LANES):
                squared = plus_squares(
                    0, _offsets(point_at(points, row), points, dims_of(points), edges.columns, at), 3
                )
                weight = simd.load(edges.weights, at)
                own += weight * log2(weight)
                cross += weight * log2_similarity(squared, dof)
            sums[chunk, 0] += simd.lane_sum(own)
            sums[chunk, 1] += simd.lane_sum(cross)
    return sums


@inlined
def _offsets(
    point: tuple, points: np.ndarray, dims: int, columns: np.ndarray, at: int
) -> tuple[Vector, Vector, Vector]:
    if dims == 2:
        x, y = simd.gather_xy(points, columns, at)
        return point[0] - x, point[1] - y, simd.splat(0)
    x, y, z = simd.gather_xyz(points, columns, at)
    return point[0] - x, point[1] - y, point[2] - z
