"""JSON: a matrix, records, JSON Lines, or an envelope that holds its data beside parameters."""

import dataclasses
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np

from tsne_base.errors import InputError
from tsne_base.parameters import parameters_of
from tsne_formats.columns.cells import to_cell
from tsne_formats.frame import Frame, MatrixGrid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.readers.json import records
from tsne_formats.readers.json.values import decode, matrix_of
from tsne_formats.refusals import invalid, no_rows, quoted, unreadable
from tsne_formats.source import Source
from tsne_formats.table import Cell

Document = dict[str, msgspec.Raw]
PANDAS_SPLIT = {"columns", "index", "data"}
LIST_OF_OBJECTS = re.compile(rb"\s*\[\s*\{")
# Python writes these three words where JSON has none. Strings are matched so as to be passed over.
PYTHON_NUMBER = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|(NaN)|(-?Infinity)', re.DOTALL)
SECOND_LINE = re.compile(rb"[}\]][ \t]*[\r\n]\s*[{\[]")


class SparseParts(msgspec.Struct, forbid_unknown_fields=True):
    indptr: list[int]
    indices: list[int]
    shape: tuple[int, int]
    data: list[float | None]


def read(text: Source, options: ReadOptions) -> tuple[Frame | None, ReadOptions, dict[str, Any]]:
    """Return the data, the options as an envelope completes them, and the envelope's other parameters."""
    content = _standard(text.read())
    if options.input_format == "jsonl":
        return _rows_frame(_lines(content), options, "Line", "jsonl"), options, {}
    try:
        document = decode(content, list[msgspec.Raw] | Document)
    except InputError:
        if options.input_format is None and SECOND_LINE.search(content):
            return read(Source(content, text.allowance), dataclasses.replace(options, input_format="jsonl"))
        raise
    if isinstance(document, list):
        return _rows_frame(list(enumerate(document)), options, "Row", "json"), options, {}
    if "data" not in document and any(map(records.is_usual_vector, document.items())):
        return _rows_frame([(1, content)], options, "Line", "jsonl"), options, {}
    if document.keys() == PANDAS_SPLIT:
        return _pandas_frame(document), options, {}
    return _read_envelope(document, text, options)


def _standard(content: bytes) -> bytes:
    # One letter is found many times faster than a word, and a matrix of numbers has neither.
    if not any(word[:1] in content and word in content for word in (b"NaN", b"Infinity")):
        return content
    return PYTHON_NUMBER.sub(lambda match: match[1] or (b"null" if match[2] else b'"%s"' % match[3]), content)


def _lines(content: bytes) -> list[tuple[int, Any]]:
    return [(number, line) for number, line in enumerate(_line_views(content), 1) if bytes(line[:64]).strip()]


def _line_views(content: bytes) -> Iterator[memoryview]:
    start = 0
    for line in io.BytesIO(content):
        yield memoryview(content)[start : start + len(line)]
        start += len(line)


def _rows_frame(rows: list[tuple[int, Any]], options: ReadOptions, unit: str, input_format: str) -> Frame:
    if not rows:
        raise no_rows()
    if bytes(memoryview(rows[0][1])[:64]).lstrip().startswith(b"{"):
        frame = records.read(rows, options, unit)
    elif options.matrix is not None:
        raise InputError("matrix names a field of records, but these rows are plain lists.", field="matrix")
    else:
        frame = Frame(MatrixGrid(matrix_of(rows, unit)))
    frame.description["input_format"] = input_format
    return frame


def _pandas_frame(document: Document) -> Frame:
    names = [str(name) for name in decode(document["columns"], list[str | int | float], "columns")]
    rows = decode(document["data"], list[list[Any]], "data")
    if not rows or any(len(row) != len(names) for row in rows):
        raise invalid(f"Each row of data must have {len(names):,} values, one for each of columns.")
    attributes = RowAttributes({"index": _cells(document["index"], "index")}, "index")
    return Frame(records.grid_of(list(enumerate(rows)), names, "Row"), attributes, {"input_format": "json"})


def _read_envelope(
    document: Document, text: Source, options: ReadOptions
) -> tuple[Frame | None, ReadOptions, dict[str, Any]]:
    wrapped = [key for key, value in document.items() if LIST_OF_OBJECTS.match(memoryview(value))]
    data = document.pop(wrapped[0] if len(wrapped) == 1 and "data" not in document else "data", None)
    if data is None:
        return None, options, _decoded(document.items())
    attributes = _envelope_attributes(document.pop("ids", None), document.pop("labels", None))
    parameters = _decoded(document.items())
    options = _completed(options, parameters)
    if bytes(memoryview(data)[:1]) == b"{":
        frame = Frame(MatrixGrid(_sparse(data, text)), description={"input_format": "json"})
    else:
        frame = _rows_frame(list(enumerate(decode(data, list[msgspec.Raw], "data"))), options, "Row", "json")
    attributes = RowAttributes(
        frame.attributes.columns | attributes.columns,
        attributes.id_name or frame.attributes.id_name,
        fields=attributes.fields,
    )
    return dataclasses.replace(frame, attributes=attributes), options, parameters


def _decoded(items: Iterable[tuple[str, msgspec.Raw]]) -> dict[str, Any]:
    return {key: decode(value, Any, key) for key, value in items}


def _completed(options: ReadOptions, parameters: dict[str, Any]) -> ReadOptions:
    """Move the reading parameters out of `parameters` and into the options."""
    for name, declared in parameters_of(ReadOptions).items():
        if (given := parameters.pop(name, None)) is not None:
            value = declared.parse(given)
            if getattr(options, name) not in (declared.default, value):
                raise InputError(f"{name} is given twice, with different values.", field=name)
            if name in ("input_format", "encoding") and value not in (
                "json",
                "utf-8",
                getattr(options, name),
            ):
                raise InputError(f"{name} cannot be {quoted(value)} inside a JSON body.", field=name)
            options = dataclasses.replace(options, **{name: value})
    return options


def _envelope_attributes(ids: msgspec.Raw | None, labels: msgspec.Raw | None) -> RowAttributes:
    columns: dict[str, list[Cell]] = {}
    if labels is not None and bytes(labels) != b"null":
        named = decode(labels, Document, "labels") if bytes(labels).startswith(b"{") else {"label": labels}
        columns = {name: _cells(cells, "labels") for name, cells in named.items()}
    if ids is None or bytes(ids) == b"null":
        return RowAttributes(columns, fields=dict.fromkeys(columns, "labels"))
    id_name = "id" if "id" not in columns else "ids"
    id_cells = list(map(to_cell, decode(ids, list[str | int], "ids")))
    return RowAttributes(
        {id_name: id_cells} | columns, id_name, fields={id_name: "ids"} | dict.fromkeys(columns, "labels")
    )


def _cells(raw: msgspec.Raw, field: str) -> list[Cell]:
    return list(map(to_cell, decode(raw, list[Cell], field)))


def _sparse(raw: msgspec.Raw, text: Source) -> Any:
    from tsne_formats.readers.sparse import from_compressed

    parts = decode(raw, SparseParts, "data")
    try:
        indices, indptr = np.array(parts.indices, dtype=np.int64), np.array(parts.indptr, dtype=np.int64)
    except OverflowError:
        raise unreadable("The sparse matrix has an index that is out of range.") from None
    return from_compressed(True, np.array(parts.data, dtype=np.float64), indices, indptr, parts.shape, text)
