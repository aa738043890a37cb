"""How a text table is punctuated: its delimiter, its quotes and its decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from tsne_base.errors import InputError
from tsne_formats.columns.cells import GROUPED, NUMBER, OTHER_MARK, Kind, kind_of_column, without_unit
from tsne_formats.refusals import ambiguous, quoted, unreadable

DELIMITERS = ("\t", ";", "|", ",", " ")
NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}
QUOTED_WORD = re.compile(r'(?<!\S)"[^"\n]+"(?!\S)')
SPACED_CELL = re.compile(r'"((?:[^"]|"")*+)"(?![^ \t\r\n])|([^ \t\r\n]+)')
# A few rows and columns show the delimiter, and scoring more would slow down wide tables.
LINES_SCORED = 6
COLUMNS_SCORED = 40
ENOUGH_DECIMAL_POINTS = 200
# Numbers that spaces set apart among words are more likely a sentence's than a table's.
WEIGHT_IN_PROSE = 0.25

# Its default, 128 KiB, is less than a document kept beside its vector may need.
csv.field_size_limit(1 << 24)


@dataclass(frozen=True)
class Dialect:
    """A space stands for any run of spaces and tabs. In a vocabulary, a quotation mark is a word."""

    delimiter: str
    quoting: bool = True

    def rows(self, lines: Iterable[str], first_number: int = 1) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that is not blank, with the number of the line on which it starts."""
        split = self._spaced_rows if self.delimiter == " " else self._separated_rows
        for number, cells in split(lines, first_number):
            if any(map(str.strip, cells)):
                yield number, cells

    def _spaced_rows(self, lines: Iterable[str], first_number: int) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(lines, first_number):
            if self.quoting and '"' in line:
                cells = [bare or inner.replace('""', '"') for inner, bare in SPACED_CELL.findall(line)]
            else:
                # Not `split()`: a vocabulary may have words made of other kinds of space.
                cells = list(filter(None, line.rstrip("\r\n").replace("\t", " ").split(" ")))
            if self.quoting and cells[:1] == ["#"]:
                # A comment's mark is no column of its own.
                cells[:2] = [" ".join(cells[:2])]
            yield number, cells

    def _separated_rows(self, lines: Iterable[str], first_number: int) -> Iterator[tuple[int, list[str]]]:
        quote = '"' if self.quoting else None
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, quotechar=quote)
        number = first_number
        try:
            for cells in reader:
                following = first_number + reader.line_num
                if following > number + 1:
                    self._check_quotes(number, cells)
                yield number, cells
                number = following
        except csv.Error as error:
            raise unreadable(f"Line {number} cannot be split into values: {error}.") from None

    def _check_quotes(self, number: int, cells: list[str]) -> None:
        """A value may span lines, but one that has swallowed rows comes of a stray quotation mark."""
        for cell in cells:
            for line in cell.splitlines()[1:]:
                parts = line.split(self.delimiter)
                if len(parts) >= max(2, len(cells)) and any(map(NUMBER.fullmatch, parts)):
                    raise unreadable(
                        f"Line {number} opens a quotation that it does not close: {quoted(cell)}."
                    )


def given_delimiter(text: str) -> str:
    delimiter = NAMED_DELIMITERS.get(text, text)
    if len(delimiter) != 1 or delimiter in '"\r\n\0' or delimiter.isalnum() or not delimiter.isascii():
        raise InputError(
            f"delimiter must be a punctuation mark, tab or space; got {quoted(text)}.", field="delimiter"
        )
    return delimiter


def find_dialect(lines: list[str], delimiter: str | None) -> Dialect:
    """Choose the delimiter that lays bare the most numbers in rows of one length."""
    last_lines = [line for line in lines if not is_blank(line)][-LINES_SCORED:]
    text = "".join(last_lines)
    present = [delimiter] if delimiter else [mark for mark in DELIMITERS if mark in text]
    scores = {mark: _score(last_lines, mark) for mark in present}
    best = max(scores, key=scores.__getitem__, default=",")
    if best != " ":
        return Dialect(best)
    if delimiter is None and scores[best].n_numbers == 0:
        return Dialect(",")
    stray_quotes = '"' in QUOTED_WORD.sub("", "".join(lines).replace('""', ""))
    return Dialect(" ", quoting=not stray_quotes)


class _Score(NamedTuple):
    """How well a delimiter splits some lines. Each field breaks the ties of those before it."""

    n_numbers: float
    is_rare_in_prose: bool
    n_full_rows: int
    numeric_share: float


def _score(lines: list[str], delimiter: str) -> _Score:
    rows = []
    for line in lines:
        with suppress(InputError):
            rows += [cells for _, cells in Dialect(delimiter).rows([line]) if len(cells) > 1]
    if not rows:
        return _Score(-1, False, 0, 0)
    length = usual_length(rows)
    full_rows = [row for row in rows if len(row) == length]
    cells = [cell.strip() for row in full_rows for cell in row[:COLUMNS_SCORED]]
    n_numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
    numeric_share = n_numbers / len(cells)
    is_prose = delimiter == " " and numeric_share < 0.5
    weight = WEIGHT_IN_PROSE if is_prose else 1
    return _Score(weight * n_numbers, delimiter in "\t;|", len(full_rows), numeric_share)


def usual_length(rows: Iterable[Sized]) -> int:
    """Return the commonest length, or on a tie the greatest of those."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda length: (counts[length], length))


def is_blank(line: str) -> bool:
    return not line.strip(" \t\r\n,;|")


def find_decimal(sample: Sequence[Sequence[str]], delimiter: str | None) -> str | None:
    """Return the decimal mark that the sample shows, or None if it has only whole numbers."""
    by_last_mark: dict[str, list[str]] = {".": [], ",": []}
    has_whole_numbers = False
    for column in zip(*sample, strict=True):
        cells = [without_unit(cell) for cell in column if "." in cell or "," in cell]
        if cells and kind_of_column(column) is Kind.NUMBER:
            has_whole_numbers |= any(without_unit(cell).lstrip("-").isdigit() for cell in column)
            for cell in filter(NUMBER.fullmatch, cells):
                by_last_mark[max(".,", key=cell.rfind)].append(cell)
        if len(by_last_mark["."]) > ENOUGH_DECIMAL_POINTS and delimiter != ";":
            break
    # A mark is surely decimal where the number cannot be read as grouped in thousands by it.
    n_sure = {
        mark: sum(not GROUPED[OTHER_MARK[mark]].fullmatch(cell) for cell in cells)
        for mark, cells in by_last_mark.items()
    }
    mark = max(by_last_mark, key=lambda mark: (n_sure[mark], len(by_last_mark[mark])))
    examples = by_last_mark[mark]
    if not examples:
        return None
    if n_sure[mark]:
        return mark
    if any(cell.count(mark) > 1 for cell in examples):
        return OTHER_MARK[mark]
    # Every example is like 1,234. Semicolons go with decimal commas, and other delimiters with points.
    comma_is_out_of_place = mark == "," and delimiter != ";"
    point_may_group = mark == "." and delimiter == ";" and has_whole_numbers
    if comma_is_out_of_place or point_may_group:
        raise ambiguous(
            f"In {quoted(examples[0])}, the {mark!r} could be a decimal mark or a thousands separator. "
            "Set decimal to '.' or ','.",
            "decimal",
        )
    return mark
