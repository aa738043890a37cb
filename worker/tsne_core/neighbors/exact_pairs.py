"""Distances between chosen pairs of float64 rows, by each metric's plain formula."""

import numpy as np
from numba import prange

from tsne_base.matrices import Matrix, is_dense
from tsne_core.primitives import sparse_rows
from tsne_core.primitives.jit import inlined, parallel_kernel
from tsne_core.primitives.panels import CHEBYSHEV, HAMMING, JACCARD, SQUARED
from tsne_core.primitives.sparse_rows import Compressed


def exact_distances(metric: int, rows: Matrix, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return a distance for each pair of row numbers, in the shape that these broadcast to."""
    shape = np.broadcast_shapes(first.shape, second.shape)
    first, second = (np.broadcast_to(numbers, shape).astype(np.int32).ravel() for numbers in (first, second))
    if is_dense(rows):
        return _between_dense(metric, np.ascontiguousarray(rows), first, second).reshape(shape)
    return _between_sparse(metric, Compressed.of(rows), first, second).reshape(shape)


@parallel_kernel
def _between_dense(metric: int, rows: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = np.empty(len(first))
    for pair in prange(len(first)):
        distances[pair] = _dense_pair(metric, rows, first[pair], second[pair])
    return distances


@parallel_kernel
def _between_sparse(metric: int, rows: Compressed, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = np.empty(len(first))
    for pair in prange(len(first)):
        distances[pair] = sparse_rows.pair(metric, rows, first[pair], rows, second[pair])
    return distances


@inlined
def _dense_pair(metric: int, rows: np.ndarray, first: int, second: int) -> float:
    a, b = rows[first], rows[second]
    total = union = 0.0
    if metric == SQUARED:
        for column in range(len(a)):
            total += (a[column] - b[column]) ** 2
    elif metric == CHEBYSHEV:
        for column in range(len(a)):
            total = max(total, abs(a[column] - b[column]))
    elif metric == HAMMING:
        for column in range(len(a)):
            total += a[column] != b[column]
    else:
        for column in range(len(a)):
            total += abs(a[column] - b[column])
            union += a[column] + b[column]
    # Among zeros and ones, the columns that differ count once in that sum, and the shared ones twice.
    return total / max((union + total) / 2, 1.0) if metric == JACCARD else total
