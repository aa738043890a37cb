"""The symmetric graph of affinities, laid out for the attraction kernel.

An edge weighs (p(j|i) + p(i|j)) / 2, which is n times the joint p: a row's edges sum to about 1.
"""

from typing import NamedTuple

import numba
import numpy as np
from numba import prange
from scipy import sparse

from tsne_base.blocks import blocks
from tsne_core.primitives import selection, simd
from tsne_core.primitives.counts import ceil_div, padded
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, parallel_kernel
from tsne_core.primitives.scalars import f32, u32, u64
from tsne_core.primitives.simd import LANES
from tsne_core.progress import Advance

WEAK_SHARE = 0.15  # of all weight, which more than half of the edges share
EDGES_PER_PASS = 2**21
MAX_PASSES = 24


class Edges(NamedTuple):
    """A CSR matrix whose rows are each padded to whole vectors by edges with no weight."""

    starts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray

    @staticmethod
    def with_room(n_rows: int, n_edges: int) -> "Edges":
        # Pages that are never written take no memory.
        return Edges(
            np.zeros(n_rows + 1, np.int64), np.empty(n_edges, np.int32), np.empty(n_edges, np.float32)
        )

    def as_matrix(self) -> sparse.csr_array:
        n_rows, end = len(self.starts) - 1, self.starts[-1]
        return sparse.csr_array((self.weights[:end], self.columns[:end], self.starts), (n_rows, n_rows))


class Graph(NamedTuple):
    strong: Edges
    weak: Edges
    mass: float  # the sum of all weights: the number of rows that have a neighbour

    def degrees(self) -> np.ndarray:
        """Return the sum of each row's weights."""
        return self.strong.as_matrix().sum(axis=1) + self.weak.as_matrix().sum(axis=1)


def symmetrize(ids: np.ndarray, probabilities: np.ndarray, advance: Advance) -> Graph:
    """Join each edge with its reverse, a block of rows at a time to bound the memory."""
    n_rows, k = ids.shape
    threshold = _strong_threshold(probabilities)
    incoming = _count_incoming(ids, numba.get_num_threads())
    strong, weak = (Edges.with_room(n_rows, n_rows * (2 * k + LANES)) for _ in range(2))
    for block in blocks(n_rows, max(EDGES_PER_PASS // k, ceil_div(n_rows, MAX_PASSES))):
        merged = _collect(ids, probabilities, incoming[:, block], block.start)
        n_edges, n_strong = _merge(ids[block], probabilities[block], n_rows, threshold, merged)
        for edges, counts in ((strong, n_strong), (weak, padded(n_edges) - n_strong)):
            edges.starts[block.start + 1 : block.stop + 1] = edges.starts[block.start] + np.cumsum(counts)
        _split(merged, n_edges, threshold, block.start, strong, weak)
        del merged  # before the next block takes as much
        advance(block.stop / n_rows)
    return Graph(strong, weak, float(np.count_nonzero(probabilities.any(axis=1))))


def _strong_threshold(probabilities: np.ndarray) -> float:
    sample = np.sort(probabilities[:: len(probabilities) // 100 + 1], axis=None)
    mass = np.cumsum(sample, dtype=float)
    return float(sample[np.searchsorted(mass, WEAK_SHARE * mass[-1])])


def _collect(ids: np.ndarray, probabilities: np.ndarray, incoming: np.ndarray, first: int) -> Edges:
    """Gather the edges that end in a block of rows, leaving room before each row's for its own."""
    k = ids.shape[1]
    starts = np.concatenate([[0], np.cumsum(k + incoming.sum(axis=0) + LANES)])
    merged = Edges(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32))
    cursors = np.ascontiguousarray(starts[:-1] + k + np.cumsum(incoming, axis=0) - incoming)
    _scatter(ids, probabilities, first, cursors, merged.columns, merged.weights)
    return merged


@parallel_kernel
def _count_incoming(ids: np.ndarray, n_parts: int) -> np.ndarray:
    """Count the edges into each row from each part of the rows."""
    n_rows = len(ids)
    counts = np.zeros((n_parts, n_rows), np.int32)
    for part in prange(n_parts):
        for target in ids[part * n_rows // n_parts : (part + 1) * n_rows // n_parts].ravel():
            counts[part, u32(target)] += 1
    return counts


@parallel_kernel
def _scatter(
    ids: np.ndarray,
    probabilities: np.ndarray,
    first: int,
    cursors: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Write reversed edges at the cursors. Sources end up in rising order, whatever the number of parts."""
    n_parts, n_targets = cursors.shape
    n_rows, k = ids.shape
    for part in prange(n_parts):
        for source in range(part * n_rows // n_parts, (part + 1) * n_rows // n_parts):
            for place in range(k):
                target = u64(ids[source, place] - first)
                if target < u64(n_targets):
                    at = u64(cursors[part, target])
                    cursors[part, target] += 1
                    columns[at], weights[at] = source, probabilities[source, place]


@parallel_kernel
def _merge(
    ids: np.ndarray, probabilities: np.ndarray, n_columns: int, threshold: float, merged: Edges
) -> tuple[np.ndarray, np.ndarray]:
    """Merge each row's own edges with those collected; count all, and the strong ones in whole vectors."""
    n_rows, k = ids.shape
    n_edges, n_strong = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64)
    for chunk in prange(CHUNKS):
        place_of = np.zeros(n_columns, np.uint16)
        for row in chunk_range(chunk, n_rows):
            start, stop = merged.starts[row], merged.starts[row + 1]
            columns, weights = merged.columns[start:stop], merged.weights[start:stop]
            for place in range(k):
                columns[place], weights[place] = ids[row, place], probabilities[row, place]
                if weights[place] > 0:
                    place_of[u32(columns[place])] = place
            count = _absorb(columns, weights, k, place_of)
            # Padding, so that the row can be read in whole vectors.
            simd.store(weights, count, 0)
            simd.store(columns, count, 0)
            n_weak = selection.count_below(weights, 0, count, threshold)
            # The weak list takes only whole vectors of weak edges. The strong one takes the rest.
            n_edges[row], n_strong[row] = count, padded(count) - n_weak // LANES * LANES
    return n_edges, n_strong


@inlined
def _absorb(columns: np.ndarray, weights: np.ndarray, k: int, place_of: np.ndarray) -> int:
    """Add each edge after the first k to its twin among them, or else keep it. Return the new count."""
    count = k
    for at in range(k, len(columns) - LANES):
        column, weight = columns[u64(at)], weights[u64(at)]
        twin = place_of[u32(column)]  # stale if there is none, which the comparison shows
        is_mutual = columns[twin] == column
        weights[twin] += weight * f32(is_mutual)
        columns[u64(count)], weights[u64(count)] = column, weight
        count += not is_mutual
    return count


@parallel_kernel
def _split(
    merged: Edges, n_edges: np.ndarray, threshold: float, first: int, strong: Edges, weak: Edges
) -> None:
    """Deal each row's edges to the two lists. Weak edges fill the last vector of strong ones."""
    room = n_edges.max() + 2 * LANES
    for chunk in prange(CHUNKS):
        columns, weights = np.empty(room, np.int32), np.empty(room, np.float32)
        for row in chunk_range(chunk, len(n_edges)):
            count = 0
            for flip in (simd.ALL_LANES, 0):  # those above the threshold, and then those below
                for at in range(merged.starts[row], merged.starts[row] + n_edges[row], LANES):
                    sums, targets = simd.load(merged.weights, at), simd.load(merged.columns, at)
                    lanes = simd.lanes_below(sums, threshold) ^ flip
                    count += selection.append(weights, columns, count, sums / 2, targets, lanes)
            taken = _fill_row(strong, first + row, columns, weights, 0)
            _fill_row(weak, first + row, columns, weights, taken)


@inlined
def _fill_row(edges: Edges, row: int, columns: np.ndarray, weights: np.ndarray, source: int) -> int:
    """Copy edges from an offset until the row is full; return the offset after them."""
    for at in range(edges.starts[row], edges.starts[row + 1], LANES):
        simd.store(edges.columns, at, simd.load(columns, source))
        simd.store(edges.weights, at, simd.load(weights, source))
        source += LANES
    return source
