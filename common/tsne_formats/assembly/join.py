"""Put the metadata's rows beside the data's: by a column that both have, or else by position."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tsne_base.errors import InputError
from tsne_formats.assembly.draft import Draft
from tsne_formats.assembly.metadata import Metadata
from tsne_formats.columns.cells import counts_rows, to_ids
from tsne_formats.columns.names import ROW_NAMES, id_rank, loosely, positional_name
from tsne_formats.frame import RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import quoted
from tsne_formats.table import Cell


@dataclass(frozen=True, eq=False)
class Key:
    """A column of either file, by which rows might be matched."""

    name: str | None
    cells: Sequence[Cell]
    is_id: bool = False
    feature: int | None = None  # its place in the matrix, if it was read as a measurement

    @cached_property
    def values(self) -> list[str]:
        """As text, so that 7, 7.0 and "7" agree across formats."""
        texts = map(str, to_ids(self.cells))
        return [text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text for text in texts]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {value: row for row, value in enumerate(self.values)}

    @cached_property
    def is_distinct(self) -> bool:
        return len(set(self.cells)) == len(self.cells)

    @cached_property
    def is_mostly_distinct(self) -> bool:
        return 2 * len(set(self.cells)) > len(self.cells)

    @cached_property
    def is_numeric(self) -> bool:
        return all(map(str.isdigit, self.values))

    @cached_property
    def is_index(self) -> bool:
        return self.name is not None and bool(ROW_NAMES.fullmatch(self.name)) and self.is_numeric

    @cached_property
    def is_row_numbers(self) -> bool:
        """Whether a program numbered the rows as it saved them, which says nothing of which row is which."""
        return self.is_index and counts_rows(self.values)

    @cached_property
    def is_permutation(self) -> bool:
        """Any two columns of ranks or row numbers have the same values, so sharing them proves little."""
        return self.is_numeric and counts_rows(sorted(self.values, key=lambda value: (len(value), value)))


def join(draft: Draft, metadata: Metadata, options: ReadOptions) -> dict[str, Any]:
    """Attach the metadata to the draft, and return how the rows were matched."""
    n_rows = draft.matrix.shape[0]
    ours = _data_keys(draft)
    known = {value for key in ours if key.is_distinct and not key.is_numeric for value in key.values}
    has_header = metadata.starts_with_header(
        n_rows, {key.name for key in ours if key.name}, known, draft.warnings
    )
    attributes = metadata.attributes(has_header)
    theirs = [
        Key(name, cells, is_id=name in (attributes.id_name, options.id_column) or id_rank(name) is not None)
        for name, cells in attributes.columns.items()
        if name not in (options.exclude_columns or ())
    ]
    pairs = [(our, their) for our in ours for their in theirs if _may_match(our, their, theirs[0])]
    pair = _best_match(pairs)
    if pair is None or pair[0].is_row_numbers:
        pair = next(_shared_features(draft, theirs, options), pair)
    if pair is None or pair[0].is_row_numbers or not pair[0].is_mostly_distinct:
        for our, their in pairs:
            if (our, their) != pair and _should_match(our, their):
                raise _other_ids(our, their)
    if pair is not None:
        _attach_by_key(draft, attributes, *pair, options)
        return {"by": "column", "data_column": pair[0].name, "metadata_column": pair[1].name}

    if (n_described := len(metadata.rows) - has_header) != n_rows:
        raise _other_length(n_described, has_header, draft)
    if metadata.lines and not has_header:
        attributes = RowAttributes({"label": list(metadata.lines)}, decimal=metadata.decimal)
    draft.attach(attributes, options)
    return {"by": "position", "data_column": None, "metadata_column": None}


def _data_keys(draft: Draft) -> list[Key]:
    ids = [] if draft.ids is None else [Key(draft.id_column, draft.ids, is_id=True)]
    return ids + [Key(name, cells, id_rank(name) is not None) for name, cells in draft.labels.items()]


def _may_match(ours: Key, theirs: Key, their_first: Key) -> bool:
    is_vouched_for = ours.name == theirs.name or (ours.is_id and (theirs.is_id or theirs is their_first))
    if not (ours.is_distinct and theirs.is_distinct):
        return ours.name == theirs.name or (ours.is_id and theirs.is_id and theirs.is_distinct)
    return is_vouched_for or not (ours.is_permutation or theirs.is_permutation)


def _best_match(pairs: list[tuple[Key, Key]]) -> tuple[Key, Key] | None:
    def matches(ours: Key, theirs: Key) -> bool:
        if not theirs.is_distinct:
            return ours.values == theirs.values and ours.is_mostly_distinct
        if ours.is_row_numbers and len(ours.values) != len(theirs.values):
            return False
        return ours.rows.keys() <= theirs.rows.keys()

    def weakness(pair: tuple[Key, Key]) -> tuple[bool, ...]:
        ours = pair[0]
        return ours.is_row_numbers, not ours.is_distinct, ours.is_permutation, not ours.is_id

    return min((pair for pair in pairs if matches(*pair)), key=weakness, default=None)


def _shared_features(draft: Draft, theirs: list[Key], options: ReadOptions) -> Iterator[tuple[Key, Key]]:
    """Yield columns of whole numbers that passed for measurements, but which the metadata has as its key."""
    matrix, names = draft.matrix, draft.feature_names
    if not isinstance(matrix, np.ndarray) or min(matrix.shape) < 2 or options.columns is not None:
        return
    for their in theirs:
        if not (their.is_distinct and their.is_numeric) or their.is_row_numbers:
            continue
        numbers = np.array(their.values, dtype=np.float64)
        for position in np.flatnonzero(np.isin(matrix[:2], numbers).all(axis=0)).tolist():
            our = Key(names[position] if names else positional_name(position), matrix[:, position].tolist())
            is_shared = our.is_distinct and our.rows.keys() <= their.rows.keys()
            # In the same order, and among the other features, it is a measurement that both files report.
            is_repeated = our.values == their.values and position > 0
            is_by_chance = (our.is_permutation or their.is_permutation) and our.name != their.name
            if is_shared and not is_repeated and not is_by_chance:
                yield dataclasses.replace(our, feature=position), their


def _should_match(ours: Key, theirs: Key) -> bool:
    """Whether both columns name the rows, so that position would be no guide if they differed."""
    if ours.is_row_numbers or not (ours.is_mostly_distinct and theirs.is_mostly_distinct):
        return False
    # What is left of a filtered frame's row numbers can be compared only with other row numbers.
    if ours.is_index != theirs.is_index and (theirs.is_row_numbers or ours.is_numeric != theirs.is_numeric):
        return False
    has_fractions = any(isinstance(cell, float) and not cell.is_integer() for cell in ours.cells)
    if (ours.is_id and theirs.is_id) or (ours.name == theirs.name and not has_fractions):
        return True
    if ours.is_numeric or has_fractions:
        return False  # counts and scores overlap by chance
    respelled = set(map(loosely, theirs.values))
    return 2 * sum(loosely(value) in respelled for value in ours.values) > len(ours.values)


def _other_ids(ours: Key, theirs: Key) -> InputError:
    absent = [value for value in ours.values if value not in theirs.rows]
    column = f"The metadata's column {quoted(theirs.name)}"
    if not absent:
        repeated = next(value for row, value in enumerate(theirs.values) if theirs.rows[value] != row)
        return _mismatch(f"{column} has {quoted(repeated)} more than once. Give each row an id of its own.")
    alike = [value for value in theirs.values if loosely(value) == loosely(absent[0])]
    if alike:
        return _mismatch(
            f"{column} spells the data's ids differently: {quoted(alike[0])} for {quoted(absent[0])}. "
            "Spell them the same way in both files."
        )
    if len(absent) < len(ours.values):
        return _mismatch(
            f"{column} has some of the data's ids, but not {quoted(absent[0])} ({len(absent):,} in all). "
            "It needs a row for each."
        )
    detail = (
        f"{column} has none of the data's ids: it has {quoted(theirs.values[0])}, and the data has "
        f"{quoted(absent[0])}. Give both the same ids."
    )
    if len(ours.values) == len(theirs.values):
        detail += " Or, if their rows are in the same order, name that column in exclude_columns."
    return _mismatch(detail)


def _attach_by_key(
    draft: Draft, attributes: RowAttributes, ours: Key, theirs: Key, options: ReadOptions
) -> None:
    is_in_order = ours.values == theirs.values  # then even ids that repeat are no obstacle
    order = range(len(ours.values)) if is_in_order else [theirs.rows[value] for value in ours.values]
    columns = {name: [cells[row] for row in order] for name, cells in attributes.columns.items()}
    if theirs.name not in (options.id_column, *(options.label_columns or ())) or theirs.name == ours.name:
        del columns[str(theirs.name)]
    name = str(ours.name)
    if ours.feature is not None:
        draft.remove_feature(ours.feature)
        draft.add_label(name, list(to_ids(ours.cells)), None)
    is_free = options.id_column is None and name not in (options.label_columns or ())
    if draft.ids is None and ours.is_distinct and is_free:
        draft.set_ids(name, draft.labels.pop(name))
    id_name = attributes.id_name if attributes.id_name in columns else None
    draft.attach(RowAttributes(columns, id_name, attributes.decimal), options)


def _other_length(n_described: int, has_header: bool, draft: Draft) -> InputError:
    n_rows, n_columns = draft.matrix.shape
    where = " below its header" if has_header else ""
    detail = (
        f"The metadata has {n_described:,} rows{where}, but the data has {n_rows:,}. It needs one for each."
    )
    if n_columns in (n_described, n_described + has_header):
        detail += " It has one for each column: to map those instead, change transpose."
    return _mismatch(detail)


def _mismatch(detail: str) -> InputError:
    return InputError(detail, code="metadata_mismatch", field="metadata")
