"""Values that are missing or infinite: find them, and drop their rows or fill them in."""

from collections.abc import Callable

import numpy as np

from tsne_base.errors import InputError
from tsne_base.matrices import Matrix
from tsne_formats.refusals import invalid

BLOCK_CELLS = 1 << 18  # checked at once, so that the mask stays in the processor's cache

Refusal = Callable[[int, int, float], InputError]


def handle_missing(matrix: Matrix, policy: str, refusal: Refusal) -> tuple[Matrix, list[int], int]:
    """Return the matrix, the rows dropped from it, and the number of values that were missing.

    The policy is a value of `missing`, or `keep`, which leaves the gaps for `with_means_of` to fill.
    """
    if matrix.dtype.kind != "f":
        return matrix, [], 0
    gaps = _gaps_by_row(matrix, policy, refusal)
    if not gaps.any():
        return matrix, [], 0
    if policy == "keep":
        return matrix, [], int(gaps.sum())
    if policy == "mean":
        return _filled(matrix, refusal), [], int(gaps.sum())
    if gaps.all():
        raise invalid("Every row has a missing value. Use missing=mean, or exclude_columns for the emptiest.")
    return matrix[np.flatnonzero(gaps == 0)], np.flatnonzero(gaps).tolist(), int(gaps.sum())


def with_means_of(reference: Matrix, matrix: Matrix) -> Matrix:
    """Fill the matrix's gaps with the means of the reference's columns."""
    filled = matrix.copy()
    values, gaps, columns = _gaps(filled)
    values[gaps] = (reference.sum(axis=0, dtype=np.float64) / reference.shape[0])[columns]
    return filled


def has_gaps(matrix: Matrix) -> bool:
    return bool(np.isnan(matrix if isinstance(matrix, np.ndarray) else matrix.data).any())


def _gaps(matrix: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the stored values, a mask of the missing ones, and the column of each of those."""
    dense = isinstance(matrix, np.ndarray)
    values = matrix if dense else matrix.data
    gaps = np.isnan(values)
    return values, gaps, np.nonzero(gaps)[1] if dense else matrix.indices[gaps]


def _gaps_by_row(matrix: Matrix, policy: str, refusal: Refusal) -> np.ndarray:
    n_rows, n_columns = matrix.shape
    dense = isinstance(matrix, np.ndarray)
    step = max(1, BLOCK_CELLS // n_columns) if dense else n_rows
    gaps = np.zeros(n_rows, dtype=np.intp)
    for start in range(0, n_rows, step):
        block = matrix[start : start + step] if dense else matrix
        if np.isfinite(block if dense else block.data).all():
            continue
        rows, columns, values = _not_finite(block)
        refused = np.flatnonzero(np.isinf(values) | (policy == "error"))
        if len(refused):
            first = refused[0]
            raise refusal(start + int(rows[first]), int(columns[first]), float(values[first]))
        gaps[start : start + step] = np.bincount(rows, minlength=block.shape[0])
    return gaps


def _not_finite(block: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if isinstance(block, np.ndarray):
        rows, columns = np.nonzero(~np.isfinite(block))
        return rows, columns, block[rows, columns]
    entries = block.tocoo()
    wanted = ~np.isfinite(entries.data)
    return entries.row[wanted], entries.col[wanted], entries.data[wanted]


def _filled(matrix: Matrix, refusal: Refusal) -> Matrix:
    filled = matrix.copy()
    values, absent, columns = _gaps(filled)
    n_present = matrix.shape[0] - np.bincount(columns, minlength=matrix.shape[1])
    if not n_present.all():
        raise refusal(0, int(n_present.argmin()), np.nan)
    values[absent] = 0
    with np.errstate(over="ignore"):
        means = filled.sum(axis=0, dtype=np.float64) / n_present
    values[absent] = means[columns]
    if not np.isfinite(values[absent]).all():
        raise invalid("The values are too large to average. Use missing=drop.")
    return filled
