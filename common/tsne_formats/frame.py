"""What every reader returns: the file's columns, before each is given its role."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tsne_base.errors import Notice
from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import Kind, to_cell
from tsne_formats.columns.names import distinct_names, positional_name
from tsne_formats.refusals import invalid, quoted, too_large
from tsne_formats.table import Cell

MAX_FEATURES = 1 << 24  # a sparse matrix may declare any width, and each column costs a few numbers

Columns = dict[int, list[Cell]]


class Grid(ABC):
    """Columns that may be features. Numbers are decoded only once it is known which are wanted."""

    def __init__(self, width: int, header: Sequence[str] | None) -> None:
        self.width = width
        self.header = header
        # A plain matrix has no entries here: all its columns are features, whatever they are called.
        self.kinds: dict[int, Kind] = {}
        self.sample: Sequence[Sequence[Cell]] = ()  # the first rows, where kinds were judged from them
        self.id_position: int | None = None  # where the format itself says that the ids are
        self.decimal: str | None = None  # set if the cells are text, whose type is yet to be found

    @abstractmethod
    def read(self, features: np.ndarray, others: list[int]) -> tuple[Matrix, Columns]:
        """Return the features as a matrix, with NaN for missing values, and the others' cells."""

    def infer_kinds(self, columns: Columns) -> None:  # noqa: B027
        """Correct `kinds`, if they were judged from the first rows, now that whole columns are known."""

    def locate(self, row: int, position: int) -> tuple[str, str | None]:
        """Return the row's place in the file's own terms, and the cell as typed if the file is text."""
        return f"Row {row}", None

    @cached_property
    def names(self) -> list[str] | None:
        return None if self.header is None else distinct_names(self.header)

    def name(self, position: int) -> str:
        return positional_name(position) if self.names is None else self.names[position]

    def reference(self, position: int) -> int | str:
        """Return what a user would call the column."""
        return position if self.names is None else self.names[position]


class MatrixGrid(Grid):
    """A dense or sparse matrix that is already decoded."""

    def __init__(self, matrix: Matrix, header: Sequence[str] | None = None) -> None:
        if matrix.ndim != 2:
            raise invalid(
                f"The array has shape {matrix.shape}, but must have two dimensions: a row for each point "
                "and a column for each feature. Reshape it."
            )
        if matrix.dtype.kind not in "biuf":
            raise invalid(f"The array holds {quoted(str(matrix.dtype))}, but must hold real numbers.")
        if matrix.shape[1] > MAX_FEATURES:
            raise too_large(f"The matrix has {matrix.shape[1]:,} columns; the limit is {MAX_FEATURES:,}.")
        if header is not None and len(header) != matrix.shape[1]:
            raise invalid(f"The file names {len(header):,} columns, but has {matrix.shape[1]:,}.")
        super().__init__(matrix.shape[1], header)
        usual_type = np.float64 if matrix.dtype.itemsize > 8 else matrix.dtype.newbyteorder("=")
        self.matrix = matrix if matrix.dtype == usual_type else matrix.astype(usual_type)

    def read(self, features: np.ndarray, others: list[int]) -> tuple[Matrix, Columns]:
        matrix = self.matrix if len(features) == self.width else self.matrix[:, features]
        return matrix, {position: self._cells(position) for position in others}

    def _cells(self, position: int) -> list[Cell]:
        column = self.matrix[:, [position]]
        dense = column if isinstance(column, np.ndarray) else column.toarray()
        return [to_cell(value) for value in dense.ravel().tolist()]


@dataclass(frozen=True)
class RowAttributes:
    """Columns that describe the rows and are never features: a record's fields, `obs`, or metadata."""

    columns: dict[str, list[Cell]]
    id_name: str | None = None
    decimal: str | None = None  # as in `Grid`
    fields: dict[str, str] = field(default_factory=dict)  # the request's field that gave each column


@dataclass(frozen=True)
class Frame:
    """`description` is what the reader found out, for the job's `input`."""

    grid: Grid
    attributes: RowAttributes = field(default_factory=lambda: RowAttributes({}))
    description: dict[str, Any] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
