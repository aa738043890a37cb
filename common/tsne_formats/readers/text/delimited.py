"""CSV, TSV, space-separated text, and word vectors as word2vec and GloVe write them."""

import dataclasses
import re

from tsne_formats.columns.cells import trim
from tsne_formats.context import PRECOMPUTED, Context
from tsne_formats.frame import Frame
from tsne_formats.options import ReadOptions
from tsne_formats.readers.text.dialect import Dialect, given_delimiter
from tsne_formats.readers.text.grid import TextGrid
from tsne_formats.readers.text.head import read_head, without_wrapping
from tsne_formats.readers.text.layout import Layout, TextRow, find_layout
from tsne_formats.readers.text.sniffing import find_decimal, find_dialect, usual_length
from tsne_formats.readers.text.triangles import read_triangle
from tsne_formats.readers.text.word_vectors import is_glove, promised_words
from tsne_formats.refusals import ambiguous, quoted
from tsne_formats.source import Source

IMPLIED_DELIMITERS = {"tsv": "\t", "text": " ", "word2vec": " ", "glove": " "}
FORMAT_NAMES = {"\t": "tsv", " ": "text"}
DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def read(text: Source, options: ReadOptions, context: Context) -> Frame:
    text, n_preamble_lines = without_wrapping(text)
    if options.skip_rows is None and n_preamble_lines is not None:
        options = dataclasses.replace(options, skip_rows=n_preamble_lines, header=options.header is not False)
    lines = read_head(text, options.skip_rows or 0)
    delimiter = options.delimiter or IMPLIED_DELIMITERS.get(options.input_format or "")
    dialect = find_dialect(lines, delimiter and given_delimiter(delimiter))
    n_words = promised_words(lines, dialect, options.input_format)
    if n_words is not None or options.input_format == "glove":
        return _read_words(text, lines, Dialect(dialect.delimiter, quoting=False), n_words, options)
    may_be_distances = context.metric in (None, PRECOMPUTED) and not options.skip_rows
    if may_be_distances and (triangle := read_triangle(text, lines, dialect)):
        return triangle

    layout = find_layout(
        _rows(lines, dialect, options), options, context.schema.n_features if context.schema else 0
    )
    if options.input_format is None and is_glove(dialect, layout):
        # Unless its words are plainly quoted, a quotation mark is one of them, if only further down.
        return _words_frame(text, Dialect(" ", dialect.quoting and '"' in lines[-1]), layout, None, options)
    if delimiter is None and dialect.delimiter == ",":
        _check_not_one_column(lines[: layout.first_data_row + 5])
    return _frame(_grid(text, dialect, layout, options), layout, FORMAT_NAMES.get(dialect.delimiter, "csv"))


def _read_words(
    text: Source, lines: list[str], dialect: Dialect, n_words: int | None, options: ReadOptions
) -> Frame:
    rows = _rows(lines, dialect, options)[n_words is not None :]
    if rows:
        dialect = dataclasses.replace(dialect, vector_length=usual_length(cells for _, cells in rows) - 1)
        rows = _rows(lines, dialect, options)[n_words is not None :]
    layout = find_layout(rows, ReadOptions(header=options.header or False, skip_rows=0))
    return _words_frame(text, dialect, layout, n_words, options)


def _words_frame(
    text: Source, dialect: Dialect, layout: Layout, n_words: int | None, options: ReadOptions
) -> Frame:
    dialect = dataclasses.replace(dialect, vector_length=len(layout.sample[0]) - 1)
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
