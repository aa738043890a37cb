"""The two kinds of matrix, dense and sparse, and what is done alike to both."""

from typing import Any, TypeAlias

import numpy as np

from tsne_base.blocks import blocks

Matrix: TypeAlias = Any  # a 2-D NumPy array of real numbers, perhaps read-only, or a SciPy `csr_array`

BLOCK_VALUES = 2**17  # a block of float64 stays in the second-level cache


def is_dense(matrix: Matrix) -> bool:
    return isinstance(matrix, np.ndarray)


def size_in_bytes(matrix: Matrix) -> int:
    if is_dense(matrix):
        return matrix.nbytes
    return matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes


def row_blocks(matrix: Matrix) -> list[slice]:
    """Cut the rows into blocks, so that work on them needs no copy of the whole."""
    n_rows = matrix.shape[0]
    values_per_row = matrix.size // n_rows  # of a sparse matrix, the stored ones
    return blocks(n_rows, BLOCK_VALUES // max(1, values_per_row))


def row_lengths(matrix: Matrix) -> np.ndarray:
    squares = np.einsum("ij,ij->i", matrix, matrix) if is_dense(matrix) else (matrix * matrix).sum(axis=1)
    return np.sqrt(squares)


def entry_rows(matrix: Matrix) -> np.ndarray:
    """Return the row of each entry that a sparse matrix stores."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def canonical(matrix: Matrix) -> Matrix:
    """Return a sparse matrix as CSR, with sorted, unrepeated columns in each row; a dense one as it is."""
    if is_dense(matrix):
        return matrix
    by_row = matrix.tocsr()
    if not by_row.has_canonical_format:
        by_row = by_row.copy()  # its parts are the caller's, and may be read-only
        by_row.sum_duplicates()
    return by_row
