"""The fast way through a large text table. Whatever is irregular is left to the row-by-row reader."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import MISSING, trim
from tsne_formats.frame import Columns
from tsne_formats.readers.arrow_arrays import copy_into, open_for_arrow
from tsne_formats.readers.text.dialect import Dialect
from tsne_formats.source import Source

BLOCK_BYTES = 2 << 20  # what each of pyarrow's threads takes at once; a line must fit in it
SPACE = ord(" ")


@dataclass(frozen=True)
class Body:
    """The text from `offset` on: lines of `length` values, of which those past `width` are empty."""

    text: Source
    offset: int
    dialect: Dialect
    decimal: str
    width: int
    length: int


def read_regular(body: Body, features: np.ndarray, others: list[int]) -> tuple[Matrix, Columns] | None:
    if body.length < body.width or body.decimal == body.dialect.delimiter or len(features) == 0:
        return None
    try:
        table = _parse(body, features, others)
    except pa.ArrowInvalid:
        return None
    cells = {int(name): table[name].to_pylist() for name in table.column_names[len(features) :]}
    if any(any(cells.pop(position)) for position in cells.keys() - set(others)):
        return None
    if any(map(_has_doubtful_quotes, cells.values())):
        return None
    nulls_everywhere = all(column.null_count for column in table.columns[: len(features)])
    batches = table.select(range(len(features))).to_batches()
    del table
    matrix = _drained(batches, len(features))
    # Only the text can tell a blank row, which is skipped, from one whose values are all missing.
    if nulls_everywhere and np.isnan(matrix).all(axis=1).any():
        return None
    return matrix, {position: list(map(trim, column)) for position, column in cells.items()}


def _parse(body: Body, features: np.ndarray, others: list[int]) -> pa.Table:
    """Return the features, then the other columns and the trailing empty ones as text."""
    file, length = _open(body)
    types = dict.fromkeys(map(str, features), pa.float64())
    types |= dict.fromkeys(map(str, [*others, *range(body.width, length)]), pa.string())
    with file:
        return pyarrow.csv.read_csv(
            file,
            pyarrow.csv.ReadOptions(column_names=list(map(str, range(length))), block_size=BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=body.dialect.delimiter, quote_char=body.dialect.quoting and '"'
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=list(MISSING),
                decimal_point=body.decimal,
            ),
        )


def _open(body: Body) -> tuple[pa.NativeFile, int]:
    """Return the body with exactly one delimiter between values, and the number of values in a line."""
    file = open_for_arrow(body.text)
    file.seek(body.offset)
    if body.dialect.delimiter != " ":
        return file, body.length
    start = file.read(BLOCK_BYTES)
    file.seek(body.offset)
    length = body.length + start.partition(b"\n")[0].rstrip(b"\r").endswith((b" ", b"\t"))
    if start.startswith(b" ") or b"  " in start or b"\t" in start:
        with file:
            return pa.BufferReader(_squeezed(file, body.dialect.quoting)), length
    return file, length


def _squeezed(file: pa.NativeFile, quoting: bool) -> bytearray:
    """Cut each run of blanks to one space, or to none at the start of a line."""
    squeezed = bytearray()
    last = b"\n"
    while block := file.read(BLOCK_BYTES):
        if quoting and b'"' in block:
            raise pa.ArrowInvalid("Spaces inside quotation marks must be kept.")
        codes = np.frombuffer(last + block.replace(b"\t", b" "), np.uint8)
        squeezed += codes[1:][(codes[1:] != SPACE) | (codes[:-1] > SPACE)].data
        last = block[-1:]
    return squeezed


def _drained(batches: list[pa.RecordBatch], width: int) -> np.ndarray:
    """Move the batches into a matrix a quarter at a time, so that the numbers are never held twice."""
    matrix = np.empty((sum(map(len, batches)), width))
    start, step = 0, len(batches) // 4 + 1
    while batches:
        pa.default_memory_pool().release_unused()
        end = start + sum(map(len, batches[:step]))
        copy_into(matrix[start:end], pa.Table.from_batches(batches[:step]))
        del batches[:step]
        start = end
    return matrix


def _has_doubtful_quotes(cells: list[str]) -> bool:
    """A line break may come of a stray quotation mark, and pyarrow sees no quotation after a space."""
    joined = "\0" + "\0".join(cells)
    return "\n" in joined or "\r" in joined or ("\0 " in joined and '"' in joined)
