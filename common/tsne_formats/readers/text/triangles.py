"""Distances whose lines differ in length: one triangle alone, or PHYLIP's form, which starts with a count."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tsne_formats.columns.cells import NUMBER, to_number, trim
from tsne_formats.frame import Frame, MatrixGrid, RowAttributes
from tsne_formats.readers.text.dialect import Dialect
from tsne_formats.refusals import invalid, quoted
from tsne_formats.source import Source

MIN_ROWS = 4  # fewer may grow in length by chance


@dataclass
class Line:
    number: int
    name: str | None
    values: list[str]


def read_triangle(text: Source, head: list[str], dialect: Dialect) -> Frame | None:
    """Return None unless the whole file has one of these forms."""
    rows = [cells for _, cells in dialect.rows(head)]
    count = _count(head)
    if count is None and not _is_staircase([len(cells) for cells in rows[1:]]):
        return None
    if count is not None and len(rows) > 2 and len(rows[2]) == 1 and NUMBER.fullmatch(rows[1][0]):
        return None  # a single column of numbers
    lines = _phylip_lines(text) if count is not None else _delimited_lines(text, dialect)
    n_rows = len(lines)
    lengths = [len(line.values) for line in lines]
    starts = _first_columns(lengths)
    if starts is None or count not in (None, n_rows):
        return None
    text.allow(8 * n_rows * n_rows, f"A matrix of {n_rows:,} x {n_rows:,}")
    matrix = np.full((n_rows, n_rows), np.nan)
    for row, (line, start) in enumerate(zip(lines, starts, strict=True)):
        matrix[row, start : start + len(line.values)] = _numbers(line, row)
    # Even unnamed rows are named, since only names show that the columns are the rows.
    names = [line.name or str(row) for row, line in enumerate(lines)]
    return Frame(
        MatrixGrid(matrix, names), RowAttributes({"name": list(names)}, "name"), {"input_format": "text"}
    )


def _count(head: list[str]) -> int | None:
    first = head[0].strip() if head else ""
    return int(first) if first.isascii() and first.isdigit() and len(first) < 10 else None


def _is_staircase(lengths: list[int]) -> bool:
    steps = {after - before for before, after in pairwise(lengths)}
    return len(lengths) >= MIN_ROWS - 1 and steps in ({1}, {-1})


def _phylip_lines(text: Source) -> list[Line]:
    """A long row goes on in further lines, which are indented and have no name."""
    lines: list[Line] = []
    for number, content in enumerate(text.lines(), 1):
        words = content.split()
        if number == 1 or not words:
            continue
        if lines and content[0].isspace() and NUMBER.fullmatch(words[0]):
            lines[-1].values += words
        else:
            n_name_words = next(
                (at for at in range(1, len(words)) if NUMBER.fullmatch(words[at])), len(words)
            )
            lines.append(Line(number, " ".join(words[:n_name_words]), words[n_name_words:]))
    return lines


def _delimited_lines(text: Source, dialect: Dialect) -> list[Line]:
    rows = [(number, list(map(trim, cells))) for number, cells in dialect.rows(text.lines())]
    has_header = not _is_staircase([len(cells) for _, cells in rows])
    rows = rows[has_header:]
    has_names = has_header or not all(NUMBER.fullmatch(cells[0]) for _, cells in rows)
    lines = [Line(number, cells[0] if has_names else None, cells[has_names:]) for number, cells in rows]
    if has_names:
        return lines
    # Without names or a diagonal, the row that has no values has no line either.
    is_lower = len(lines[0].values) == 1
    diagonal = {line.values[-1 if is_lower else 0] for line in lines}
    if len(diagonal) > 1 and not any(_is_zero(cell) for cell in diagonal):
        lines.insert(0 if is_lower else len(lines), Line(0, None, []))
    return lines


def _is_zero(cell: str) -> bool:
    return not cell.strip("-0.,")


def _first_columns(lengths: list[int]) -> list[int] | None:
    """Return the column at which each row starts, if the lengths are those of a square or a triangle."""
    n_rows = len(lengths)
    rising = (list(range(n_rows)), list(range(1, n_rows + 1)))  # without the diagonal, and with it
    if lengths in rising or lengths == [n_rows] * n_rows:
        return [0] * n_rows
    return [n_rows - length for length in lengths] if lengths[::-1] in rising else None


def _numbers(line: Line, row: int) -> list[float]:
    numbers = []
    for cell in line.values:
        try:
            numbers.append(to_number(cell, "," if "," in cell else "."))
        except ValueError:
            raise invalid(
                f"Line {line.number}: {quoted(cell)} is not a number. Correct it.", row=row
            ) from None
    return numbers
