"""Parquet and Arrow, with a column for each feature or one column of vectors."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from tsne_base.errors import InputError
from tsne_base.matrices import Matrix
from tsne_formats.assembly.metadata import Metadata
from tsne_formats.columns.cells import Kind, to_cell
from tsne_formats.columns.names import distinct_names
from tsne_formats.columns.roles import best_id_name
from tsne_formats.frame import Columns, Frame, Grid
from tsne_formats.options import ReadOptions
from tsne_formats.readers.arrow_arrays import copy_into, open_for_arrow
from tsne_formats.refusals import invalid, library_errors, no_rows, quoted
from tsne_formats.source import Source
from tsne_formats.table import Cell
from tsne_formats.vectors.column import CELLS_SURVEYED
from tsne_formats.vectors.stacking import no_vectors, other_length, stack_cells

LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
FIRST_ROWS = 100  # by which a column is judged until it is read whole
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

    def pieces(self, name: str, n_rows: int = VECTORS_AT_ONCE) -> Iterator[pa.Array]:
        if self.parquet is None:
            batches = self.table.select([name]).to_batches(n_rows)
        else:
            batches = self.parquet.iter_batches(n_rows, columns=[name])
        return (batch[name] for batch in batches)

    def cells(self, name: str) -> list[Cell]:
        column = self.columns([name])[name]
        return list(map(to_cell, _with_text_for_time(column).to_pylist()))

    def first_rows(self, names: list[str], n_rows: int) -> pa.Table | pa.RecordBatch:
        if self.parquet is None:
            return self.table.select(names).slice(0, n_rows)
        return next(self.parquet.iter_batches(n_rows, columns=names))

    def check_length(self, n_rows: int) -> None:
        if n_rows != self.n_rows:
            raise invalid(f"The file promises {self.n_rows:,} rows, but has {n_rows:,}.")


class _Pandas:
    """What pandas notes of its frame. An index that no one column holds is made up as a further column."""

    def __init__(self, file: _File) -> None:
        notes = file.schema.pandas_metadata or {}
        index = notes.get("index_columns", [])
        self.levels = [level for level in index if level in file.names]
        self.categorical = {
            column.get("field_name")
            for column in notes.get("columns", [])
            if column["pandas_type"] == "categorical"
        }
        self.index_name = self.levels[0] if self.levels else None
        self.made_index: dict[str, list[Cell]] = {}
        if len(self.levels) > 1:
            rows = zip(*map(file.cells, self.levels), strict=True)
            self._make("index", ["_".join(map(str, row)) for row in rows], file)
        elif index and isinstance(stored := index[0], dict):
            numbers = range(stored["start"], stored["stop"], stored["step"])
            # The notes outlive a filter or a join that another library makes.
            if len(numbers) == file.n_rows and (stored["name"] or numbers != range(file.n_rows)):
                self._make(str(stored["name"] or "index"), list(numbers), file)

    def _make(self, name: str, cells: list[Cell], file: _File) -> None:
        self.index_name = distinct_names([*file.names, name])[-1]
        self.made_index[self.index_name] = cells


class _ArrowGrid(Grid):
    def __init__(self, file: _File) -> None:
        self.file, self.pandas = file, _Pandas(file)
        header = [*file.names, *self.pandas.made_index]
        super().__init__(len(header), header)
        self.id_position = None if self.pandas.index_name is None else header.index(self.pandas.index_name)
        declared = {*self.pandas.levels, *self.pandas.categorical, *self.pandas.made_index}
        self.declared_labels = {position for position, name in enumerate(header) if name in declared}
        self.types = file.schema.types
        self.infer_kinds({position: [] for position in range(self.width)})

    def infer_kinds(self, columns: Columns) -> None:
        for position in columns:
            if position not in self.declared_labels:
                self.kinds[position] = _kind(self.types[position])
            elif self._holds_row_numbers(position):
                self.kinds[position] = Kind.COUNTER
            else:
                self.kinds[position] = Kind.TEXT

    def _holds_row_numbers(self, position: int) -> bool:
        """Whether the column is an index that is not worth keeping as a label if another column is the id."""
        name = self.name(position)
        if name in self.pandas.made_index:
            return True
        return bool(UNNAMED_INDEX.fullmatch(name)) and _kind(self.types[position]) is Kind.NUMBER

    @library_errors("a table")
    def first_cells(self, positions: list[int]) -> dict[int, list[Any]]:
        stored = {p: self.file.names[p] for p in positions if p < len(self.file.names)}
        cells = {p: self._cells(p)[:FIRST_ROWS] for p in positions if p not in stored}
        for position, name in stored.items():
            if _is_vector(self.types[position]):
                cells[position] = _first_vectors(self.file, name)
        if plain := [name for position, name in stored.items() if position not in cells]:
            rows = self.file.first_rows(plain, FIRST_ROWS)
            cells |= {
                p: _with_text_for_time(rows[name]).to_pylist() for p, name in stored.items() if p not in cells
            }
        return cells

    @library_errors("a table")
    def read_vectors(self, position: int, others: list[int], source: Source) -> tuple[Matrix, Columns]:
        name = self.file.names[position]
        if _is_vector(self.types[position]):
            matrix = _stacked(self.file, name)
        else:
            cells = (cell for piece in self.file.pieces(name) for cell in piece.to_pylist())
            matrix = stack_cells(cells, name, "Row {}".format, source)
            self.file.check_length(matrix.shape[0])
        return matrix, {other: self._cells(other) for other in others}

    def _cells(self, position: int) -> list[Cell]:
        if position < len(self.file.names):
            return self.file.cells(self.file.names[position])
        return self.pandas.made_index[self.name(position)]

    @library_errors("a table")
    def read(self, features: np.ndarray, others: list[int]) -> tuple[Matrix, Columns]:
        if len(features) and features[-1] >= len(self.file.names):
            raise InputError("The index cannot be a feature. Leave it out of columns.", field="columns")
        names = [self.file.names[position] for position in features]
        dtype = np.result_type(bool, *map(_dtype, {self.types[position] for position in features}))
        matrix = np.empty((self.file.n_rows, len(names)), dtype)
        step = self.width if self.file.parquet is None else COLUMNS_AT_ONCE
        for start in range(0, len(names), step):
            part = self.file.columns(names[start : start + step])
            columns = [_numeric(part[name], name) for name in part.column_names]
            matrix = _with_room_for_nan(matrix, any(column.null_count for column in columns))
            copy_into(matrix[:, start : start + step], pa.table(columns, part.column_names))
        return matrix, {position: self._cells(position) for position in others}


def read(source: Source, options: ReadOptions, input_format: str) -> Frame:
    return Frame(_ArrowGrid(_File(source, input_format)))


def read_metadata(source: Source, input_format: str) -> Metadata:
    file = _File(source, input_format)
    pandas = _Pandas(file)
    columns = {name: file.cells(name) for name in file.names} | pandas.made_index
    id_name = best_id_name(columns) or pandas.index_name
    names = [name for name in columns if name == id_name or not UNNAMED_INDEX.fullmatch(name)]
    return Metadata([names, *zip(*(columns[name] for name in names), strict=True)], True, None, id_name)


def _with_text_for_time(column: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    if not pa.types.is_temporal(column.type) or pa.types.is_interval(column.type):
        return column
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid:
        # This machine does not know the time zone. The same instants can still be told in UTC.
        in_utc = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
        return pc.binary_join_element_wise(in_utc, "Z", "")


def _first_vectors(file: _File, name: str) -> list[Any]:
    """Return the first few that are not null, however far down they are."""
    present = (
        piece.drop_null() for piece in file.pieces(name, CELLS_SURVEYED) if piece.null_count < len(piece)
    )
    return next((getattr(piece, "storage", piece).to_pylist() for piece in present), [])


def _load_arrow(source: Source) -> pa.Table:
    content = source.content
    file = pa.BufferReader(content) if isinstance(content, bytes) else pa.memory_map(str(content))
    table = (pa.ipc.open_file if source.read(6) == b"ARROW1" else pa.ipc.open_stream)(file).read_all()
    source.allow(table.get_total_buffer_size(), "Decoded, the table")
    # Arrow's reader takes offsets and lengths on trust.
    table.validate(full=True)
    return table


def _stacked(file: _File, name: str) -> np.ndarray:
    """Return a row for each vector. A null or empty vector is a row of missing values."""
    matrix = None
    n_rows = 0
    filled = np.zeros(file.n_rows, dtype=bool)
    for piece in file.pieces(name):
        vectors = getattr(piece, "storage", piece)
        lengths = enumerate(pc.list_value_length(vectors).to_pylist(), n_rows)
        rows = {row: length for row, length in lengths if length}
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
            places = list(rows) if len(rows) < len(vectors) else slice(n_rows - len(vectors), n_rows)
            matrix[places] = numbers.to_numpy().reshape(len(rows), matrix.shape[1])
            filled[places] = True
    file.check_length(n_rows)
    if matrix is None:
        raise no_vectors(name)
    if not filled.all():
        matrix = _with_room_for_nan(matrix, True)
        matrix[~filled] = np.nan
    return matrix


def _check_lengths(lengths: dict[int, int], width: int, name: str) -> None:
    for row, length in lengths.items():
        if length != width:
            raise other_length(f"Row {row}", row, length, width, name)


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
