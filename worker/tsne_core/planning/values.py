"""Checks on the values of a matrix."""

from collections.abc import Callable

import numpy as np

from tsne_base.errors import InputError
from tsne_base.matrices import Matrix, entry_rows, is_dense, row_blocks


def check_values(data: Matrix) -> None:
    if data.ndim != 2 or 0 in data.shape:
        raise invalid_data(
            f"The data must be a matrix with at least one row and column; its shape is {data.shape}."
        )
    if data.dtype.kind not in "biuf":
        raise invalid_data(f"The data must be real numbers; its type is {data.dtype}.")
    if data.dtype.kind == "f" and (found := first_wrong(data, lambda values: ~np.isfinite(values))):
        row, column = found
        detail = f"Row {row}, column {column} (from 0) is {data[row, column]}. Every value must be finite."
        raise invalid_data(detail, row, column)


def first_wrong(data: Matrix, is_wrong: Callable[[np.ndarray], np.ndarray]) -> tuple[int, int] | None:
    """Find the row and column of the first wrong value."""
    if not is_dense(data):
        wrong = np.flatnonzero(is_wrong(data.data))
        return (int(entry_rows(data)[wrong[0]]), int(data.indices[wrong[0]])) if wrong.size else None
    for block in row_blocks(data):
        if (wrong := is_wrong(data[block])).any():
            row, column = np.argwhere(wrong)[0].tolist()
            return block.start + row, column
    return None


def invalid_data(detail: str, row: int | None = None, column: int | None = None) -> InputError:
    return InputError(detail, code="invalid_data", field="data", row=row, column=column)
