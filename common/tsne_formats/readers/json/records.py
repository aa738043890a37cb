"""JSON records as a table: a column for each field, at any depth, named by its path."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import msgspec

from tsne_formats.columns.cells import to_cell
from tsne_formats.columns.names import is_vector_name
from tsne_formats.readers.json.values import MAX_DEPTH, Object, decode, is_nested, opens_with
from tsne_formats.readers.rows import Row, RowGrid, check_width
from tsne_formats.refusals import no_rows, too_large
from tsne_formats.vectors.spellings import is_numbered

Record = tuple[int, dict[str, Any]]  # its number in the file, and its cells; a list is left undecoded
LIST_OF_OBJECTS = re.compile(rb"\[\s*\{")
# A field whose name promises a vector, and whose value is a list, an object or base64.
VECTOR_FIELD = re.compile(rb'(?i)"[^"]{0,40}(embed|vec|values)[^"]{0,40}"\s*:\s*[\[{"]')
HAS_LIST = re.compile(rb":\s*\[")
VECTOR_PARTS = {"type", "size", "indices", "values"}
SAMPLE_ROWS = 20
# Records that share few fields would make a table far larger than the file.
MAX_EMPTY_CELLS_PER_VALUE = 20


def read_records(rows: Sequence[tuple[int, Any]], unit: str) -> Iterator[Record]:
    sample = [decode(raw, dict[str, Any], place=f"{unit} {number}") for number, raw in rows[:SAMPLE_ROWS]]
    has_numbers = any(type(value) in (int, float) for record in sample for value in record.values())
    has_vectors = any(HAS_LIST.search(raw) or VECTOR_FIELD.search(raw) for _, raw in rows[:SAMPLE_ROWS])
    keys = {key for record in sample for key in record}
    is_vocabulary = (
        has_vectors and len(keys) == len(sample) > 2 and all(len(record) == 1 for record in sample)
    )
    for number, raw in rows:
        place = f"{unit} {number}"
        if is_vocabulary:
            yield from (
                (number, {"id": word, "vector": vector})
                for word, vector in decode(raw, Object, place=place).items()
            )
        elif has_numbers and not has_vectors:
            # The fields are the features, and are many. Objects beside them only describe the row.
            yield number, decode(raw, dict[str, Any], place=place)
        else:
            yield from ((number, cells) for cells in flattened(decode(raw, Object, place=place)))


def flattened(fields: Object, depth: int = 0) -> Iterator[dict[str, Any]]:
    """Yield the record's cells. If it holds records with vectors, as a batch's answer does, each is a row."""
    cells: dict[str, Any] = {}
    for name, raw in fields.items():
        _add(cells, name, raw, depth)
    lists = {name: raw for name, raw in cells.items() if isinstance(raw, msgspec.Raw)}
    nested = [name for name, raw in lists.items() if LIST_OF_OBJECTS.match(raw) and VECTOR_FIELD.search(raw)]
    if not nested or depth >= MAX_DEPTH or any(is_vector_name(name) for name in lists.keys() - set(nested)):
        yield cells
        return
    for inner in decode(cells.pop(nested[0]), list[msgspec.Raw]):
        yield from (cells | inner_cells for inner_cells in flattened({nested[0]: inner}, depth + 1))


def _add(cells: dict[str, Any], name: str, raw: msgspec.Raw, depth: int) -> None:
    """A record with no name of its own gives its fields their bare names."""
    if opens_with(raw, b"{") and depth < MAX_DEPTH:
        inner = decode(raw, Object)
        has_parts = "values" in inner and len(inner) > 1 and inner.keys() <= VECTOR_PARTS
        is_one_vector = name and (has_parts or (is_vector_name(name) and is_numbered(inner)))
        if not is_one_vector:
            for key, value in inner.items():
                _add(cells, f"{name}.{key}" if name else key, value, depth + 1)
            return
    if name:
        cells[name] = raw if is_nested(raw) else decode(raw, Any)


def grid_of_records(records: Iterable[Record], unit: str, labels: Collection[str] = ()) -> RowGrid:
    records = list(records)
    names = list({name: None for _, cells in records for name in cells})
    # Where one record has an object, another may have null in its place. That is no column.
    paths = {name[: dot.start()] for name in names for dot in re.finditer(r"\.", name)}
    names = [n for n in names if n not in paths or any(cells.get(n) is not None for _, cells in records)]
    n_values = sum(len(cells) for _, cells in records)
    if len(names) * len(records) > MAX_EMPTY_CELLS_PER_VALUE * n_values + 1_000_000:
        raise too_large(
            f"The records have {len(names):,} different fields, and few in common. Send a sparse matrix."
        )
    rows = [(number, list(map(cells.get, names))) for number, cells in records]
    return grid_of(rows, names, unit, [position for position, name in enumerate(names) if name in labels])


def grid_of(rows: Sequence[Row], names: list[str] | None, unit: str, labels: Collection[int] = ()) -> RowGrid:
    if not rows:
        raise no_rows()
    width = len(rows[0][1] if names is None else names)
    check_width(width)
    sample = [list(map(to_cell, cells)) for _, cells in rows[:SAMPLE_ROWS] if len(cells) == width]
    return RowGrid(
        lambda: rows, sample or [[None] * width], names, trim=to_cell, unit=unit, declared_labels=labels
    )
