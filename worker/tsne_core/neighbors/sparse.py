"""Exact neighbours among sparse rows, through the list of rows that each column has.

Every metric here sums f(a - b) over the columns. That is Σ f(a) + Σ f(b), corrected in the few columns
that both rows fill.
"""

from typing import Any

import numpy as np
from numba import prange
from scipy import sparse

from tsne_base.blocks import blocks
from tsne_core.neighbors.exact_pairs import exact_distances
from tsne_core.neighbors.space import NO_ROW, Nearest, Space
from tsne_core.primitives import selection, simd
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, parallel_kernel
from tsne_core.primitives.panels import HAMMING, JACCARD, MANHATTAN, METRICS, SQUARED
from tsne_core.primitives.scalars import f32
from tsne_core.primitives.simd import LANES
from tsne_core.primitives.sparse_rows import ROW_MEAN, UNSEEN, Compressed, pair, term
from tsne_core.progress import Advance

WORK_PER_CALL = 2e8  # steps between two reports of progress
CANCELLED = 2**-9  # of a row's own size: a smaller distance keeps fewer than 14 of float32's 24 bits


class SparseSpace(Space):
    def __init__(self, rows: sparse.csr_array, metric: str) -> None:
        self.rows = rows
        self.n_rows = rows.shape[0]
        self.squared = metric == "euclidean"
        self.metric = METRICS.get(metric, SQUARED)
        by_row = Compressed.of(rows)
        self._columns = Compressed.of(rows.tocsc())
        self._index = (by_row, self._columns, _summaries(self.metric, by_row))

    def take(self, rows: slice | np.ndarray) -> sparse.csr_array:
        return self.rows[rows]

    def distances_from(self, queries: sparse.csr_array) -> np.ndarray:
        distances = np.empty((queries.shape[0], self.n_rows), np.float32)
        _fill_distances(self.metric, Compressed.of(queries), *self._index, distances)
        return distances

    def exact_nearest(self, queries: Any, k: int, advance: Advance, own: np.ndarray | None = None) -> Nearest:
        n_queries = queries.shape[0]
        found, own = Nearest.empty(n_queries, k), np.full(n_queries, NO_ROW, np.int32) if own is None else own
        # Each query passes over every row, and over the lists of its own columns.
        work = self.n_rows + np.square(np.diff(self._columns.starts), dtype=float).sum() / self.n_rows
        for block in blocks(n_queries, max(CHUNKS, WORK_PER_CALL / work)):
            _search(
                self.metric,
                Compressed.of(queries[block]),
                own[block],
                *self._index,
                *found.part(block),
            )
            advance(block.stop / n_queries)
        return found

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return exact_distances(self.metric, self.rows.astype(float), first, second)


@inlined
def _summary(metric: int, rows: Compressed, row: int) -> tuple[float, float]:
    """Return a row's distance from the origin, and its entry in the column ROW_MEAN."""
    size = mean = f32(0)
    for at in range(rows.starts[row], rows.starts[row + 1]):
        column, value = rows.indices[at], rows.values[at]
        if column == rows.width + ROW_MEAN:
            mean = value
        elif column == rows.width + UNSEEN and metric in (HAMMING, JACCARD):
            size += value  # a count already
        else:
            size += term(metric, value)
    return size, mean


@parallel_kernel
def _summaries(metric: int, rows: Compressed) -> np.ndarray:
    summaries = np.empty((2, len(rows.starts) - 1), np.float32)
    for row in prange(summaries.shape[1]):
        summaries[0, row], summaries[1, row] = _summary(metric, rows, row)
    return summaries


@parallel_kernel
def _fill_distances(
    metric: int,
    queries: Compressed,
    rows: Compressed,
    columns: Compressed,
    summaries: np.ndarray,
    out: np.ndarray,
) -> None:
    for query in prange(len(out)):
        _measure(metric, queries, query, rows, columns, summaries, out[query])


@parallel_kernel
def _search(
    metric: int,
    queries: Compressed,
    own: np.ndarray,
    rows: Compressed,
    columns: Compressed,
    summaries: np.ndarray,
    out_ids: np.ndarray,
    out_distances: np.ndarray,
) -> None:
    """Select from each query's distances while they are still in the cache."""
    k = out_ids.shape[1] + 1  # one of them may be the query itself
    for chunk in prange(CHUNKS):
        to_all = np.empty(summaries.shape[1], np.float32)
        distances = np.empty(selection.buffer_size(k), np.float32)
        ids = np.empty(selection.buffer_size(k), np.int32)
        for query in chunk_range(chunk, len(own)):
            _measure(metric, queries, query, rows, columns, summaries, to_all)
            count = selection.scan(to_all, k, distances, ids)
            selection.write_nearest(
                distances, ids, 0, count, own[query], out_distances[query], out_ids[query]
            )


@inlined
def _measure(
    metric: int,
    queries: Compressed,
    query: int,
    rows: Compressed,
    columns: Compressed,
    summaries: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Write one query's distance to every row."""
    width = queries.width
    sizes, means = summaries[0], summaries[1]
    size, mean = _summary(metric, queries, query)
    for row in range(len(sizes)):
        distances[row] = size + sizes[row]
    if mean != 0 or columns.starts[width + ROW_MEAN] < columns.starts[width]:
        # Centring two rows takes the square of their means' difference from their squared distance.
        for row in range(len(sizes)):
            distances[row] -= (mean - means[row]) ** 2
    for at in range(queries.starts[query], queries.starts[query + 1]):
        if queries.indices[at] != width + ROW_MEAN:
            _correct(metric, queries.values[at], columns, queries.indices[at], distances)
    if metric in (SQUARED, MANHATTAN):
        _redo_cancelled(metric, queries, query, size, rows, distances)
    if metric == JACCARD:
        for row in range(len(sizes)):
            twice_union = max(distances[row] + size + sizes[row], f32(1))
            distances[row] = (distances[row] + distances[row]) / twice_union


@inlined
def _redo_cancelled(
    metric: int, queries: Compressed, query: int, size: float, rows: Compressed, distances: np.ndarray
) -> None:
    """Measure directly where the sum has lost its digits, as it does when both rows share one large value."""
    limit = f32(CANCELLED) * size
    for at in range(0, len(distances), LANES):
        left = len(distances) - at
        some = simd.load(distances, at) if left >= LANES else simd.load_first(distances, at, left)
        if simd.lanes_below(some, limit):
            for row in range(at, min(at + LANES, len(distances))):
                if distances[row] < limit:
                    distances[row] = pair(metric, queries, query, rows, row)


@inlined
def _correct(metric: int, own: float, columns: Compressed, column: int, distances: np.ndarray) -> None:
    start, stop = columns.starts[column], columns.starts[column + 1]
    rows, values = columns.indices[start:stop], columns.values[start:stop]
    for at in range(len(rows)):
        other = values[at]
        if metric == SQUARED:
            distances[rows[at]] -= (own + own) * other
        else:
            distances[rows[at]] += term(metric, own - other) - term(metric, own) - term(metric, other)
