"""Find the rows in a JSON object that another program wrote, at whatever depth and in whatever layout."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

from tsne_base.errors import Notice
from tsne_formats.columns.names import is_vector_name, promises_vectors
from tsne_formats.frame import Frame
from tsne_formats.options import ReadOptions
from tsne_formats.readers.choice import choose_matrix
from tsne_formats.readers.json.records import VECTOR_FIELD, flattened, grid_of_records
from tsne_formats.readers.json.values import MAX_DEPTH, Object, decode, opens_with
from tsne_formats.refusals import invalid, quoted
from tsne_formats.vectors.spellings import is_absent

NUMBERS = re.compile(rb"\[\s*+(null\s*+,\s*+)*+[-\d]")
NESTED = re.compile(rb"\[\s*+(null\s*+,\s*+)*+[\[{]")
VECTORS = re.compile(rb"\[\s*+(null\s*+,\s*+)*+(\[\s*+)++(null\s*+,\s*+)*+[-\d]")
GROUPS_OF_RECORDS = re.compile(rb"\[\s*+\[\s*+\{")
FIELD_OF_NUMBERS = re.compile(rb'"\s*+:\s*+\[\s*+-?\d++\.')
ENTRIES_JUDGED = 20


def find_rows(document: Object, options: ReadOptions) -> Frame | None:
    if is_keyed(document):
        return _keyed_frame(document, options)
    leaves = dict(_leaves(document, ""))
    tables = [path for path, leaf in leaves.items() if _is_table(path, leaf)]
    with_vectors = [path for path in tables if _has_vectors(path, leaves[path])]
    if not with_vectors and _is_one_record(leaves):
        grid = grid_of_records(((1, cells) for cells in flattened(document)), "Line")
        return Frame(grid, description={"input_format": "jsonl"})
    left_out = [key for key, raw in document.items() if promises_vectors(key) and is_absent(raw)]
    if left_out and not with_vectors:
        raise invalid(f"{quoted(left_out[0])} is empty. Ask the store to include the vectors in its answer.")
    if not tables:
        lists = {path: decode(leaf, list[msgspec.Raw]) for path, leaf in leaves.items()}
        return _frame(_by_row(lists)) if any(map(NUMBERS.match, leaves.values())) else None

    is_named = options.matrix in tables
    path = str(options.matrix if is_named else choose_matrix(with_vectors or tables, None))
    leaf = leaves[path]
    if isinstance(leaf, dict):
        frame = _keyed_frame(leaf, options)
    else:
        others = {other: raw for other, raw in leaves.items() if other not in with_vectors and other != path}
        frame = _parallel_frame(path, leaf, others)
    if is_named:
        frame.description["matrix"] = path
    return frame


def is_keyed(entries: Object) -> bool:
    """Whether the object's keys are names of rows or columns: its values are all alike."""
    first = dict(islice(entries.items(), ENTRIES_JUDGED))
    values = [raw for raw in first.values() if not opens_with(raw, b"n")]
    if len(values) < 2 or all(map(is_vector_name, first)):
        return False
    if all(map(NUMBERS.match, values)):
        return len({bytes(raw).count(b",") for raw in values}) == 1 and not any(
            opens_with(raw, b'"') or (opens_with(raw, b"[") and not NUMBERS.match(raw))
            for raw in entries.values()
        )
    if not all(opens_with(raw, b"{") for raw in values):
        return False
    keys, next_keys = (decode(raw, Object).keys() for raw in values[:2])
    return 2 * len(keys & next_keys) > min(len(keys), len(next_keys))


def _leaves(entries: Object, prefix: str) -> Iterator[tuple[str, Any]]:
    """Yield the lists, and the objects that are keyed by name, each with its path."""
    for key, raw in entries.items():
        if opens_with(raw, b"["):
            yield prefix + key, raw
        elif opens_with(raw, b"{") and prefix.count(".") < MAX_DEPTH:
            inner = decode(raw, Object)
            if is_keyed(inner):
                yield prefix + key, inner
            else:
                yield from _leaves(inner, f"{prefix}{key}.")


def _is_table(path: str, leaf: Any) -> bool:
    if isinstance(leaf, dict) or NESTED.match(leaf):
        return True
    is_base64 = re.match(rb'\[\s*"[^"]{11}', leaf)
    return bool(is_base64) and (promises_vectors(path) or promises_vectors(path.rpartition(".")[0]))


def _has_vectors(path: str, table: Any) -> bool:
    if isinstance(table, dict):
        return any(
            NUMBERS.match(raw) or VECTOR_FIELD.search(raw) for raw in islice(table.values(), ENTRIES_JUDGED)
        )
    if VECTORS.match(table):
        return not path.endswith(("ids", "distances"))  # which a query answers with, a list for each question
    return not NESTED.match(table) or bool(VECTOR_FIELD.search(table) or FIELD_OF_NUMBERS.search(table))


def _is_one_record(leaves: dict[str, Any]) -> bool:
    lists = {path: leaf for path, leaf in leaves.items() if not isinstance(leaf, dict)}
    vectors = [path for path, raw in lists.items() if NUMBERS.match(raw) and is_vector_name(path)]
    # Beside a `y` and a `label`, an `x` is a column.
    return any(path.lower() != "x" or len(lists) == 1 for path in vectors)


def _parallel_frame(path: str, table: msgspec.Raw, others: dict[str, Any]) -> Frame:
    """Return the table's rows, with an item of each other list that is as long."""
    raws = {name: raw for name, raw in others.items() if not isinstance(raw, dict)}
    # The answer to several queries has a list of rows for each.
    is_grouped = bool(GROUPS_OF_RECORDS.match(table) or ("ids" in raws and NESTED.match(raws["ids"])))
    rows = _items(table, is_grouped)
    lists = {name: _items(raw, is_grouped) for name, raw in raws.items()}
    lists = {
        name: items for name, items in lists.items() if len(items) == len(rows) or name in ("ids", "labels")
    }
    are_records = any(opens_with(raw, b"{") for raw in rows[:ENTRIES_JUDGED])
    return _frame(_by_row({"" if are_records else path: rows} | lists))


def _items(raw: msgspec.Raw, is_grouped: bool) -> list[msgspec.Raw]:
    items = decode(raw, list[msgspec.Raw])
    if is_grouped and all(opens_with(item, b"[") for item in items):
        return [inner for item in items for inner in decode(item, list[msgspec.Raw])]
    return items


def _by_row(columns: dict[str, list[msgspec.Raw]]) -> list[Object]:
    n_rows = len(next(iter(columns.values())))
    for name, items in columns.items():
        if len(items) != n_rows:
            raise invalid(f"{quoted(name)} has {len(items):,} values, but the first list has {n_rows:,}.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _keyed_frame(entries: Object, options: ReadOptions) -> Frame:
    """Read {name: list} or {name: {name: value}}. The outer names may be the rows' or the columns'."""
    first = [raw for raw in islice(entries.values(), ENTRIES_JUDGED) if not opens_with(raw, b"n")]
    has_objects = any(opens_with(raw, b"{") for raw in first)
    if has_objects:
        inner = [decode(raw, Object | None) or {} for raw in entries.values()]
        outer_are_rows, is_sure = _are_records(list(entries), inner)
    else:
        outer_are_rows, is_sure = _are_vectors(list(entries), first)

    if outer_are_rows and has_objects:
        rows = [{"index": _raw(key)} | fields for key, fields in zip(entries, inner, strict=True)]
    elif outer_are_rows:
        rows = [{"id": _raw(key), "vector": raw} for key, raw in entries.items()]
    elif has_objects:
        by_key: dict[str, Object] = {key: {"index": _raw(key)} for column in inner for key in column}
        for name, column in zip(entries, inner, strict=True):
            for key, raw in column.items():
                by_key[key]["index_" if name == "index" else name] = raw
        rows = list(by_key.values())
    else:
        rows = _by_row({name: decode(raw, list[msgspec.Raw]) for name, raw in entries.items()})
    frame = _frame(rows)
    if has_objects:
        frame.grid.id_position = 0
    if not is_sure and not options.transpose:
        reading = "rows" if outer_are_rows else "columns"
        message = (
            f"The object's keys, such as {quoted(next(iter(entries)))}, were taken to name {reading}. "
            "If it is the other way round, set transpose."
        )
        frame.warnings.append(Notice("orientation_guessed", message))
    return frame


def _are_vectors(keys: list[str], lists: list[msgspec.Raw]) -> tuple[bool, bool]:
    """Return whether lists of numbers are rows, and whether that is sure."""
    has_more_keys = len(keys) > bytes(lists[0]).count(b",")
    has_mixed_types = len({b"." in bytes(raw) for raw in lists}) > 1
    if not has_more_keys and (has_mixed_types or {"x", "y"} <= set(keys)):
        return False, True
    return True, has_more_keys


def _are_records(keys: list[str], inner: list[Object]) -> tuple[bool, bool]:
    """Return whether objects are rows, and whether that is sure. A column's values have one type."""
    if any(len(set(map(_type_of, fields.values())) - {None}) > 1 for fields in inner[:ENTRIES_JUDGED]):
        return True, True
    types = {_type_of(raw) for fields in inner for raw in islice(fields.values(), ENTRIES_JUDGED)} - {None}
    if len(types) > 1:
        return False, True
    are_numbered, inner_are_numbered = (all(map(str.isdigit, names)) for names in (keys, inner[0]))
    if are_numbered != inner_are_numbered:
        # Numbers name rows, unless the rows have names and the few columns do not.
        n_numbered, n_named = (len(keys), len(inner[0])) if are_numbered else (len(inner[0]), len(keys))
        if n_numbered >= n_named:
            return are_numbered, True
    return len(keys) > len(inner[0]), keys == list(inner[0])


def _type_of(raw: msgspec.Raw) -> bytes | None:
    start = bytes(memoryview(raw)[:1])
    return None if start == b"n" else start if start in b'"[{' else b"0"


def _raw(key: str) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(key))


def _frame(rows: list[Object]) -> Frame:
    records = ((number, cells) for number, fields in enumerate(rows) for cells in flattened(fields))
    return Frame(grid_of_records(records, "Row"), description={"input_format": "json"})
