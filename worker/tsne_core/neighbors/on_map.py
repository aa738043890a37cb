"""Exact neighbours on a map, through its k-d tree."""

import numpy as np
from numba import prange

from tsne_core.layout.forces import as_points
from tsne_core.neighbors.space import Nearest
from tsne_core.primitives import selection, simd
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, kernel, parallel_kernel
from tsne_core.primitives.kdtree import NEXT, START, STOP, Tree, copy_in_order, is_leaf, second_child
from tsne_core.primitives.scalars import f32, u32
from tsne_core.primitives.simd import LANES
from tsne_core.primitives.similarity import offsets, plus_squares

LOW, HIGH = 0, 3  # where a box's two corners start


class MapIndex:
    def __init__(self, embedding: np.ndarray) -> None:
        points = as_points(embedding)
        self._tree = Tree.build(points)
        self._coordinates, self._boxes = _measure(points, *self._tree)
        self._places = np.empty(len(points), np.int64)
        self.order = self._tree.order.astype(np.int64)  # searches are quickest for rows in this order
        self._places[self.order] = np.arange(len(points))

    def evenly_spread(self, count: int) -> np.ndarray:
        """Return some rows from all over the map. Their mean score varies less than a random sample's."""
        count = min(count, len(self.order))
        return self.order[(2 * np.arange(count) + 1) * len(self.order) // (2 * count)]

    def nearest(self, rows: np.ndarray, k: int) -> Nearest:
        found = Nearest.empty(len(rows), k)
        _search(*self._tree, self._coordinates, self._boxes, self._places[rows], *found)
        return found


@kernel
def _measure(points: np.ndarray, order: np.ndarray, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the points' coordinates in the tree's order, and each node's box."""
    coordinates = np.zeros((3, len(points) + LANES), np.float32)
    boxes = np.empty((len(nodes), 6), np.float32)
    for place in range(len(points)):
        copy_in_order(points, order, place, coordinates)
    for node in range(len(nodes) - 1, -1, -1):
        for axis in range(3):
            if is_leaf(nodes, node):
                values = coordinates[axis, nodes[node, START] : nodes[node, STOP]]
                boxes[node, LOW + axis], boxes[node, HIGH + axis] = values.min(), values.max()
            else:
                first, second = boxes[node + 1], boxes[second_child(nodes, node)]
                boxes[node, LOW + axis] = min(first[LOW + axis], second[LOW + axis])
                boxes[node, HIGH + axis] = max(first[HIGH + axis], second[HIGH + axis])
    return coordinates, boxes


@parallel_kernel
def _search(
    order: np.ndarray,
    nodes: np.ndarray,
    coordinates: np.ndarray,
    boxes: np.ndarray,
    places: np.ndarray,
    out_ids: np.ndarray,
    out_distances: np.ndarray,
) -> None:
    k = out_ids.shape[1] + 1  # one of them is the row itself
    padded_order = np.concatenate((order, np.zeros(LANES, np.uint32)))
    for chunk in prange(CHUNKS):
        distances = np.empty(selection.buffer_size(k), np.float32)
        ids = np.empty(selection.buffer_size(k), np.int32)
        for query in chunk_range(chunk, len(places)):
            place = places[query]
            point = coordinates[0, place], coordinates[1, place], coordinates[2, place]
            limit = _first_limit(coordinates, len(order), place, point, k, distances)
            count, node = 0, u32(0)
            while node < len(nodes):
                if _squared_gap(point, boxes, node) >= limit:
                    node = nodes[node, NEXT]
                    continue
                if is_leaf(nodes, node):
                    start = nodes[node, START]
                    squares = plus_squares(0, offsets(coordinates, start, point, 3), 3)
                    lanes = simd.lanes_below(squares, limit) & selection.first_lanes(
                        nodes[node, STOP] - start
                    )
                    count += selection.append(
                        distances, ids, count, squares, simd.load(padded_order, start), lanes
                    )
                    if selection.is_full(count, k):
                        count, limit = selection.keep_nearest(distances, ids, 0, count, k, k // 2)
                node = u32(node + 1)
            selection.write_nearest(
                distances, ids, 0, count, order[place], out_distances[query], out_ids[query]
            )


@inlined
def _first_limit(
    coordinates: np.ndarray, n_rows: int, place: int, point: tuple, k: int, distances: np.ndarray
) -> float:
    """Return a squared distance that k points lie within, from those next to this one in the tree."""
    if n_rows < 2 * LANES:
        return f32(np.inf)
    start = min(max(place - LANES, 0), n_rows - 2 * LANES)
    for at in (0, LANES):
        simd.store(distances, at, plus_squares(0, offsets(coordinates, start + at, point, 3), 3))
    return f32(selection.bracket(distances, 0, 2 * LANES, k, k // 2)[1] * 1.001 + 1e-37)


@inlined
def _squared_gap(point: tuple, boxes: np.ndarray, node: int) -> float:
    total = f32(0)
    for axis in range(3):
        below, above = boxes[node, LOW + axis] - point[axis], point[axis] - boxes[node, HIGH + axis]
        total += (below + abs(below) + above + abs(above)) ** 2
    return f32(0.25) * total
