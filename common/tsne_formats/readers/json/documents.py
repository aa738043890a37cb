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
from tsne_formats.context import PRECOMPUTED, Context
from tsne_formats.frame import Frame, Grid, MatrixGrid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.readers.json.records import LIST_OF_OBJECTS, grid_of, grid_of_records, read_records
from tsne_formats.readers.json.search import find_rows, is_keyed
from tsne_formats.readers.json.values import Object, decode, is_nested, matrix_of, opens_with
from tsne_formats.refusals import no_rows, quoted, unreadable
from tsne_formats.source import Source
from tsne_formats.table import Cell

# Keys that stand beside `data` in what embedding services, vector stores and pandas write.
OTHERS_KEYS = frozenset({"object", "model", "usage", "code", "status", "meta", "schema", "index", "shape"})
LIST_PARAMETERS = ("init", "columns", "label_columns", "exclude_columns")
LIST_OF_LISTS = re.compile(rb"\[\s*\[")
NOT_A_NUMBER = re.compile(rb'["\[{]|true|false')
FIRST_ROWS = 5  # which show whether the rows are all numbers
# Python writes these three words where JSON has none. Strings are matched so as to be passed over.
PYTHON_NUMBER = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|(NaN)|(-?Infinity)', re.DOTALL)
SECOND_LINE = re.compile(rb"[}\]][ \t]*[\r\n]\s*[{\[]")


class TableField(msgspec.Struct):
    name: Any
    type: str = "any"
    constraints: dict[str, Any] = {}


class TableSchema(msgspec.Struct, rename="camel"):
    """Frictionless Data's Table Schema, as pandas writes it."""

    fields: list[TableField] = []
    primary_key: list[Any] | str = []


class SparseParts(msgspec.Struct, forbid_unknown_fields=True):
    indptr: list[int]
    indices: list[int]
    shape: tuple[int, int]
    data: list[float | None]


Reading = tuple[Frame | None, ReadOptions, dict[str, Any]]


def read(text: Source, options: ReadOptions, context: Context) -> Reading:
    """Return the data, the options as the body completes them, and the body's other parameters."""
    content = _standard(text.read())
    if options.input_format == "jsonl":
        return _rows_frame(_lines(content), text, "Line", "jsonl"), options, {}
    try:
        document = decode(content, list[msgspec.Raw] | Object)
    except InputError:
        if options.input_format is None and SECOND_LINE.search(content):
            return _rows_frame(_lines(content), text, "Line", "jsonl"), options, {}
        raise
    if isinstance(document, list):
        return _list_frame(document, text, context.metric), options, {}
    if "data_from" in document and "data" not in document:
        return None, options, _decoded(document.items())
    names_a_map = "align_to" in context.parameter_names and opens_with(document.get("align_to", b""), b'"')
    if names_a_map and context.inherited_format is None:
        # That map says how to read the data, and only the caller can look it up.
        return None, options, _decoded([("align_to", document["align_to"])])
    if _is_envelope(document):
        return _read_envelope(document, text, options, context)

    names = {*context.parameter_names, *parameters_of(ReadOptions)}
    is_split = _is_pandas_split(document)
    given = [key for key, raw in document.items() if key in names and not is_nested(raw)]
    if not is_keyed(document):
        given += [key for key in document if key in LIST_PARAMETERS and key not in given and not is_split]
    parameters = _decoded((key, document[key]) for key in given)
    rest = {key: raw for key, raw in document.items() if key not in parameters}
    completed = _completed(options, parameters, context)
    if is_split:
        return _pandas_split(rest), completed, parameters
    if "schema" in rest and LIST_OF_OBJECTS.match(rest.get("data", b"")):
        return _pandas_table(rest), completed, parameters
    if (frame := find_rows(rest, completed)) is not None:
        return frame, completed, parameters
    if "data" in document:
        raise no_rows()
    return None, options, _decoded(document.items())


def _is_envelope(document: Object) -> bool:
    """Whether the object is the API's own, in which any key that is no parameter is a mistake."""
    if "data" not in document or not OTHERS_KEYS.isdisjoint(document) or _is_pandas_split(document):
        return False
    if opens_with(document["data"], b"n"):
        return False  # Chroma lists all that it could have answered with, and gives null for the rest
    if opens_with(document["data"], b"{"):
        return not {"indptr", "indices"}.isdisjoint(decode(document["data"], Object))
    return not is_keyed(document)  # a vocabulary may have the word "data"


def _is_pandas_split(document: Object) -> bool:
    """An envelope may have `columns` too, but there they are positions, and seldom all of them."""
    if "columns" not in document or not LIST_OF_LISTS.match(document.get("data", b"")):
        return False
    names = decode(document["columns"], Any, "columns")
    if not isinstance(names, list):
        return False
    if "index" in document:
        return True
    width = len(decode(decode(document["data"], list[msgspec.Raw])[0], list[msgspec.Raw]))
    return len(names) == width and set(map(str, names)) != set(map(str, range(width)))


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


def _list_frame(items: list[msgspec.Raw], text: Source, metric: object) -> Frame:
    if metric == PRECOMPUTED and items and not is_nested(items[0]):
        items = [msgspec.Raw(msgspec.json.encode(items))]  # distances in condensed form
    elif items and LIST_OF_OBJECTS.match(items[0]):  # the answer to several queries
        items = [record for item in items for record in decode(item, list[msgspec.Raw])]
    return _rows_frame(list(enumerate(items)), text, "Row", "json")


def _rows_frame(rows: list[tuple[int, Any]], text: Source, unit: str, input_format: str) -> Frame:
    if not rows:
        raise no_rows()
    grid: Grid
    if bytes(memoryview(rows[0][1])[:64]).lstrip().startswith(b"{"):
        grid = grid_of_records(read_records(rows, unit), unit)
    elif sum(bool(NOT_A_NUMBER.search(raw, 1)) for _, raw in rows[:FIRST_ROWS]) > len(rows[:FIRST_ROWS]) / 2:
        grid = grid_of([(number, _row(raw, f"{unit} {number}")) for number, raw in rows], None, unit)
    else:
        grid = MatrixGrid(matrix_of(rows, unit, text))
    return Frame(grid, description={"input_format": input_format})


def _row(raw: Any, place: str) -> list[Any]:
    """Return the cells of a row that is not all numbers. One that is a list stays undecoded."""
    if opens_with(raw, b'"'):
        return [decode(raw, Any)]
    cells = decode(raw, list[msgspec.Raw], place=place)
    return [cell if is_nested(cell) else decode(cell, Any) for cell in cells]


def _pandas_split(document: Object) -> Frame:
    names = list(map(_joined, decode(document["columns"], list[Any], "columns")))
    rows = [(n, _row(raw, f"Row {n}")) for n, raw in enumerate(decode(document["data"], list[msgspec.Raw]))]
    if "index" not in document:
        return Frame(grid_of(rows, names, "Row"), description={"input_format": "json"})
    index = decode(document["index"], list[Any], "index")
    ids = [_joined(name) if isinstance(name, list) else to_cell(name) for name in index]
    return Frame(
        grid_of(rows, names, "Row"), RowAttributes({"index": ids}, "index"), {"input_format": "json"}
    )


def _joined(name: Any) -> str:
    """A name in an index of several levels is a list."""
    return "_".join(map(str, name)) if isinstance(name, list) else str(name)


def _pandas_table(document: Object) -> Frame:
    schema = decode(document["schema"], TableSchema, "schema")
    primary_key = schema.primary_key
    keys = [primary_key] if isinstance(primary_key, str) else list(map(str, primary_key))
    labels = [
        str(field.name) for field in schema.fields if field.type == "string" or "enum" in field.constraints
    ]
    rows = list(enumerate(decode(document["data"], list[msgspec.Raw])))
    grid = grid_of_records(read_records(rows, "Row"), "Row", [*keys, *labels])
    if len(keys) == 1 and keys[0] in (grid.header or ()):
        grid.id_position = list(grid.header or ()).index(keys[0])
    return Frame(grid, description={"input_format": "json"})


def _read_envelope(document: Object, text: Source, options: ReadOptions, context: Context) -> Reading:
    data = document.pop("data")
    attributes = _envelope_attributes(document.pop("ids", None), document.pop("labels", None))
    parameters = _decoded(document.items())
    options = _completed(options, parameters, context)
    if opens_with(data, b"{"):
        frame = Frame(MatrixGrid(_sparse(data, text)), description={"input_format": "json"})
    else:
        metric = parameters.get("metric", context.metric)
        frame = _list_frame(decode(data, list[msgspec.Raw], "data"), text, metric)
    return dataclasses.replace(frame, attributes=attributes), options, parameters


def _decoded(items: Iterable[tuple[str, msgspec.Raw]]) -> dict[str, Any]:
    return {key: decode(value, Any, key) for key, value in items}


def _completed(options: ReadOptions, parameters: dict[str, Any], context: Context) -> ReadOptions:
    """Move the reading parameters out of `parameters` and into the options."""
    for name, declared in parameters_of(ReadOptions).items():
        if (given := parameters.pop(name, None)) is not None:
            value = declared.parse(given)
            if getattr(options, name) not in (declared.default, value) and name not in context.inherited:
                raise InputError(f"{name} is given twice, with different values.", field=name)
            is_settled = name in ("input_format", "encoding")  # or the body could not have been read
            if is_settled and value not in ("json", "utf-8", getattr(options, name)):
                raise InputError(f"{name} cannot be {quoted(value)} inside a JSON body.", field=name)
            options = dataclasses.replace(options, **{name: value})
    return options


def _envelope_attributes(ids: msgspec.Raw | None, labels: msgspec.Raw | None) -> RowAttributes:
    columns: dict[str, list[Cell]] = {}
    if labels is not None and bytes(labels) != b"null":
        named = decode(labels, Object, "labels") if opens_with(labels, b"{") else {"label": labels}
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
    from tsne_formats.readers.arrays.sparse import from_compressed

    parts = decode(raw, SparseParts, "data")
    try:
        indices, indptr = np.array(parts.indices, dtype=np.int64), np.array(parts.indptr, dtype=np.int64)
    except OverflowError:
        raise unreadable("The sparse matrix has an index that is out of range.") from None
    return from_compressed(True, np.array(parts.data, dtype=np.float64), indices, indptr, parts.shape, text)
