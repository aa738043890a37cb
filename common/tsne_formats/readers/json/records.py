"""JSON records: each has a vector and fields that describe it, or else a field for each feature."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from tsne_formats.columns.cells import to_cell
from tsne_formats.columns.roles import best_id_name
from tsne_formats.frame import Frame, MatrixGrid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.readers.choice import USUAL_NAMES, choose_vector
from tsne_formats.readers.json.values import decode, matrix_of
from tsne_formats.readers.rows import Row, RowGrid
from tsne_formats.refusals import invalid, quoted, too_large

Record = dict[str, msgspec.Raw]
LIST_OF_NUMBERS = re.compile(rb"\[\s*(null\s*,\s*)*[-\d]")
SAMPLE_ROWS = 20
# Records that share few fields would make a table far larger than the file.
MAX_EMPTY_CELLS_PER_VALUE = 20


def read(rows: Sequence[tuple[int, Any]], options: ReadOptions, unit: str) -> Frame:
    def record(number: int, raw: Any) -> Record:
        return dict(_flattened(decode(raw, Record, place=f"{unit} {number}")))

    sample = [field for number, raw in rows[:SAMPLE_ROWS] for field in record(number, raw).items()]
    vector_fields = list({name: None for name, value in sample if LIST_OF_NUMBERS.match(memoryview(value))})
    vector = choose_vector(vector_fields, dict(sample), options)
    if vector is None:
        return Frame(_flat_grid(rows, unit))

    vectors, fields = [], []
    for row, (number, raw) in enumerate(rows):
        values = record(number, raw)
        if vector not in values:
            raise invalid(f"{unit} {number} has no field {quoted(vector)}.", row=row, column=vector)
        vectors.append((number, values.pop(vector)))
        fields.append(
            {name: decode(value, Any) for name, value in values.items() if name not in vector_fields}
        )
    columns = {name: [to_cell(values.get(name)) for values in fields] for name in _field_names(fields)}
    return Frame(
        MatrixGrid(matrix_of(vectors, unit)),
        RowAttributes(columns, best_id_name(columns)),
        {"matrix": vector},
    )


def is_usual_vector(field: tuple[str, msgspec.Raw]) -> bool:
    """Such a field tells a lone record from an envelope of parameters."""
    name, value = field
    return name.lower() in USUAL_NAMES and bool(LIST_OF_NUMBERS.match(memoryview(value)))


def grid_of(rows: Sequence[Row], names: list[str], unit: str) -> RowGrid:
    sample = [list(map(to_cell, cells)) for _, cells in rows[:SAMPLE_ROWS]]
    return RowGrid(lambda: rows, sample, names, trim=to_cell, unit=unit)


def _flat_grid(rows: Sequence[tuple[int, Any]], unit: str) -> RowGrid:
    records = [decode(raw, dict[str, Any], place=f"{unit} {number}") for number, raw in rows]
    names = _field_names(records)
    cells = [
        (number, list(map(record.get, names))) for (number, _), record in zip(rows, records, strict=True)
    ]
    return grid_of(cells, names, unit)


def _flattened(record: Record) -> Iterator[tuple[str, msgspec.Raw]]:
    """Open objects one level down, where vector stores keep their metadata."""
    for name, value in record.items():
        if memoryview(value)[:1] == b"{":
            yield from ((f"{name}.{inner}", raw) for inner, raw in decode(value, Record).items())
        else:
            yield name, value


def _field_names(records: Sequence[dict[str, Any]]) -> list[str]:
    names = list({name: None for record in records for name in record})
    if len(names) * len(records) > MAX_EMPTY_CELLS_PER_VALUE * sum(map(len, records)) + 1_000_000:
        raise too_large(
            f"The records have {len(names):,} different fields, and few in common. Send a sparse matrix."
        )
    return names
