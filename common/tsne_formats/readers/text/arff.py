"""Weka's ARFF: a declaration of each column, and then rows of comma-separated values."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from tsne_formats.columns.cells import trim
from tsne_formats.frame import Frame
from tsne_formats.readers.rows import Row, RowGrid, check_width
from tsne_formats.refusals import no_rows, unreadable
from tsne_formats.source import Source

ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\S*)""", re.IGNORECASE)
NUMERIC_TYPES = ("numeric", "real", "integer")
SAMPLE_ROWS = 50


def read(text: Source) -> Frame:
    names, types, n_header_lines = _header(text)

    def rows() -> Iterator[Row]:
        for number, line in islice(enumerate(map(str.strip, text.lines()), 1), n_header_lines, None):
            if line.startswith("{"):
                raise unreadable("The file is sparse ARFF. Save it from Weka as libsvm, or as CSV.")
            if line and not line.startswith("%"):
                yield number, _cells(line)

    check_width(len(names))
    first_rows = [cells for _, cells in islice(rows(), SAMPLE_ROWS)]
    if not first_rows or not names:
        raise no_rows()
    sample = [list(map(trim, cells)) for cells in first_rows if len(cells) == len(names)] or [
        [""] * len(names)
    ]
    labels = {position for position, declared in enumerate(types) if not declared.startswith(NUMERIC_TYPES)}
    return Frame(RowGrid(rows, sample, names, trim=trim, unit="Line", decimal=".", declared_labels=labels))


def _header(text: Source) -> tuple[list[str], list[str], int]:
    """Return the columns' names, their types, and the number of lines before the rows."""
    names: list[str] = []
    types: list[str] = []
    for number, line in enumerate(text.lines(), 1):
        if line.strip().lower().startswith("@data"):
            return names, types, number
        if attribute := ATTRIBUTE.match(line):
            names.append(attribute[1].strip("'\""))
            types.append(attribute[2].lower())
    raise unreadable("The ARFF file has no @data line.")


def _cells(line: str) -> list[str]:
    """Either kind of quotation mark may be used, and the first in a line shows which."""
    quote = re.search("['\"]", line)
    if quote is None:
        return line.split(",")
    try:
        return next(csv.reader([line], quotechar=quote[0], escapechar="\\", skipinitialspace=True))
    except csv.Error:
        return [line]
