"""What a table's rows of data are like, against which the rows above it are judged."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

import numpy as np

from tsne_formats.columns.cells import (
    AMOUNT,
    INTEGER,
    NUMBER,
    Kind,
    counts_rows,
    kind_of_cell,
    kind_of_column,
)
from tsne_formats.columns.names import names_its_column
from tsne_formats.readers.rows import check_width
from tsne_formats.readers.text.sniffing import count_numbers, usual_length

FRACTION = re.compile(r"\W{0,2}\d+[.,]\d.*")  # starts as a number, however it goes on
DIGITS = re.compile(r"\d+")
YEARS = frozenset(range(1800, 2101))
LONG_AXIS = 8  # so many even steps do not happen by chance
LARGE_AXIS = 100  # a row of smaller numbers, such as 1, 2, 3, is too likely to be data
STEP_ROUNDING = 0.05  # instruments print an even axis with few digits
MOSTLY = 0.8  # of measured values, one in ten may well be whole
MIN_ROWS_TO_STAND_OUT = 5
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
        others = set(range(self.length)) - set(self.numeric)
        self._have_vectors = [p for p in others if any(count_numbers(row[p]) > 1 for row in self.rows[:2])]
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
        if not self.spans(cells) or self._has_a_vector(cells):
            return Verdict.NOT_HEADER
        is_short = len(cells) == self.width - 1
        aligned = ["", *cells] if is_short else cells
        words = self._in_numeric_columns(aligned, Kind.TEXT)
        if numbers := self.numbers(aligned):
            return Verdict.NOT_HEADER if is_short else self._judge_numbered(cells, numbers, words)
        n_damaged = sum(bool(FRACTION.fullmatch(word)) for word in words if not AMOUNT.fullmatch(word))
        return Verdict.HEADER if len(words) > 2 * n_damaged or not self.numeric else Verdict.NOT_HEADER

    def _has_a_vector(self, cells: list[str]) -> bool:
        return any(
            count_numbers(cells[position]) > 1 for position in self._have_vectors if position < len(cells)
        )

    def continues_header(self, cells: list[str]) -> bool:
        """Whether a row below the header is more of it, and not a row of data with words for its numbers."""
        if len(cells) < self.width or NUMBER.fullmatch(cells[0]):
            return False
        if self.is_like_the_rows(cells) or self._has_a_vector(cells):
            return False
        if self._numbers_levels(cells):
            return True
        words = self._in_numeric_columns(cells, Kind.TEXT)
        is_damaged = any(map(FRACTION.fullmatch, words))
        return not self.numbers(cells) and not is_damaged and 2 * len(words) >= max(2, len(self.numeric))

    def is_like_the_rows(self, cells: list[str]) -> bool:
        """Whether one of its words is, but for its digits, a word that the rows have in that column."""
        return any(
            cell
            and DIGITS.sub("0", cell) in {DIGITS.sub("0", row[position]) for row in self.rows if row != cells}
            for position, cell in enumerate(cells[: self.width])
            if position not in self.numeric
        )

    def _numbers_levels(self, cells: list[str]) -> bool:
        """Whether the row has a word above the row numbers, and whole numbers above fractions."""
        rows = [row for row in self.rows if INTEGER.fullmatch(row[0])]
        has_word = 0 in self.numeric and cells[0].isidentifier() and kind_of_cell(cells[0]) is Kind.TEXT
        is_whole = all(map(INTEGER.fullmatch, self.numbers(cells)))
        return has_word and is_whole and counts_rows([row[0] for row in rows]) and self._has_fractions(rows)

    def _has_fractions(self, rows: list[list[str]]) -> bool:
        return not all(INTEGER.fullmatch(cell) for row in rows for cell in self.numbers(row))

    def _judge_numbered(self, cells: list[str], numbers: list[str], words: list[str]) -> Verdict:
        """Judge a row with numbers above the numbers: pandas' positions, years or wavelengths, or data."""
        is_series = _is_series(numbers) and not any(_is_series(self.numbers(row)) for row in self.rows)
        is_whole = all(map(INTEGER.fullmatch, numbers))
        names_a_column = any(
            names_its_column(name, below) for name, *below in zip(cells, *self.rows, strict=False)
        )
        over_an_index = cells[0] == "" and all(row[0] for row in self.rows)
        are_positions = numbers == list(map(str, range(len(numbers))))
        if (_is_series(numbers) and names_a_column) or (over_an_index and are_positions):
            return Verdict.HEADER
        if (verdict := self._judge_as_axis(cells)) is not None:
            return verdict
        is_mostly_words = len(words) > len(numbers) and (is_whole or over_an_index)
        is_ordered = len(numbers) > 2 and _runs_one_way(np.array(list(map(_roughly, numbers))))
        over_row_names = over_an_index and (is_series or (is_ordered and self.may_have_row_names))
        if names_a_column or over_row_names or is_mostly_words or self._numbers_levels(cells):
            return Verdict.PROBABLY_HEADER
        if is_series and are_positions and self._has_fractions(self.rows):
            return Verdict.PROBABLY_HEADER
        return Verdict.PROBABLY_NOT if is_series and len(numbers) >= 4 else Verdict.NOT_HEADER

    @np.errstate(all="ignore")
    def _judge_as_axis(self, cells: list[str]) -> Verdict | None:
        """Years, wavelengths and times run one way, in even steps or far from the values measured at them."""
        positions = [p for p in self.numeric if p < len(cells) and NUMBER.fullmatch(cells[p])]
        axis = np.array([_roughly(cells[position]) for position in positions])
        if len(axis) < 2 or not _runs_one_way(axis):
            return None
        below = np.array([[_roughly(row[p]) for p in positions] for row in self.rows if row != cells])
        if not len(below):
            return None
        is_even = len(axis) > 2 and _has_even_steps(axis) and not any(map(_has_even_steps, below))
        if (_are_years(axis) and not any(map(_are_years, below))) or (is_even and len(axis) >= LONG_AXIS):
            return Verdict.HEADER if len(axis) > 2 else Verdict.PROBABLY_HEADER
        low, high = np.fmin.reduce(below), np.fmax.reduce(below)
        is_large = np.abs(axis).max() >= LARGE_AXIS
        is_apart = is_large and ((axis < 2 * low - high) | (axis > 2 * high - low)).all()
        if is_even and is_apart:
            return Verdict.HEADER
        if len(axis) < 3 or 2 * sum(map(_runs_one_way, below)) >= len(below):
            return None
        is_alone_whole = (axis % 1 == 0).all() and (below % 1 > 0).mean() > MOSTLY
        are_doses = len(axis) > 3 and is_large and _has_even_steps(np.log(axis))
        stands_out = (is_apart or is_alone_whole or are_doses) and len(below) >= MIN_ROWS_TO_STAND_OUT
        return Verdict.PROBABLY_HEADER if stands_out or len(axis) >= 2 * LONG_AXIS else None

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
    return kind_of_cell(cell) in (Kind.NUMBER, Kind.FLAG) or (cell.endswith("]") and count_numbers(cell) > 1)


def _roughly(cell: str) -> float:
    """Return the cell's value before the decimal mark is known, or NaN."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _runs_one_way(values: np.ndarray) -> bool:
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())


def _has_even_steps(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return _runs_one_way(values) and bool(np.ptp(steps) <= STEP_ROUNDING * abs(steps[0]))


def _are_years(values: np.ndarray) -> bool:
    return all(value in YEARS for value in values.tolist())


def _is_series(numbers: list[str]) -> bool:
    if len(numbers) < 2 or not all(map(INTEGER.fullmatch, numbers)):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    return len(steps) == 1 and steps.pop() > 0
