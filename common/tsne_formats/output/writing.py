"""Write a result as JSON, CSV, .npy or Parquet."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from tsne_base.errors import InputError
from tsne_formats.options import ResultOptions
from tsne_formats.output.result import Result
from tsne_formats.table import Cell

Column = np.ndarray | Sequence[Cell]
AXES = ("x", "y", "z")
# What a spreadsheet would run. A plain negative number is harmless, and is left as it is.
FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r\n])")


def write_result(result: Result, options: ResultOptions) -> bytes:
    if options.include and options.format == "npy":
        detail = "A .npy result holds only the coordinates. Ask for json, csv or parquet to use include."
        raise InputError(detail, field="include")
    match options.format:
        case "npy":
            return _npy(result.embedding)
        case "csv":
            return _csv(_columns(result, options.include), _dropped(result), options.escape)
        case "parquet":
            return _parquet(_columns(result, options.include), _dropped(result))
    return msgspec.json.encode(result_document(result, options.include))


def result_document(result: Result, include: tuple[str, ...] = ()) -> dict[str, Any]:
    """Return the JSON result for `msgspec.json.encode`, alone or as part of a larger document."""
    arrays = {"embedding": result.embedding, **_extras(result, include)}
    dropped = _dropped(result)
    lists = {name: None if values is None else _listed(values, dropped) for name, values in arrays.items()}
    return {**lists, "ids": result.ids, "labels": result.labels}


def _dropped(result: Result) -> np.ndarray:
    return np.flatnonzero(np.isnan(result.embedding[:, 0]))


def _extras(result: Result, include: tuple[str, ...]) -> dict[str, np.ndarray | None]:
    placement = ("novelty", "is_outlier") if result.novelty is not None else ()
    return {name: getattr(result, name) for name in (*placement, *include)}


def _listed(values: np.ndarray, dropped: np.ndarray) -> list[Any]:
    columns = (_nine_digits(values) if values.dtype == np.float32 else values).T.tolist()
    # Tuples of numbers, unlike lists, give the garbage collector nothing to go over.
    rows = list(zip(*columns, strict=True)) if values.ndim == 2 else columns
    for row in dropped:
        rows[row] = [None] * values.shape[1] if values.ndim == 2 else None
    return rows


def _nine_digits(values: np.ndarray) -> np.ndarray:
    """Widen float32 to the nine digits that identify it, where a plain cast would print seventeen."""
    wide = values.astype(np.float64)
    exponents = np.floor(np.log10(np.abs(wide), out=np.zeros_like(wide), where=np.abs(wide) > 0))
    scales = 10.0 ** (8 - exponents)
    return np.rint(wide * scales) / scales


def _npy(embedding: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, np.ascontiguousarray(embedding, dtype=np.float32), allow_pickle=False)
    return buffer.getvalue()


def _columns(result: Result, include: tuple[str, ...]) -> dict[str, Column]:
    """Lay the result out as a table. A label never takes the name of one of our own columns."""
    columns: dict[str, Column] = {} if result.ids is None else {"id": result.ids}
    columns |= _by_axis("", result.embedding)
    extras: dict[str, Column] = {}
    for name, values in _extras(result, include).items():
        if values is not None:
            extras |= _by_axis(f"{name}_", values) if values.ndim == 2 else {name: values}
    for name, cells in result.labels.items():
        while name in columns or name in extras:
            name = f"label_{name}"
        columns[name] = cells
    return columns | extras


def _by_axis(prefix: str, points: np.ndarray) -> dict[str, Column]:
    return {prefix + axis: values for axis, values in zip(AXES, points.T, strict=False)}


def _csv(columns: dict[str, Column], dropped: np.ndarray, escape: bool) -> bytes:
    def cells(column: Column) -> Sequence[Cell]:
        if isinstance(column, np.ndarray):
            # msgspec prints numbers several times faster than `repr`, which the csv module would use.
            return msgspec.json.encode(_listed(column, dropped))[1:-1].decode().replace("null", "").split(",")
        return _escaped(column) if escape else column

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(cells(list(columns)))
    writer.writerows(zip(*map(cells, columns.values()), strict=True))
    return text.getvalue().encode()


def _escaped(cells: Sequence[Cell]) -> list[Cell]:
    return [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in cells]


def _parquet(columns: dict[str, Column], dropped: np.ndarray) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet

    def array(column: Column) -> pa.Array:
        if isinstance(column, np.ndarray):
            return pa.array(column, mask=np.isin(np.arange(len(column)), dropped))
        types = set(map(type, column)) - {type(None)}
        if len(types) > 1:
            common = float if types == {int, float} else str
            column = [None if cell is None else common(cell) for cell in column]
        return pa.array(column)

    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({name: array(column) for name, column in columns.items()}), buffer)
    return buffer.getvalue()
