"""Distances between sparse rows, each a sum of one term for each column."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tsne_core.primitives.jit import inlined
from tsne_core.primitives.panels import HAMMING, JACCARD, MANHATTAN, SQUARED
from tsne_core.primitives.scalars import f32, i64

# Prepared rows keep only the columns that the map uses, and then three more, counted from the end.
UNSEEN = -3  # one length for all of a new row's entries in columns that the map does not use
DIRECTIONLESS = -2  # the axis of rows that cosine or correlation is not defined for
ROW_MEAN = -1  # under correlation, the length of the mean that centring would take from the row
N_EXTRA = 3


class Compressed(NamedTuple):
    """The parts of a CSR or CSC matrix, whose indices rise along each row or column."""

    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    width: int  # the number of columns

    @staticmethod
    def of(matrix: sparse.csr_array | sparse.csc_array) -> "Compressed":
        starts, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
        return Compressed(starts, indices, matrix.data, matrix.shape[1])


@inlined
def term(metric: int, difference: float) -> float:
    if metric == SQUARED:
        return difference * difference
    return abs(difference) if metric == MANHATTAN else f32(difference != 0)


@inlined
def correction(metric: int, value: float, other: float) -> float:
    """Return what a column that two rows both fill adds to the sum of their distances from the origin."""
    if metric == SQUARED:
        return -(value + value) * other
    return term(metric, value - other) - term(metric, value) - term(metric, other)


@inlined
def jaccard(n_differing: float, n_entries: float) -> float:
    """Of both rows' entries, a shared column has two and any other one, so the union is half this sum."""
    return (n_differing + n_differing) / max(n_differing + n_entries, f32(1))


@inlined
def pair(metric: int, rows: Compressed, row: int, others: Compressed, other: int) -> float:
    """Return the distance between two rows, by merging their entries. Nothing cancels in this sum."""
    at, stop = rows.starts[row], rows.starts[row + 1]
    other_at, other_stop = others.starts[other], others.starts[other + 1]
    total, union = 0.0, 0.0
    while at < stop or other_at < other_stop:
        column = i64(rows.indices[at]) if at < stop else rows.width
        other_column = i64(others.indices[other_at]) if other_at < other_stop else rows.width
        has_entry, other_has_entry = column <= other_column, other_column <= column
        value = np.float64(rows.values[at]) if has_entry else 0.0
        other_value = np.float64(others.values[other_at]) if other_has_entry else 0.0
        at += has_entry
        other_at += other_has_entry

        from_end = min(column, other_column) - rows.width
        if from_end == ROW_MEAN:
            # Centring two rows takes the square of their means' difference from their squared distance.
            total -= (value - other_value) ** 2
        elif from_end == UNSEEN and metric in (HAMMING, JACCARD):
            total += value + other_value  # a count already
            union += value + other_value
        else:
            total += term(metric, value - other_value)
            union += 1
    return total / max(union, 1.0) if metric == JACCARD else total
