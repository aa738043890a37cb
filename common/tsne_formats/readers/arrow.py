"""Parquet and Arrow, with a column for each feature or one column of vectors."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import Kind, to_cell
from tsne_formats.columns.metadata import Metadata
from tsne_formats.columns.roles import best_id_name
from tsne_formats.frame import Columns, Frame, Grid, MatrixGrid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.readers.arrow_arrays import copy_into, open_for_arrow
from tsne_formats.readers.choice import choose_vector
from tsne_formats.refusals import invalid, library_errors, no_rows, quoted
from tsne_formats.source import Source
from tsne_formats.table import Cell

LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
# Decoding a part at a time keeps the matrix the only whole copy of the numbers.
COLUMNS_AT_ONCE = 128
VECTORS_AT_ONCE = 512


class _File:
    """Either format, behind the few calls that both can answer without decoding everything."""

    def __init__(self, source: Source, input_format: str | None) -> None:
        self.source = source
        self.parquet: pyarrow.parquet.ParquetFile | None = None
        if input_format == "parquet":
            self.parquet = pyarrow.parquet.ParquetFile(open_for_arrow(source))
            self.schema, self.n_rows = self.parquet.schema_arrow, self.parquet.metadata.num_rows
        else:
            self.table = _load_arrow(source)
            self.schema, self.n_rows = self.table.schema, len(self.table)
        self.names: list[str] = self.schema.names
        source.allow(4 * self.n_rows * len(self.names), f"A table of {self.n_rows:,} x {len(self.names):,}")
        if self.n_rows <= 0 or not self.names:
            raise no_rows()
        if len(set(self.names)) < len(self.names):
            raise invalid("Several of the file's columns have the same name. Give each its own.")

    def columns(self, names: list[str]) -> pa.Table:
        table = (self.table if self.parquet is None else self.parquet.read(names)).select(names)
        self.check_length(len(table))
        return table

    def pieces(self, name: str) -> Iterator[pa.Array]:
        if self.parquet is None:
            batches = self.table.select([name]).to_batches(VECTORS_AT_ONCE)
        else:
            batches = self.parquet.iter_batches(VECTORS_AT_ONCE, columns=[name])
        return (batch[name] for batch in batches)

    def cells(self, name: str) -> list[Cell]:
        column = self.columns([name])[name]
        if pa.types.is_temporal(column.type) and not pa.types.is_interval(column.type):
            column = column.cast(pa.string())
        return list(map(to_cell, column.to_pylist()))

    def pandas_index(self) -> str | None:
        index_columns = (self.schema.pandas_metadata or {}).get("index_columns", [])
        return next((name for name in index_columns if name in self.names), None)

    def check_length(self, n_rows: int) -> None:
        if n_rows != self.n_rows:
            raise invalid(f"The file promises {self.n_rows:,} rows, but has {n_rows:,}.")


class _ArrowGrid(Grid):
    def __init__(self, file: _File) -> None:
        super().__init__(len(file.names), file.names)
        self.file = file
        self.kinds = dict(enumerate(map(_kind, file.schema.types)))
        index = file.pandas_index()
        self.id_position = None if index is None else file.names.index(index)

    @library_errors("a table")
    def read(self, features: np.ndarray, others: list[int]) -> tuple[Matrix, Columns]:
        names = [self.file.names[position] for position in features]
        types = self.file.schema.types
        dtype = np.result_type(bool, *map(_dtype, {types[position] for position in features}))
        matrix = np.empty((self.file.n_rows, len(names)), dtype)
        step = self.width if self.file.parquet is None else COLUMNS_AT_ONCE
        for start in range(0, len(names), step):
            part = self.file.columns(names[start : start + step])
            columns = [_numeric(part[name], name) for name in part.column_names]
            matrix = _with_room_for_nan(matrix, any(column.null_count for column in columns))
            copy_into(matrix[:, start : start + step], pa.table(columns, part.column_names))
        return matrix, {position: self.file.cells(self.file.names[position]) for position in others}


def read(source: Source, options: ReadOptions) -> Frame:
    file = _File(source, options.input_format)
    vectors = [field.name for field in file.schema if _is_vector(field.type)]
    vector = choose_vector(vectors, file.names, options)
    if vector is None:
        return Frame(_ArrowGrid(file))
    columns = {name: file.cells(name) for name in file.names if name not in vectors}
    attributes = RowAttributes(columns, best_id_name(columns) or file.pandas_index())
    return Frame(MatrixGrid(_stacked(file, vector)), attributes, {"matrix": vector})


def read_metadata(source: Source, input_format: str) -> Metadata:
    file = _File(source, input_format)
    return Metadata([file.names, *zip(*map(file.cells, file.names), strict=True)], True, None)


def _load_arrow(source: Source) -> pa.Table:
    content = source.content
    file = pa.BufferReader(content) if isinstance(content, bytes) else pa.memory_map(str(content))
    table = (pa.ipc.open_file if source.read(6) == b"ARROW1" else pa.ipc.open_stream)(file).read_all()
    source.allow(table.get_total_buffer_size(), "Decoded, the table")
    # Arrow's reader takes offsets and lengths on trust.
    table.validate(full=True)
    return table


def _stacked(file: _File, name: str) -> np.ndarray:
    """Return a row for each vector. A null vector is a row of missing values."""
    matrix = None
    n_rows = 0
    filled = np.zeros(file.n_rows, dtype=bool)
    for piece in file.pieces(name):
        vectors = getattr(piece, "storage", piece)
        lengths = enumerate(pc.list_value_length(vectors).to_pylist(), n_rows)
        rows = {row: length for row, length in lengths if length is not None}
        n_rows += len(vectors)
        values = _numeric(vectors.flatten(), name)
        if matrix is None and rows:
            shape, dtype = (file.n_rows, next(iter(rows.values()))), _dtype(values.type)
            file.source.allow(shape[0] * shape[1] * dtype.itemsize, f"A matrix of shape {shape}")
            matrix = np.empty(shape, dtype)
        if matrix is not None:
            _check_lengths(rows, matrix.shape[1], name)
            matrix = _with_room_for_nan(matrix, values.null_count > 0)
            numbers = pa.record_batch([values], [name]).to_tensor(values.null_count > 0, row_major=False)
            places = list(rows) if vectors.null_count else slice(n_rows - len(vectors), n_rows)
            matrix[places] = numbers.to_numpy().reshape(len(rows), matrix.shape[1])
            filled[places] = True
    file.check_length(n_rows)
    if matrix is None:
        raise no_rows()
    if not filled.all():
        matrix = _with_room_for_nan(matrix, True)
        matrix[~filled] = np.nan
    return matrix


def _check_lengths(lengths: dict[int, int], width: int, name: str) -> None:
    for row, length in lengths.items():
        if length != width:
            detail = f"Row {row} has {length:,} values in {quoted(name)}, but the first has {width:,}."
            raise invalid(detail, row=row, column=name)


def _with_room_for_nan(matrix: np.ndarray, has_nulls: bool) -> np.ndarray:
    return matrix.astype(np.float64) if has_nulls and matrix.dtype.kind != "f" else matrix


def _kind(column_type: pa.DataType) -> Kind:
    if any(is_a(column_type) for is_a in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)):
        return Kind.NUMBER
    return Kind.FLAG if pa.types.is_boolean(column_type) else Kind.TEXT


def _is_vector(column_type: pa.DataType) -> bool:
    stored = getattr(column_type, "storage_type", column_type)
    return isinstance(stored, LISTS) and _kind(stored.value_type) is not Kind.TEXT


def _feature_type(column_type: pa.DataType) -> pa.DataType:
    if pa.types.is_integer(column_type) or pa.types.is_float32(column_type):
        return column_type
    return {pa.bool_(): pa.uint8(), pa.float16(): pa.float32()}.get(column_type, pa.float64())


def _dtype(column_type: pa.DataType) -> np.dtype:
    return np.dtype(_feature_type(column_type).to_pandas_dtype())


def _numeric(column: pa.ChunkedArray | pa.Array, name: str) -> pa.ChunkedArray | pa.Array:
    wanted = _feature_type(column.type)
    try:
        return column if column.type == wanted else column.cast(wanted)
    except pa.ArrowException as error:
        raise invalid(
            f"Column {quoted(name)} cannot be a feature: {str(error)[:200]}.", column=name
        ) from None
