"""A refit's file is read as the earlier map's was, wherever the caller does not say otherwise."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any

from tsne_formats.columns.roles import NO_ID, POSITION
from tsne_formats.context import Context
from tsne_formats.options import ReadOptions

COLUMN_LISTS = ("label_columns", "columns", "exclude_columns")
OF_ANY_FORMAT = ("missing", "id_column", *COLUMN_LISTS)
OF_THE_SAME_FORMAT = ("transpose", "matrix")
# Which of these a file is, is known only once it has been read.
SAME_READER = {"tsv": "csv", "text": "csv", "word2vec": "csv", "glove": "csv", "jsonl": "json"}


def inheritable(description: Mapping[str, Any], sent: Collection[str]) -> dict[str, Any]:
    """Return those of an earlier table's reading parameters that pass to a request with these names."""
    names = {*OF_ANY_FORMAT, *OF_THE_SAME_FORMAT} - set(sent)
    return {name: value for name, value in description["given"].items() if name in names}


def with_inherited(options: ReadOptions, context: Context, input_format: str) -> ReadOptions:
    readers = {SAME_READER.get(name or "", name) for name in (input_format, context.inherited_format)}
    values: dict[str, Any] = {
        name: tuple(value) if name in COLUMN_LISTS else value
        for name, value in context.inherited.items()
        if name in OF_ANY_FORMAT or len(readers) == 1
    }
    return dataclasses.replace(options, **values)


def without_stale_columns(options: ReadOptions, context: Context, names: Collection[str]) -> ReadOptions:
    """An inherited role lapses if this file lacks the column, or if the caller gives it another."""
    roles = {name: getattr(options, name) or () for name in COLUMN_LISTS}
    roles["id_column"] = () if options.id_column is None else (options.id_column,)
    given = options.given()
    inherited = [name for name in roles if name in given and given[name] == context.inherited.get(name)]
    reassigned = {column for name, columns in roles.items() if name not in inherited for column in columns}

    def holds(column: str) -> bool:
        exists = column in names or column == NO_ID or bool(POSITION.fullmatch(column))
        return exists and column not in reassigned

    changes: dict[str, Any] = {}
    for name in inherited:
        kept = tuple(filter(holds, roles[name]))
        if kept != roles[name]:
            changes[name] = kept if kept and name != "id_column" else None
    return dataclasses.replace(options, **changes)
