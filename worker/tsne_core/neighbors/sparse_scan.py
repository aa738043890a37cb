"""Distances from a sparse row to all the others, through the list of rows that each column has.

Every metric here sums f(a - b) over the columns. That is Σ f(a) + Σ f(b), corrected in the few columns
that both rows fill.
"""

import numpy as np
from numba import prange

from tsne_core.primitives import selection, simd
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, parallel_kernel
from tsne_core.primitives.panels import HAMMING, JACCARD, MANHATTAN, SQUARED
from tsne_core.primitives.scalars import f32, i64, u32, u64
from tsne_core.primitives.simd import LANES
from tsne_core.primitives.sparse_rows import ROW_MEAN, UNSEEN, Compressed, correction, jaccard, pair, term

CANCELLED = 2**-9  # of a row's own size: a smaller distance keeps fewer than 14 of float32's 24 bits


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
def summarize(metric: int, rows: Compressed) -> np.ndarray:
    summaries = np.empty((2, len(rows.starts) - 1), np.float32)
    for row in prange(summaries.shape[1]):
        summaries[0, row], summaries[1, row] = _summary(metric, rows, row)
    return summaries


@parallel_kernel
def fill_distances(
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
def search(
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


@parallel_kernel
def list_distances(
    metric: int,
    rows: Compressed,
    summaries: np.ndarray,
    first: int,
    n_parts: int,
    ids: np.ndarray,
    counts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Measure from each row, from `first` on, to those on its list. Each thread takes a part of the rows."""
    for part in prange(n_parts):
        dense = np.zeros(rows.width, np.float32)
        for place in range(i64(part), len(counts), n_parts):
            row, listed = first + place, ids[place, : counts[place]]
            for other in listed:
                simd.prefetch(rows.indices, rows.starts[u32(other)])
                simd.prefetch(rows.values, rows.starts[u32(other)])
            for at in range(rows.starts[row], rows.starts[row + 1]):
                dense[rows.indices[at]] = rows.values[at]
            dense[ROW_MEAN] = 0
            for at in range(len(listed)):
                out[place, at] = _to_dense(metric, rows, summaries, row, dense, u32(listed[at]))
            for at in range(rows.starts[row], rows.starts[row + 1]):
                dense[rows.indices[at]] = 0


@inlined
def _to_dense(
    metric: int, rows: Compressed, summaries: np.ndarray, row: int, dense: np.ndarray, other: int
) -> float:
    """Return the distance between two rows, of which the first is also given as a dense one."""
    sizes, means = summaries[0], summaries[1]
    both = sizes[row] + sizes[other]
    distance = both - (means[row] - means[other]) ** 2
    for at in range(u64(rows.starts[other]), u64(rows.starts[other + 1])):
        distance += correction(metric, dense[rows.indices[at]], rows.values[at])
    if distance < f32(CANCELLED) * both:
        return f32(pair(metric, rows, row, rows, other))
    return jaccard(distance, both) if metric == JACCARD else distance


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
            distances[row] = jaccard(distances[row], size + sizes[row])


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
        distances[rows[at]] += correction(metric, own, values[at])
