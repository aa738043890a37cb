"""Repulsion by a k-d tree, in 2-D and 3-D. Time is n log n.

As in Barnes and Hut's method, a far node acts as one mass at its centre. Here a group of neighbouring
points walks the tree once, and shares one flat list of sources that a vector loop sums.
"""

import numpy as np
from numba import prange

from tsne_core.primitives import simd
from tsne_core.primitives.jit import CHUNKS, inlined, kernel, parallel_kernel
from tsne_core.primitives.kdtree import NEXT, START, STOP, Tree, copy_in_order, is_leaf, second_child
from tsne_core.primitives.scalars import f32, i64, u32, u64
from tsne_core.primitives.simd import LANES
from tsne_core.primitives.similarity import MASS, X, Y, Z, dims_of, point_at, repel, set_point

THETA = 0.3  # the opening angle, on a node's root-mean-square radius and not on its side
SHUFFLE = 27  # odd, so that its multiples reach every chunk once
FLAT_WITHIN = 0.25  # a squared distance
GROUP_SIZE = 96
# A tree stays right as its points move, but its nodes overlap more and more. It is built again
# once the lists have grown by this factor, or after this many uses.
STALE_GROWTH = 1.1
MAX_USES = 8

SPREAD = 4  # after X, Y, Z and MASS in a node's moments: the mean squared distance from its centre
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


class TreeRepulsion:
    def __init__(self, dof: float, theta: float = THETA) -> None:
        self._dof = f32(dof)
        self._theta = f32(theta)
        self._uses = MAX_USES
        self._fresh_work = 0.0

    def __call__(self, points: np.ndarray, push: np.ndarray) -> float:
        if self._uses >= MAX_USES:
            self._tree, self._uses = Tree.build(points), 0
            self._groups = _groups(self._tree.nodes)
        total, work = _repel_groups(points, *self._tree, self._groups, self._dof, self._theta, push)
        self._fresh_work = self._fresh_work if self._uses else work
        self._uses = MAX_USES if work > STALE_GROWTH * self._fresh_work else self._uses + 1
        return max(total, 1e-30)


@kernel
def _groups(nodes: np.ndarray) -> np.ndarray:
    """Return the largest nodes of at most GROUP_SIZE points, which hold every point once."""
    groups, count, node = np.empty(len(nodes), np.uint32), 0, 0
    while node < len(nodes):
        fits = nodes[node, STOP] - nodes[node, START] <= GROUP_SIZE
        groups[count] = node
        count += fits
        node = i64(nodes[node, NEXT]) if fits else node + 1
    return groups[:count]


@parallel_kernel
def _repel_groups(
    points: np.ndarray,
    order: np.ndarray,
    nodes: np.ndarray,
    groups: np.ndarray,
    dof: float,
    theta: float,
    push: np.ndarray,
) -> tuple[float, float]:
    """Write each point's push. Return Z, and the number of pairs that were summed."""
    n_rows = len(points)
    coordinates = np.empty((3, n_rows + LANES), np.float32)
    coordinates[:, n_rows:] = 0
    moments = np.empty((len(nodes), 5), np.float32)
    for leaf in prange(len(nodes)):
        if is_leaf(nodes, leaf):
            for place in range(nodes[leaf, START], nodes[leaf, STOP]):
                copy_in_order(points, order, place, coordinates)
            _measure_leaf(coordinates, nodes[leaf, START], nodes[leaf, STOP], moments[leaf])
    for parent in range(len(nodes) - 1, -1, -1):
        if not is_leaf(nodes, parent):
            _combine(moments[parent + 1], moments[second_child(nodes, parent)], moments[parent])

    totals, pairs = np.empty(CHUNKS), np.empty(CHUNKS)
    for turn in prange(CHUNKS):
        # Dense and sparse parts of the map cost differently, so each thread takes some of both.
        chunk = i64(turn) * SHUFFLE % CHUNKS
        sources = np.empty((4, n_rows + 2 * LANES), np.float32)
        total = n_pairs = 0.0
        for group in groups[chunk * len(groups) // CHUNKS : (chunk + 1) * len(groups) // CHUNKS]:
            start, stop = nodes[group, START], nodes[group, STOP]
            count = _list_sources(
                coordinates,
                nodes,
                moments,
                start,
                stop,
                f32(FLAT_WITHIN * min(dof, 1)),
                theta,
                sources,
            )
            for row in order[start:stop]:
                sums = repel(sources, count, point_at(points, row), dims_of(points), dof, True)
                set_point(push, row, sums)
                total += sums[3] - 1  # less the point itself
            n_pairs += count * (stop - start)
        totals[chunk], pairs[chunk] = total, n_pairs
    return totals.sum(), pairs.sum()


@inlined
def _measure_leaf(coordinates: np.ndarray, start: int, stop: int, moments: np.ndarray) -> None:
    size = f32(stop - start)
    present = simd.where_less(simd.load(_LANE_NUMBERS, 0), size, 1, 0)
    squares = simd.splat(0)
    for axis in range(3):
        values = simd.load_first(coordinates, axis * coordinates.shape[1] + start, stop - start)
        moments[axis] = simd.lane_sum(values) / size
        deviations = (values - moments[axis]) * present
        squares += deviations * deviations
    moments[MASS], moments[SPREAD] = size, simd.lane_sum(squares) / size


@inlined
def _combine(left: np.ndarray, right: np.ndarray, both: np.ndarray) -> None:
    both[MASS] = left[MASS] + right[MASS]
    left_weight, right_weight = left[MASS] / both[MASS], right[MASS] / both[MASS]
    apart = f32(0)
    for axis in range(3):
        both[axis] = left_weight * left[axis] + right_weight * right[axis]
        apart += (left[axis] - right[axis]) ** 2
    # The law of total variance.
    both[SPREAD] = (
        left_weight * left[SPREAD] + right_weight * right[SPREAD] + left_weight * right_weight * apart
    )


@inlined
def _list_sources(
    coordinates: np.ndarray,
    nodes: np.ndarray,
    moments: np.ndarray,
    start: int,
    stop: int,
    flat_within: float,
    theta: float,
    sources: np.ndarray,
) -> int:
    """List what acts on a group: far nodes, and the points of near leaves. Return how many.

    A node is far if its spread is below θ² (flat_within + d²), d being its distance from the group's box:
    the kernel hardly changes over short distances, so a node that is small enough is never opened.
    """
    box_x, box_y, box_z = (
        _side(coordinates[X], start, stop),
        _side(coordinates[Y], start, stop),
        _side(coordinates[Z], start, stop),
    )
    count, node = u64(0), u32(0)
    while node < len(nodes):
        x, y, z = moments[node, X], moments[node, Y], moments[node, Z]
        squared = _outside(x, box_x) ** 2 + _outside(y, box_y) ** 2 + _outside(z, box_z) ** 2
        if moments[node, SPREAD] < theta * theta * (flat_within + squared):
            sources[X, count], sources[Y, count], sources[Z, count] = x, y, z
            sources[MASS, count] = moments[node, MASS]
            count += u64(1)
            node = nodes[node, NEXT]
            continue
        if is_leaf(nodes, node):
            for axis in range(3):
                members = simd.load(coordinates, axis * coordinates.shape[1] + nodes[node, START])
                simd.store(sources[axis], count, members)
            simd.store(sources[MASS], count, 1)
            count += u64(nodes[node, STOP] - nodes[node, START])
        node = u32(node + 1)
    for row in range(4):
        simd.store(sources[row], count, 0)
    return i64(count)


@inlined
def _side(values: np.ndarray, start: int, stop: int) -> tuple[float, float]:
    """Return the middle of a range of values, and half its length."""
    lows = highs = simd.load_one(values, start)
    for at in range(start, stop, LANES):
        some = simd.where_less(simd.load(_LANE_NUMBERS, 0), stop - at, simd.load(values, at), lows)
        lows, highs = simd.minimum(lows, some), simd.maximum(highs, some)
    low, high = simd.lane_min(lows), simd.lane_max(highs)
    return f32(0.5) * (low + high), f32(0.5) * (high - low)


@inlined
def _outside(value: float, side: tuple[float, float]) -> float:
    beyond = abs(value - side[0]) - side[1]
    return f32(0.5) * (beyond + abs(beyond))
