"""Exact neighbours among sparse rows, through the list of rows that each column has.

Every metric here sums f(a - b) over the columns. That is Σ f(a) + Σ f(b), corrected in the few columns
that both rows fill.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import prange
from scipy import sparse

from tsne_base.blocks import blocks
from tsne_base.matrices import BLOCK_VALUES
from tsne_core.neighbors.space import NO_ROW, Nearest, Space
from tsne_core.preparing.sparse import ROW_MEAN, UNSEEN
from tsne_core.primitives import selection
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, parallel_kernel
from tsne_core.primitives.panels import HAMMING, JACCARD, MANHATTAN, METRICS, SQUARED
from tsne_core.primitives.scalars import f32
from tsne_core.progress import Advance

WORK_PER_CALL = 2e8  # steps between two reports of progress


class Compressed(NamedTuple):
    """A compressed matrix, by rows or by columns."""

    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray

    @staticmethod
    def of(matrix: sparse.csr_array | sparse.csc_array) -> "Compressed":
        return Compressed(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data)


class SparseSpace(Space):
    def __init__(self, rows: sparse.csr_array, metric: str) -> None:
        self.rows = rows
        self.n_rows = rows.shape[0]
        self.squared = metric == "euclidean"
        self._metric = METRICS.get(metric, SQUARED)
        self._columns = Compressed.of(rows.tocsc())
        self._summaries = _summaries(self._metric, Compressed.of(rows), rows.shape[1])

    def take(self, rows: slice | np.ndarray) -> sparse.csr_array:
        return self.rows[rows]

    def distances_from(self, queries: sparse.csr_array) -> np.ndarray:
        distances = np.empty((queries.shape[0], self.n_rows), np.float32)
        _fill_distances(self._metric, Compressed.of(queries), self._columns, self._summaries, distances)
        return distances

    def exact_nearest(self, queries: Any, k: int, advance: Advance, own: np.ndarray | None = None) -> Nearest:
        n_queries = queries.shape[0]
        found, own = Nearest.empty(n_queries, k), np.full(n_queries, NO_ROW, np.int32) if own is None else own
        # Each query passes over every row, and over the lists of its own columns.
        work = self.n_rows + np.square(np.diff(self._columns.starts), dtype=float).sum() / self.n_rows
        for block in blocks(n_queries, max(CHUNKS, WORK_PER_CALL / work)):
            _search(
                self._metric,
                Compressed.of(queries[block]),
                own[block],
                self._columns,
                self._summaries,
                *found.part(block),
            )
            advance(block.stop / n_queries)
        return found

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        parts = blocks(len(first), BLOCK_VALUES * self.n_rows // max(self.rows.nnz, 1))
        return np.concatenate([self._between(first[part], second[part]) for part in parts])

    def _between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        sizes, means = _summaries(
            self._metric, Compressed.of(self.rows[first] - self.rows[second]), self.rows.shape[1]
        )
        if self._metric == JACCARD:
            return 2 * sizes / np.maximum(sizes + self._summaries[0, first] + self._summaries[0, second], 1)
        return sizes - means**2


@inlined
def _term(metric: int, difference: float) -> float:
    if metric == SQUARED:
        return difference * difference
    return abs(difference) if metric == MANHATTAN else f32(difference != 0)


@inlined
def _summary(metric: int, rows: Compressed, row: int, width: int) -> tuple[float, float]:
    """Return a row's distance from the origin, and its entry in the column ROW_MEAN."""
    size = mean = f32(0)
    for at in range(rows.starts[row], rows.starts[row + 1]):
        column, value = rows.indices[at], rows.values[at]
        if column == width + ROW_MEAN:
            mean = value
        elif column == width + UNSEEN and metric in (HAMMING, JACCARD):
            size += value  # a count already
        else:
            size += _term(metric, value)
    return size, mean


@parallel_kernel
def _summaries(metric: int, rows: Compressed, width: int) -> np.ndarray:
    summaries = np.empty((2, len(rows.starts) - 1), np.float32)
    for row in prange(summaries.shape[1]):
        summaries[0, row], summaries[1, row] = _summary(metric, rows, row, width)
    return summaries


@parallel_kernel
def _fill_distances(
    metric: int, queries: Compressed, columns: Compressed, summaries: np.ndarray, out: np.ndarray
) -> None:
    for query in prange(len(out)):
        _measure(metric, queries, query, columns, summaries, out[query])


@parallel_kernel
def _search(
    metric: int,
    queries: Compressed,
    own: np.ndarray,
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
            _measure(metric, queries, query, columns, summaries, to_all)
            count = selection.scan(to_all, k, distances, ids)
            selection.write_nearest(
                distances, ids, 0, count, own[query], out_distances[query], out_ids[query]
            )


@inlined
def _measure(
    metric: int,
    queries: Compressed,
    query: int,
    columns: Compressed,
    summaries: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Write one query's distance to every row."""
    sizes, means = summaries[0], summaries[1]
    width = len(columns.starts) - 1
    size, mean = _summary(metric, queries, query, width)
    for row in range(len(sizes)):
        distances[row] = size + sizes[row]
    if mean != 0 or columns.starts[width + ROW_MEAN] < columns.starts[width]:
        # Centring two rows takes the square of their means' difference from their squared distance.
        for row in range(len(sizes)):
            distances[row] -= (mean - means[row]) ** 2
    for at in range(queries.starts[query], queries.starts[query + 1]):
        if queries.indices[at] != width + ROW_MEAN:
            _correct(metric, queries.values[at], columns, queries.indices[at], distances)
    if metric == JACCARD:
        for row in range(len(sizes)):
            twice_union = max(distances[row] + size + sizes[row], f32(1))
            distances[row] = (distances[row] + distances[row]) / twice_union


@inlined
def _correct(metric: int, own: float, columns: Compressed, column: int, distances: np.ndarray) -> None:
    start, stop = columns.starts[column], columns.starts[column + 1]
    rows, values = columns.indices[start:stop], columns.values[start:stop]
    for at in range(len(rows)):
        other = values[at]
        if metric == SQUARED:
            distances[rows[at]] -= (own + own) * other
        else:
            distances[rows[at]] += _term(metric, own - other) - _term(metric, own) - _term(metric, other)
