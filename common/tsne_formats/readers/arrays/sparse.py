"""Check a sparse matrix's parts before building it: SciPy's compiled code takes them on trust."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tsne_base.matrices import canonical
from tsne_formats.refusals import invalid, quoted
from tsne_formats.source import Source


def check_shape(shape: Sequence[int], source: Source) -> tuple[int, int]:
    if len(shape) != 2 or not all(type(length) is int and length >= 0 for length in shape):
        raise invalid(
            f"A sparse matrix's shape must be its numbers of rows and columns; got {quoted(shape)}."
        )
    n_rows, n_columns = shape
    # Even an empty row or column costs a pointer or a sum.
    source.allow(32 * n_rows + 8 * n_columns, f"A sparse matrix of {n_rows:,} x {n_columns:,}")
    return n_rows, n_columns


def from_compressed(
    by_row: bool,
    values: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    shape: Sequence[int],
    source: Source,
) -> sparse.csr_array:
    size = check_shape(shape, source)
    n_major, n_minor = size if by_row else size[::-1]
    _check_indices("indices", indices, len(values), n_minor)
    _check_indices("indptr", indptr, n_major + 1, len(values) + 1)
    if indptr[0] != 0 or indptr[-1] != len(values) or (indptr[1:] < indptr[:-1]).any():
        raise invalid(
            f"The sparse matrix's indptr must rise from 0 to the number of values, {len(values):,}."
        )
    layout = sparse.csr_array if by_row else sparse.csc_array
    return canonical(layout((_real(values), indices, indptr), shape=size))


def from_coordinates(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: Sequence[int], source: Source
) -> sparse.csr_array:
    size = check_shape(shape, source)
    _check_indices("rows", rows, len(values), size[0])
    _check_indices("columns", columns, len(values), size[1])
    return canonical(sparse.coo_array((_real(values), (rows, columns)), shape=size))


def _real(values: np.ndarray) -> np.ndarray:
    if values.ndim != 1 or values.dtype.kind not in "biuf":
        raise invalid("A sparse matrix's values must be a list of real numbers.")
    return values.astype(
        np.float32 if values.dtype == np.float16 else values.dtype.newbyteorder("="), copy=False
    )


def _check_indices(name: str, indices: np.ndarray, length: int, bound: int) -> None:
    if indices.shape != (length,) or indices.dtype.kind not in "iu":
        raise invalid(
            f"The sparse matrix's {name} must be {length:,} whole numbers; there are {indices.size:,}."
        )
    if length and not 0 <= indices.min() <= indices.max() < bound:
        at = int(np.argmax((indices < 0) | (indices >= bound)))
        raise invalid(
            f"The sparse matrix's {name}[{at}] is {indices[at]}, out of the range 0 to {bound - 1:,}."
        )
