"""LIBSVM and SVMlight: on each line a label, and then index:value for each value that is not zero."""

import re
from array import array

import numpy as np

from tsne_base.errors import InputError
from tsne_formats.columns.schema import Schema
from tsne_formats.frame import Frame, MatrixGrid, RowAttributes
from tsne_formats.readers.arrays.sparse import from_compressed
from tsne_formats.refusals import invalid, no_rows, quoted
from tsne_formats.source import Source
from tsne_formats.table import Cell

LINE = re.compile(r"([^\s:]++(?!:))?(?:\s*+qid:(\d++))?((?:\s*+\d++:[^\s:]++)*+)")


def read(text: Source, schema: Schema | None) -> Frame:
    """The file does not say how wide it is, so new rows for a map take their width from its schema."""
    labels: list[Cell] = []
    queries: list[Cell] = []
    values, indices, indptr = array("d"), array("q"), [0]
    for number, line in enumerate(text.lines(), 1):
        if not (content := line.partition("#")[0].strip()):
            continue
        if (match := LINE.fullmatch(content)) is None:
            raise _malformed(number, content, len(labels))
        pairs = match[3].replace(":", " ").split()
        try:
            indices.extend(map(int, pairs[::2]))
            values.extend(map(float, pairs[1::2]))
        except (ValueError, OverflowError):
            raise _malformed(number, content, len(labels)) from None
        indptr.append(len(values))
        labels.append((match[1] or "").removeprefix("+"))
        queries.append(match[2])
    if not values:
        raise no_rows()
    columns = np.array(indices)
    # The format counts from 1, but scikit-learn writes it from 0.
    first_index = min(1, int(columns.min()))
    if schema is not None and schema.first_index is not None:
        first_index = schema.first_index
    columns -= first_index
    shape = (len(labels), max(int(columns.max()) + 1, schema.n_features if schema else 0))
    matrix = from_compressed(True, np.array(values), columns, np.array(indptr), shape, text)
    attributes = {"label": labels} | ({"qid": queries} if any(queries) else {})
    return Frame(MatrixGrid(matrix), RowAttributes(attributes, decimal="."), {"first_index": first_index})


def _malformed(number: int, content: str, row: int) -> InputError:
    detail = (
        f"Line {number} should be a label and then pairs like 3:0.5, but is {quoted(content)}. Correct it."
    )
    return invalid(detail, row=row)
