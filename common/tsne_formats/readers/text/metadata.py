"""Metadata as text. It need hold no numbers, so only the rows' lengths show what separates its values."""

import re
from itertools import islice

from tsne_formats.columns.cells import trim
from tsne_formats.columns.metadata import Metadata
from tsne_formats.readers.text.dialect import Dialect
from tsne_formats.refusals import unreadable
from tsne_formats.source import Source

# The projector quotes nothing, so in its vocabularies a quotation mark stands alone as a word.
LONE_QUOTE = re.compile(rb'(?<![^\t\n])"(?![^\t\r\n])')


def read_metadata(text: Source) -> Metadata:
    start = "".join(islice(text.lines(), 2))
    for delimiter in "\t;,":
        if delimiter in start and (table := _separated(text, delimiter)):
            return table
    if "\t" in start:
        raise unreadable("Its rows do not all have the same number of values.")
    cells = [_unquoted(trim(line)) for line in text.lines()]
    while cells and not cells[-1]:
        cells.pop()
    if not cells:
        raise unreadable("It is empty.")
    return Metadata([[cell] for cell in cells], None, ".")


def _separated(text: Source, delimiter: str) -> Metadata | None:
    dialect = Dialect(delimiter, quoting=delimiter != "\t" or not LONE_QUOTE.search(text.read()))
    rows = [list(map(trim, cells)) for _, cells in dialect.rows(text.lines())]
    lengths = set(map(len, rows))
    if len(lengths) == 1:
        return Metadata(rows, None, ".")
    # R writes no name above its row names. One name above commas is more likely a column of prose.
    if rows and set(map(len, rows[1:])) == {len(rows[0]) + 1} and (delimiter == "\t" or len(rows[0]) > 1):
        return Metadata([["", *rows[0]], *rows[1:]], True, ".")
    return None


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
