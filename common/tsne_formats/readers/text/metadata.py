"""Metadata as text. It need hold no numbers, so only the rows' lengths show what separates its values."""

import dataclasses
import re
from contextlib import suppress
from itertools import dropwhile, takewhile

from tsne_base.errors import InputError
from tsne_formats.assembly.metadata import Metadata
from tsne_formats.columns.cells import trim
from tsne_formats.readers.text.dialect import Dialect
from tsne_formats.readers.text.profile import filled_length
from tsne_formats.refusals import unreadable
from tsne_formats.source import Source

QUOTED = re.compile(r'"([^"]|"")*+"')


def read_metadata(text: Source) -> Metadata:
    lines = list(text.lines())
    n_comments = len(list(takewhile(lambda line: line.startswith("# "), lines)))
    start = "".join(lines[n_comments : n_comments + 2])
    whole_lines = [_unquoted(trim(line)) for line in lines]
    while whole_lines and not whole_lines[-1]:
        whole_lines.pop()
    for delimiter in "\t;,":
        if delimiter in start and (table := _separated(_uncommented(lines, delimiter), delimiter)):
            is_prose = all(f"{delimiter} " in line for line in whole_lines) and len(table.rows) == len(
                whole_lines
            )
            return dataclasses.replace(table, lines=whole_lines if is_prose and delimiter != "\t" else None)
    if "\t" in start:
        raise unreadable("Its rows do not all have the same number of values.")
    if not whole_lines:
        raise unreadable("It is empty.")
    split = None
    with suppress(InputError):  # in a plain label, a quotation need not be closed
        split = next((_separated(lines, mark) for mark in "| " if mark in start), None)
    return Metadata([[cell] for cell in whole_lines], None, ".", split=split)


def _uncommented(lines: list[str], delimiter: str) -> list[str]:
    return list(dropwhile(lambda line: line.startswith("# ") and delimiter not in line, lines))


def _separated(lines: list[str], delimiter: str) -> Metadata | None:
    dialect = Dialect(delimiter, quoting=delimiter != "\t" or not _is_unquoted(lines))
    rows = [list(map(trim, cells)) for _, cells in dialect.rows(lines)]
    lengths = set(map(len, rows))
    if len(lengths) == 1:
        width = max(map(filled_length, rows))  # less the empty columns that trailing delimiters make
        rows = [cells[:width] for cells in rows]
        return Metadata(rows, None, ".")
    # R writes no name above its row names. One name above commas is more likely a column of prose.
    if rows and set(map(len, rows[1:])) == {len(rows[0]) + 1} and (delimiter in "\t " or len(rows[0]) > 1):
        return Metadata([["", *rows[0]], *rows[1:]], True, ".")
    return None


def _is_unquoted(lines: list[str]) -> bool:
    """The projector quotes nothing: each line is a row, and a quotation mark may stand anywhere."""
    if len({line.count("\t") for line in lines if line.strip()}) > 1:
        return False
    cells = (cell for line in lines if '"' in line for cell in line.rstrip("\r\n").split("\t"))
    return any(cell.startswith('"') and not QUOTED.fullmatch(cell) for cell in cells)


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
