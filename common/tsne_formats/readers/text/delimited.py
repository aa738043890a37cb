"""CSV, TSV, space-separated text, and word vectors as word2vec and GloVe write them."""

import re
from itertools import islice

import numpy as np

from tsne_formats.columns.cells import trim
from tsne_formats.columns.roles import best_id_name
from tsne_formats.frame import Frame, MatrixGrid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.readers.choice import choose_vector
from tsne_formats.readers.json.values import matrix_of
from tsne_formats.readers.text.dialect import Dialect, find_decimal, find_dialect, given_delimiter, is_blank
from tsne_formats.readers.text.grid import TextGrid
from tsne_formats.readers.text.layout import Layout, TextRow, find_layout
from tsne_formats.readers.text.word_vectors import is_glove, promised_words
from tsne_formats.refusals import ambiguous, quoted, unreadable
from tsne_formats.source import Source

# The head is this much text, which is more than most titles take, and then this many lines.
HEAD_CHARACTERS = 4096
HEAD_EXTRA_LINES = 8
IMPLIED_DELIMITERS = {"tsv": "\t", "text": " ", "word2vec": " ", "glove": " "}
FORMAT_NAMES = {"\t": "tsv", " ": "text"}
VECTOR = re.compile(r"\[\s*-?\d[^,]*(,\s*-?\d[^,]*){2}")
DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def read(text: Source, options: ReadOptions) -> Frame:
    lines = _head(text, options.skip_rows or 0)
    delimiter = options.delimiter or IMPLIED_DELIMITERS.get(options.input_format or "")
    dialect = find_dialect(lines, delimiter and given_delimiter(delimiter))
    n_words = promised_words(lines, dialect, options.input_format)
    if n_words is not None or options.input_format == "glove":
        return _read_words(text, lines, Dialect(dialect.delimiter, quoting=False), n_words, options)

    layout = find_layout(_rows(lines, dialect, options), options)
    if options.input_format is None and is_glove(dialect, layout):
        # Unless its words are plainly quoted, a quotation mark is one of them, if only further down.
        return _words_frame(text, Dialect(" ", dialect.quoting and '"' in lines[-1]), layout, None, options)
    if delimiter is None and dialect.delimiter == ",":
        _check_not_one_column(lines[: layout.first_data_row + 5])
    grid = _grid(text, dialect, layout, options)
    return _with_vectors(_frame(grid, layout, FORMAT_NAMES.get(dialect.delimiter, "csv")), grid, options)


def _read_words(
    text: Source, lines: list[str], dialect: Dialect, n_words: int | None, options: ReadOptions
) -> Frame:
    rows = _rows(lines, dialect, options)[n_words is not None :]
    layout = find_layout(rows, ReadOptions(header=options.header or False, skip_rows=0))
    return _words_frame(text, dialect, layout, n_words, options)


def _words_frame(
    text: Source, dialect: Dialect, layout: Layout, n_words: int | None, options: ReadOptions
) -> Frame:
    grid = _grid(text, dialect, layout, options)
    grid.id_position, grid.promised_words = 0, n_words
    return _frame(grid, layout, "glove" if n_words is None else "word2vec")


def _rows(lines: list[str], dialect: Dialect, options: ReadOptions) -> list[TextRow]:
    rows = dialect.rows(lines, first_number=(options.skip_rows or 0) + 1)
    return [(number, list(map(trim, cells))) for number, cells in rows]


def _grid(text: Source, dialect: Dialect, layout: Layout, options: ReadOptions) -> TextGrid:
    decimal = options.decimal or find_decimal(layout.sample, dialect.delimiter)
    return TextGrid(
        text, dialect, layout, decimal or _later_decimal(text, dialect), options.decimal is not None
    )


def _frame(grid: TextGrid, layout: Layout, input_format: str) -> Frame:
    description = {"input_format": input_format, "delimiter": grid.dialect.delimiter, "decimal": grid.decimal}
    return Frame(grid, description={**description, **layout.description()}, warnings=layout.warnings)


def _with_vectors(frame: Frame, grid: TextGrid, options: ReadOptions) -> Frame:
    """pandas writes a column of embeddings as lists in brackets. If there is one, it holds the features."""
    names = [grid.name(position) for position in range(grid.width)]
    lists = [name for name, cell in zip(names, grid.sample[0], strict=True) if VECTOR.match(str(cell))]
    vector = choose_vector(lists, names, options)
    if vector is None:
        return frame
    line_numbers = [number for number, _ in grid.rows()]
    cells = grid.read(np.array([], dtype=np.intp), list(range(grid.width)))[1]
    matrix = matrix_of(list(zip(line_numbers, cells[names.index(vector)], strict=True)), "Line")
    columns = {name: cells[position] for position, name in enumerate(names) if name not in lists}
    attributes = RowAttributes(columns, best_id_name(columns), grid.decimal)
    return Frame(MatrixGrid(matrix), attributes, frame.description | {"matrix": vector}, frame.warnings)


def _head(text: Source, skipped: int) -> list[str]:
    """Return enough lines to get past any title and see a few rows, however long they are."""
    head = []
    n_characters = n_extra = 0
    for line in islice(text.lines(), skipped, None):
        head.append(line)
        if not is_blank(line):
            n_characters += len(line)
            n_extra += n_characters > HEAD_CHARACTERS
        if n_extra >= HEAD_EXTRA_LINES:
            break
    if any("\0" in line for line in head):
        raise unreadable("The file is in no known format, and its zero bytes do not belong in text.")
    return head


def _check_not_one_column(lines: list[str]) -> None:
    name, *rows = (line.strip() for line in lines)
    if rows and name and "," not in name and all(map(DECIMAL_COMMA.fullmatch, rows)):
        raise ambiguous(
            f"{quoted(rows[0])} could be two values, or one with a decimal comma. "
            "Set delimiter to ',' for the first, or to ';' for the second.",
            "delimiter",
        )


def _later_decimal(text: Source, dialect: Dialect) -> str:
    """The first rows hold whole numbers only, so go by the first fraction that a later one has."""
    if dialect.delimiter != ";":
        return "."
    fraction = re.search(rb"([.,])\d+ *(;|\r|\n|$)", text.read(1 << 24))
    return fraction[1].decode() if fraction else "."
