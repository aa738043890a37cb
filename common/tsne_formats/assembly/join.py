"""Put the metadata's rows beside the data's: by a column that both have, or else by position."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tsne_base.errors import Notice
from tsne_formats.assembly.draft import Draft
from tsne_formats.assembly.keys import Key, Pair
from tsne_formats.assembly.metadata import Metadata
from tsne_formats.assembly.mismatch import other_length, refuse_contradictions, refuse_doubtful_order
from tsne_formats.columns.cells import to_ids
from tsne_formats.columns.names import id_rank, positional_name
from tsne_formats.frame import RowAttributes
from tsne_formats.options import ReadOptions

ROW_NUMBERS_MATCHED = Notice(
    "row_numbers_matched",
    "The metadata was reordered to match the data's row numbers. If one file was numbered afresh after a "
    "shuffle, labels are on the wrong rows: save both without their index, and position will match them.",
)


def join(draft: Draft, metadata: Metadata, options: ReadOptions) -> dict[str, Any]:
    """Attach the metadata to the draft, and return how the rows were matched."""
    n_rows = draft.matrix.shape[0]
    ours = _data_keys(draft)
    distinct = [key for key in ours if key.is_distinct and not key.is_row_numbers]
    metadata = metadata.split_if_it_has({value for key in distinct for value in key.values})
    known = {value for key in distinct if not key.is_whole for value in key.values}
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
    if not _is_sure(pair):
        pairs += _shared_features(draft, theirs)
        pairs += _combined(pairs)
        pair = _best_match(pairs)
    if not _is_sure(pair):
        refuse_contradictions([other for other in pairs if other != pair])
    if pair is not None:
        if _reorders_by_row_numbers(*pair):
            draft.warnings.append(ROW_NUMBERS_MATCHED)
        _attach_by_key(draft, attributes, *pair, options)
        return {"by": "column", "data_column": pair[0].name, "metadata_column": pair[1].name}

    if (n_described := len(metadata.rows) - has_header) != n_rows:
        raise other_length(n_described, has_header, draft)
    if draft.ids is not None:
        refuse_doubtful_order(ours[0], theirs, options)
    if metadata.lines and not has_header:
        attributes = RowAttributes({"label": list(metadata.lines)}, decimal=metadata.decimal)
    draft.attach(attributes, options)
    return {"by": "position", "data_column": None, "metadata_column": None}


def _data_keys(draft: Draft) -> list[Key]:
    ids = [] if draft.ids is None else [Key(draft.id_column, draft.ids, is_id=True)]
    others = draft.unused | draft.labels
    return ids + [Key(name, cells, id_rank(name) is not None) for name, cells in others.items()]


def _may_match(ours: Key, theirs: Key, their_first: Key) -> bool:
    if ours.name == theirs.name:
        return True
    if not theirs.is_distinct:
        return False
    if ours.is_id and (theirs.is_id or (ours.is_distinct and theirs is their_first)):
        return True
    return ours.is_distinct and not (ours.is_permutation or theirs.is_permutation)


def _is_sure(pair: Pair | None) -> bool:
    return pair is not None and pair[0].is_mostly_distinct and not pair[0].is_row_numbers


def _reorders_by_row_numbers(ours: Key, theirs: Key) -> bool:
    are_indexes = ours.is_index and theirs.is_index and ours.is_permutation
    return are_indexes and ours.is_row_numbers != theirs.is_row_numbers


def _best_match(pairs: list[Pair]) -> Pair | None:
    return min((pair for pair in pairs if _matches(*pair)), key=_weakness, default=None)


def _matches(ours: Key, theirs: Key) -> bool:
    if ours.is_row_numbers and len(ours.values) != len(theirs.values):
        return False
    if ours.is_mostly_distinct and ours.values == theirs.values:
        return True
    if ours.feature is not None and not ours.is_distinct:
        return False
    return all(theirs.counts[value] == 1 for value in ours.counts)


def _weakness(pair: Pair) -> tuple[bool, ...]:
    """A column of partners or parents has the same values as the ids, so names settle the last ties."""
    ours, theirs = pair
    of_values = ours.is_row_numbers, not ours.is_distinct, ours.is_permutation, not ours.is_id
    return *of_values, ours.name != theirs.name, ours.values != theirs.values, not theirs.is_id


def _shared_features(draft: Draft, theirs: list[Key]) -> Iterator[Pair]:
    """Yield the features that the metadata has too: by their name, or by their distinct whole numbers."""
    matrix, names = draft.matrix, draft.feature_names
    if not isinstance(matrix, np.ndarray) or min(matrix.shape) < 2:
        return

    def feature(position: int) -> Key:
        name = names[position] if names else positional_name(position)
        return Key(name, matrix[:, position].tolist(), feature=position)

    positions = {name: position for position, name in enumerate(names or ())}
    for their in theirs:
        if their.name in positions:
            yield feature(positions[their.name]), their
        elif their.is_distinct and their.is_whole and not their.is_permutation:
            may_be_shared = np.isin(matrix[:2], np.array(their.values, dtype=np.float64)).all(axis=0)
            candidates = map(feature, np.flatnonzero(may_be_shared).tolist())
            yield from ((our, their) for our in candidates if our.is_distinct and not our.is_permutation)


def _combined(pairs: list[Pair]) -> list[Pair]:
    """A subject and a visit name a row together, though neither does alone."""
    namesakes = [(ours, theirs) for ours, theirs in pairs if ours.name == theirs.name and not ours.is_index]
    if len(namesakes) < 2:
        return []
    ours, theirs = map(Key.of_several, zip(*namesakes, strict=True))
    return [(ours, theirs)] if _matches(ours, theirs) else []


def _attach_by_key(
    draft: Draft, attributes: RowAttributes, ours: Key, theirs: Key, options: ReadOptions
) -> None:
    is_in_order = ours.values == theirs.values  # then even ids that repeat are no obstacle
    rows = {value: row for row, value in enumerate(theirs.values)}
    order = range(len(ours.values)) if is_in_order else [rows[value] for value in ours.values]
    is_wanted = (
        theirs.name in (options.id_column, *(options.label_columns or ())) and theirs.name != ours.name
    )
    repeats = () if is_wanted else theirs.parts or (theirs.name,)
    name = str(ours.name)
    if ours.feature is not None:
        # In the same order, and among the other features, it is a measurement that both files report.
        is_measurement = ours.has_fractions or not ours.is_distinct or (is_in_order and ours.feature > 0)
        if is_measurement or options.columns is not None:
            repeats = ()
        else:
            draft.remove_feature(ours.feature)
            draft.add_label(name, list(to_ids(ours.cells)), None)
    is_free = options.id_column is None and name not in (options.label_columns or ())
    if draft.ids is None and ours.is_distinct and is_free and name in draft.labels:
        draft.set_ids(name, draft.labels.pop(name))
    kept = {name: cells for name, cells in attributes.columns.items() if name not in repeats}
    columns = {name: [cells[row] for row in order] for name, cells in kept.items()}
    id_name = attributes.id_name if attributes.id_name in columns else None
    draft.attach(RowAttributes(columns, id_name, attributes.decimal), options)
