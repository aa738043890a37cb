"""Checks on the values of a matrix."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from tsne_base.blocks import blocks
from tsne_base.errors import InputError
from tsne_base.matrices import Matrix, entry_rows, is_dense, row_blocks
from tsne_core.planning.params import Geometry

# Distances computed in float32, or written with four digits, disagree by about this much.
ROUNDING = 1e-3


def is_graph(data: Matrix, geometry: Geometry) -> bool:
    """Whether the data gives only some pairs' distances."""
    return geometry.is_precomputed and not is_dense(data)


def neighbor_counts(graph: sparse.csr_array) -> np.ndarray:
    """Count each row's edges to other rows."""
    rows = entry_rows(graph)
    return np.bincount(rows[rows != graph.indices], minlength=graph.shape[0])


def check_values(data: Matrix) -> None:
    if data.ndim != 2 or 0 in data.shape:
        raise _invalid(
            f"The data must be a matrix with at least one row and column; its shape is {data.shape}."
        )
    if data.dtype.kind not in "biuf":
        raise _invalid(f"The data must be real numbers; its type is {data.dtype}.")
    if data.dtype.kind == "f" and (found := _first(data, lambda values: ~np.isfinite(values))):
        row, column = found
        detail = f"Row {row}, column {column} (from 0) is {data[row, column]}. Every value must be finite."
        raise _invalid(detail, row, column)


def check_distances(data: Matrix) -> None:
    """Check a square matrix of distances, or a sparse graph of them, which may be asymmetric."""
    if data.shape[0] != data.shape[1]:
        raise _invalid(f"A precomputed matrix must be square; this one is {data.shape[0]} x {data.shape[1]}.")
    if found := _first(data, lambda values: values < 0):
        row, column = found
        raise _invalid(
            f"The distance in row {row}, column {column} is negative: {data[row, column]}.", *found
        )
    if is_dense(data):
        _check_symmetry(data)


def _check_symmetry(matrix: np.ndarray) -> None:
    tolerance = ROUNDING * float(np.median(matrix[0]))
    if (own := np.flatnonzero(matrix.diagonal() > 10 * tolerance)).size:
        row = int(own[0])
        raise _invalid(
            f"The distance from row {row} to itself is {matrix[row, row]}, not 0. "
            "If these are similarities, turn them into distances.",
            row,
            row,
        )
    tiles = blocks(len(matrix), 256)
    for at, rows in enumerate(tiles):
        for columns in tiles[at:]:
            upper, lower = matrix[rows, columns].astype(float), matrix[columns, rows].T
            differs = np.abs(upper - lower) > tolerance + ROUNDING * upper
            if differs.any():
                row, column = (np.argwhere(differs)[0] + (rows.start, columns.start)).tolist()
                raise _invalid(
                    f"A dense precomputed matrix must be symmetric, but row {row}, column {column} is "
                    f"{matrix[row, column]} and its mirror is {matrix[column, row]}.",
                    row,
                    column,
                )


def _first(data: Matrix, is_wrong: Callable[[np.ndarray], np.ndarray]) -> tuple[int, int] | None:
    """Find the row and column of the first wrong value."""
    if not is_dense(data):
        wrong = np.flatnonzero(is_wrong(data.data))
        return (int(entry_rows(data)[wrong[0]]), int(data.indices[wrong[0]])) if wrong.size else None
    for block in row_blocks(data):
        if (wrong := is_wrong(data[block])).any():
            row, column = np.argwhere(wrong)[0].tolist()
            return block.start + row, column
    return None


def _invalid(detail: str, row: int | None = None, column: int | None = None) -> InputError:
    return InputError(detail, code="invalid_data", field="data", row=row, column=column)
