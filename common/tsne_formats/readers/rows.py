"""A grid over rows of cells, as text, sheets and JSON records give them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np

from tsne_base.errors import InputError
from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import Kind, kind_of_column, to_cell, to_number
from tsne_formats.frame import Columns, Grid
from tsne_formats.refusals import invalid, quoted, too_large
from tsne_formats.source import Source
from tsne_formats.table import Cell
from tsne_formats.vectors.stacking import stack_cells

MAX_COLUMNS = 200_000  # each column is judged in Python, which takes seconds at this width

Row = tuple[int, Sequence[Any]]  # its number in the file, and its cells


class RowGrid(Grid):
    """`rows` starts a pass over the data, and `sample` is its first few rows, already through `trim`."""

    def __init__(
        self,
        rows: Callable[[], Iterable[Row]],
        sample: Sequence[Sequence[Cell]],
        header: Sequence[str] | None,
        *,
        trim: Callable[[Any], Cell],
        unit: str,
        decimal: str | None = None,
        decimal_is_given: bool = False,
        declared_labels: Collection[int] = (),
    ) -> None:
        super().__init__(len(sample[0]), header)
        self.rows, self.trim, self.unit, self.decimal = rows, trim, unit, decimal
        self.sample, self.decimal_is_given = sample, decimal_is_given
        self.declared_labels = declared_labels
        self.infer_kinds(dict(enumerate(map(list, zip(*sample, strict=True)))))

    def infer_kinds(self, columns: Columns) -> None:
        for position, cells in columns.items():
            self.kinds[position] = Kind.TEXT if position in self.declared_labels else kind_of_column(cells)

    def read(self, features: np.ndarray, others: list[int]) -> tuple[Matrix, Columns]:
        positions = features.tolist()
        pick = itemgetter(*positions) if len(positions) > 1 else lambda cells: [cells[p] for p in positions]
        columns: Columns = {position: [] for position in others}
        numbers = bytearray()
        n_rows = 0
        for number, cells in self._full_rows():
            try:
                numbers += self._plain_numbers(pick(cells)).data
            except (ValueError, TypeError, OverflowError):
                numbers += np.array([self._number(n_rows, number, cells, p) for p in positions]).data
            for position, column in columns.items():
                column.append(self.trim(cells[position]))
            n_rows += 1
        return np.frombuffer(numbers).reshape(n_rows, len(positions)), columns

    def read_vectors(self, position: int, others: list[int], source: Source) -> tuple[Matrix, Columns]:
        columns: Columns = {other: [] for other in others}

        def vector_cells() -> Iterator[Any]:
            for _, cells in self._full_rows():
                for other, column in columns.items():
                    column.append(self.trim(cells[other]))
                yield cells[position]

        def place(row: int) -> str:
            return self.locate(row, position)[0]

        return stack_cells(vector_cells(), self.reference(position), place, source), columns

    def locate(self, row: int, position: int) -> tuple[str, str | None]:
        number, cells = next(islice(self.rows(), row, None))
        return f"{self.unit} {number}", None if cells[position] is None else str(to_cell(cells[position]))

    @cached_property
    def _may_group(self) -> set[int]:
        """The columns in which 1,234 is no slip for 1.234, since they hold whole numbers."""
        columns = enumerate(zip(*self.sample, strict=True))
        return {
            p
            for p, cells in columns
            if self.decimal_is_given or (self.decimal or ".") not in "".join(map(str, cells))
        }

    def _plain_numbers(self, cells: Sequence[Any]) -> np.ndarray:
        """Convert a whole row at once, or raise if any cell needs a closer look."""
        if set(map(type, cells)) <= {float, int}:
            return np.array(cells, dtype=np.float64)
        joined = "\n".join(cells)
        if "_" in joined or (self.decimal == "," and "." in joined):
            raise ValueError
        if self.decimal == ",":
            cells = [cell.replace(",", ".") for cell in cells]
        return np.array(cells, dtype=np.float64)

    def _number(self, row: int, number: int, cells: Sequence[Any], position: int) -> float:
        try:
            return to_number(cells[position], self.decimal or ".", grouping=position in self._may_group)
        except (ValueError, TypeError, OverflowError):
            raise self._not_a_number(row, number, position, self.trim(cells[position])) from None

    def _not_a_number(self, row: int, number: int, position: int, cell: Cell) -> InputError:
        name = self.reference(position)
        remedies = "Correct it, or name the column in label_columns or exclude_columns."
        if self.decimal is not None and kind_of_column([cell]) is Kind.NUMBER:
            remedies += f" The decimal mark was taken to be {self.decimal!r}; decimal sets it."
        elif self.decimal is not None and row == 0:
            remedies += " If this row is not data, set header or skip_rows."
        detail = f"{self.unit} {number}, column {quoted(name)}: {quoted(cell)} is not a number. {remedies}"
        return invalid(detail, row=row, column=name)

    def _full_rows(self) -> Iterator[Row]:
        """Allow for trailing separators, and refuse any other difference in length."""
        for row, (number, cells) in enumerate(self.rows()):
            if len(cells) < self.width or any(map(self.trim, cells[self.width :])):
                raise self._other_length(row, number, cells)
            yield number, cells

    def _other_length(self, row: int, number: int, cells: Sequence[Any]) -> InputError:
        shown = quoted(" | ".join(map(str, cells[:20])))
        fault = f"{self.unit} {number} should have {self.width:,} values, but has {len(cells):,}"
        remedy = "If it is not data, set skip_rows." if row == 0 else "Correct it, or remove it."
        column = self.reference(min(len(cells), self.width - 1))
        return invalid(f"{fault}: {shown}. {remedy}", row=row, column=column)


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise too_large(
            f"A table may have {MAX_COLUMNS:,} columns, and this has {width:,}. Send .npy or .npz."
        )
