"""What every reader returns: the file's columns, before each is given its role."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tsne_base.errors import Notice
from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import Kind, to_cell
from tsne_formats.columns.names import distinct_names, positional_name
from tsne_formats.refusals import invalid, not_a_matrix, quoted, too_large
from tsne_formats.source import Source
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
        self.declared_labels: Collection[int] = ()  # columns that the format itself says are no measurements
        self.is_square = False  # the columns have the rows' names, which then say nothing of their roles
        self.decimal: str | None = None  # set if the cells are text, whose type is yet to be found

    @abstractmethod
    def read(self, features: np.ndarray, others: list[int]) -> tuple[Matrix, Columns]:
        """Return the features as a matrix, with NaN for missing values, and the others' cells."""

    def read_vectors(self, position: int, others: list[int], source: Source) -> tuple[Matrix, Columns]:
        """Return a column of vectors as a matrix, and the others' cells. A plain matrix has none."""
        raise NotImplementedError

    def first_cells(self, positions: list[int]) -> dict[int, list[Any]]:
        return {position: [row[position] for row in self.sample] for position in positions}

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
    """A dense or sparse matrix that is already decoded, perhaps from a table's column, its `origin`."""

    def __init__(
        self, matrix: Matrix, header: Sequence[str] | None = None, origin: tuple[Grid, int] | None = None
    ) -> None:
        self.origin = origin
        self.is_flat = matrix.ndim == 1  # which only distances in condensed form may be
        if self.is_flat:
            matrix = matrix.reshape(-1, 1)
        elif matrix.ndim == 3 and matrix.shape[1] == 1:
            matrix = matrix[:, 0]  # each vector is a batch of one
        if matrix.ndim != 2:
            raise not_a_matrix(matrix.shape)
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

    def locate(self, row: int, position: int) -> tuple[str, str | None]:
        if self.origin is None:
            return super().locate(row, position)
        table, column = self.origin
        return f"{table.locate(row, column)[0]}, vector {quoted(table.name(column))}", None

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

    def merged(self, other: "RowAttributes") -> "RowAttributes":
        """The other's columns and id take precedence."""
        id_name = other.id_name or self.id_name
        return RowAttributes(self.columns | other.columns, id_name, self.decimal, self.fields | other.fields)


@dataclass(frozen=True)
class Frame:
    """`description` is what the reader found out, for the job's `input`."""

    grid: Grid
    attributes: RowAttributes = field(default_factory=lambda: RowAttributes({}))
    description: dict[str, Any] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
