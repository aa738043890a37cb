"""Find a text table's delimiter and decimal mark from a few of its rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from contextlib import suppress
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np

from tsne_base.errors import InputError
from tsne_formats.columns.cells import GROUPED, NUMBER, OTHER_MARK, Kind, kind_of_column, without_unit
from tsne_formats.readers.text.dialect import LIST_START, Dialect, records_of
from tsne_formats.refusals import ambiguous, quoted
from tsne_formats.vectors.spellings import BrokenVectorError, parse_vector

DELIMITERS = ("\t", ";", "|", ",", " ")  # from the rarest inside values to the commonest
QUOTED_WORD = re.compile(r'(?<!\S)"[^"\n]+"(?!\S)')
QUOTED_LINE = re.compile(r'"[^"]*+"\s*')  # a table of one column, whose spaces are inside its values
LIST_END = re.compile(r"(-?[\d.][-+\d.eE]*+)?[\])}]++")
# A few rows and columns show the delimiter, and scoring more would slow down wide tables.
LINES_SCORED = 6
COLUMNS_SCORED = 40
ENOUGH_DECIMAL_POINTS = 200
# Numbers that spaces set apart among words are more likely a sentence's than a table's.
WEIGHT_IN_PROSE = 0.25


def find_dialect(lines: list[str], delimiter: str | None) -> Dialect:
    """Choose the delimiter that lays bare the most numbers in rows of one length."""
    records = [record for record in records_of(lines) if not is_blank(record[0])]
    last = records[-LINES_SCORED:]
    text = "".join(chain.from_iterable(last))
    present = [delimiter] if delimiter else [mark for mark in DELIMITERS if mark in text]
    scores = {mark: _score(last, records[:LINES_SCORED], mark) for mark in present}
    best = max(scores, key=scores.__getitem__, default=",")
    if best == " " and delimiter is None:
        is_one_column = scores[best].n_numbers == 0 or QUOTED_LINE.fullmatch("".join(last[-1]))
        best = "," if is_one_column else best
    has_stray_quotes = best == " " and '"' in QUOTED_WORD.sub("", "".join(lines).replace('""', ""))
    cells = [cell.strip() for row in _split(last[-1:], best) for cell in row]
    has_bare_lists = any(map(LIST_START.fullmatch, cells)) and any(map(LIST_END.fullmatch, cells))
    return Dialect(best, quoting=not has_stray_quotes, has_bare_lists=has_bare_lists)


def _split(records: list[list[str]], delimiter: str) -> list[list[str]]:
    rows = []
    for record in records:
        with suppress(InputError):
            rows += [cells for _, cells in Dialect(delimiter).rows(record)]
    return rows


def count_numbers(cell: str) -> int:
    """Return 1 for a number, its length for a vector, and otherwise 0."""
    if NUMBER.fullmatch(cell):
        return 1
    try:
        vector = parse_vector(cell)
    except BrokenVectorError:
        return len(cell.replace(",", " ").split())
    return 0 if vector is None else len(vector if isinstance(vector, np.ndarray) else vector.values)


class _Score(NamedTuple):
    """How well a delimiter splits some lines. Each field breaks the ties of those before it."""

    n_numbers: float
    is_rare_in_prose: bool
    n_full_rows: int
    numeric_share: float


def _score(records: list[list[str]], first_records: list[list[str]], delimiter: str) -> _Score:
    rows = [cells for cells in _split(records, delimiter) if len(cells) > 1]
    if not rows:
        return _Score(-1, False, 0, 0)
    length = usual_length(rows)
    full_rows = [row for row in rows if len(row) == length]
    cells = [cell.strip() for row in full_rows for cell in row[:COLUMNS_SCORED]]
    others = [cell for cell in cells if not NUMBER.fullmatch(cell)]
    n_numbers = len(cells) - len(others)
    numeric_share = n_numbers / len(cells)
    has_several_columns = all(sum(map(bool, row)) >= 2 for row in full_rows)
    if others and delimiter != " " and has_several_columns:
        has_header = any(_may_be_header(row, length) for row in _split(first_records, delimiter))
        n_numbers += _count_in_vectors(others, delimiter, has_header)
    is_prose = delimiter == " " and numeric_share < 0.5
    weight = WEIGHT_IN_PROSE if is_prose else 1
    return _Score(weight * n_numbers, delimiter in "\t;|", len(full_rows), numeric_share)


def _count_in_vectors(cells: list[str], delimiter: str, has_header: bool) -> int:
    """A wrong delimiter also leaves several numbers in a cell, as a comma does in 1,5;2;3;4,5.

    So unless a header fits it, only fractions count, and only between marks that are commoner than it is.
    """
    if not has_header:
        rarer_marks = set(takewhile(lambda mark: mark != delimiter, DELIMITERS))
        cells = [cell for cell in cells if "." in cell and rarer_marks.isdisjoint(cell)]
    return sum(count for count in map(count_numbers, cells) if count > 2)


def _may_be_header(row: list[str], length: int) -> bool:
    names = [cell for cell in row[:COLUMNS_SCORED] if cell]
    are_words = all(any(map(str.isalpha, name)) and not count_numbers(name) for name in names)
    return len(row) == length and are_words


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
