"""What a table's rows of data are like, against which the rows above it are judged."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from tsne_formats.columns.cells import AMOUNT, INTEGER, Kind, kind_of_cell, kind_of_column
from tsne_formats.columns.names import names_its_column
from tsne_formats.readers.rows import check_width
from tsne_formats.readers.text.dialect import usual_length

FRACTION = re.compile(r"\W{0,2}\d+[.,]\d.*")  # starts as a number, however it goes on
MAX_ROWS_JUDGED = 50  # enough for a majority, and quick on a wide table


class Verdict(Enum):
    HEADER = auto()
    PROBABLY_HEADER = auto()
    PROBABLY_NOT = auto()
    NOT_HEADER = auto()

    @property
    def is_header(self) -> bool:
        return self in (Verdict.HEADER, Verdict.PROBABLY_HEADER)


class DataProfile:
    """`length` is the number of values in a row of data, and `width` that less any trailing empty ones."""

    def __init__(self, head: list[list[str]]) -> None:
        rows = [cells for cells in head if not cells[0].startswith("# ")] or head
        rows = [cells for cells in rows if any(map(_is_value, cells))] or rows
        # The first row with a number in it may be a title, so it has the least say.
        self.length = usual_length([*rows, *rows[1:]])
        check_width(self.length)
        rows = [cells for cells in rows if len(cells) == self.length]
        self.width = max(1, *map(filled_length, rows))
        self.rows = rows[1:MAX_ROWS_JUDGED] or rows
        kinds = map(kind_of_column, zip(*self.rows, strict=True))
        self.numeric = [position for position, kind in enumerate(kinds) if kind in (Kind.NUMBER, Kind.FLAG)]
        self._have_units = {p for p in self.numeric if any(AMOUNT.fullmatch(row[p]) for row in self.rows)}
        firsts = {cells[0] for cells in rows}
        self.may_have_row_names = len(firsts) == len(rows) and not any(map(FRACTION.fullmatch, firsts))

    def spans(self, cells: list[str]) -> bool:
        """Whether the row reaches across the table, as a header does and a title does not."""
        n_filled = sum(map(bool, cells))
        over_row_names = self.may_have_row_names and len(cells) == self.width - 1
        alone = n_filled == 1 and cells[0] != "" and self.width > 1 and not over_row_names
        fits = len(cells) >= self.width - 1 and filled_length(cells) <= self.length
        return fits and 2 * n_filled >= self.width and not alone

    def numbers(self, cells: list[str]) -> list[str]:
        """Return the numbers that the row has where the data has numbers."""
        return self._in_numeric_columns(cells, Kind.NUMBER, Kind.FLAG)

    def judge(self, cells: list[str]) -> Verdict:
        if not self.spans(cells):
            return Verdict.NOT_HEADER
        is_short = len(cells) == self.width - 1
        aligned = ["", *cells] if is_short else cells
        words = self._in_numeric_columns(aligned, Kind.TEXT)
        if numbers := self.numbers(aligned):
            return Verdict.NOT_HEADER if is_short else self._judge_numbered(cells, numbers, words)
        n_damaged = sum(bool(FRACTION.fullmatch(word)) for word in words if not AMOUNT.fullmatch(word))
        return Verdict.HEADER if len(words) > 2 * n_damaged or not self.numeric else Verdict.NOT_HEADER

    def _judge_numbered(self, cells: list[str], numbers: list[str], words: list[str]) -> Verdict:
        """Judge a row with numbers above the numbers: pandas' positions, years or wavelengths, or data."""
        is_series = _is_series(numbers) and not any(_is_series(self.numbers(row)) for row in self.rows)
        is_whole = all(map(INTEGER.fullmatch, numbers))
        names_a_column = any(
            names_its_column(name, below) for name, *below in zip(cells, *self.rows, strict=False)
        )
        over_an_index = cells[0] == "" and all(row[0] for row in self.rows)
        if _is_series(numbers) and (names_a_column or (over_an_index and numbers[0] == "0")):
            return Verdict.HEADER
        if names_a_column or (is_series and over_an_index) or (is_whole and len(words) > len(numbers)):
            return Verdict.PROBABLY_HEADER
        if is_series and numbers[:2] == ["0", "1"]:
            if len(numbers) >= 8:
                return Verdict.HEADER
            if not all(INTEGER.fullmatch(cell) for row in self.rows for cell in self.numbers(row)):
                return Verdict.PROBABLY_HEADER
        return Verdict.PROBABLY_NOT if is_series and len(numbers) >= 4 else Verdict.NOT_HEADER

    def _in_numeric_columns(self, cells: list[str], *kinds: Kind) -> list[str]:
        """Return those of the row's cells that stand above numbers and are of these kinds."""
        positions = [position for position in self.numeric if position < len(cells)]
        return [cells[position] for position in positions if self._kind(cells[position], position) in kinds]

    def _kind(self, cell: str, position: int) -> Kind:
        # Above plain numbers, 2.5% is a column's name.
        if position not in self._have_units and AMOUNT.fullmatch(cell):
            return Kind.TEXT
        return kind_of_cell(cell)


def filled_length(cells: Sequence[str]) -> int:
    return next((length for length in range(len(cells), 0, -1) if cells[length - 1]), 0)


def _is_value(cell: str) -> bool:
    return kind_of_cell(cell) in (Kind.NUMBER, Kind.FLAG)


def _is_series(numbers: list[str]) -> bool:
    if len(numbers) < 2 or not all(map(INTEGER.fullmatch, numbers)):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    return len(steps) == 1 and steps.pop() > 0
