"""When the metadata cannot be put beside the data, and what to tell the caller."""

import re

from tsne_base.errors import InputError
from tsne_formats.assembly.draft import Draft
from tsne_formats.assembly.keys import Key, Pair
from tsne_formats.columns.names import loosely
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import quoted

# What one file may add to the other's ids: a folder, a file's extension, or a barcode's -1.
AFFIXES = re.compile(r"^.*[/\\]|[.\-_][^\W_]+$")
BY_POSITION = "Or, if the rows are in the same order, name that column in exclude_columns."


def refuse_contradictions(pairs: list[Pair]) -> None:
    for ours, theirs in pairs:
        if _should_match(ours, theirs):
            raise _other_ids(ours, theirs)
    for ours, theirs in pairs:
        if _are_reordered(ours, theirs):
            raise _mismatch(
                f"The metadata's column {quoted(theirs.name)} shows that its rows are in another order than "
                f"the data's, but its values cannot match them. Give both files the same ids. {BY_POSITION}"
            )


def _should_match(ours: Key, theirs: Key) -> bool:
    """Whether both columns name the rows, so that position would be no guide if they differed."""
    if ours.is_row_numbers or (ours.has_fractions and not ours.is_id):
        return False
    if not (ours.is_mostly_distinct and theirs.is_mostly_distinct):
        return False
    # What is left of a filtered frame's row numbers can be compared only with other row numbers.
    if ours.is_index != theirs.is_index and (theirs.is_row_numbers or ours.is_whole != theirs.is_whole):
        return False
    are_namesakes = ours.name == theirs.name
    if (ours.is_id and theirs.is_id) or (are_namesakes and ours.feature is None):
        return True
    if ours.is_whole and not (are_namesakes and (ours.is_distinct or theirs.is_distinct)):
        return False  # counts and scores overlap by chance
    respelled = set(map(loosely, theirs.values))
    return 2 * sum(loosely(value) in respelled for value in ours.values) > len(ours.values)


def _are_reordered(ours: Key, theirs: Key) -> bool:
    """Whether the columns have the same values, but for any affixes of ids, on other rows."""
    if ours.name == theirs.name:
        return ours.counts == theirs.counts and ours.values != theirs.values
    if not ours.is_distinct or ours.has_fractions or theirs.has_fractions:
        return False
    our_stems, their_stems = ([AFFIXES.sub("", value) for value in key.values] for key in (ours, theirs))
    spellings = ((our_stems, theirs.values), (ours.values, their_stems), (our_stems, their_stems))
    return any(
        first != second and len(set(first)) == len(first) and set(first) == set(second)
        for first, second in spellings
    )


def refuse_doubtful_order(ids: Key, theirs: list[Key], options: ReadOptions) -> None:
    """Where the ids count the rows, a column of the same numbers may be those ids, or a ranking."""
    if ids.is_row_numbers or not ids.is_permutation:
        return
    for their in theirs:
        is_reordered = their.counts == ids.counts and their.values != ids.values
        if is_reordered and their.name not in (options.label_columns or ()):
            raise _mismatch(
                f"The metadata's column {quoted(their.name)} has the same numbers as the data's ids, in "
                "another order. If they are the ids, name it in id_column. If not, name it in label_columns."
            )


def _other_ids(ours: Key, theirs: Key) -> InputError:
    absent = [value for value in ours.values if value not in theirs.counts]
    column = f"The metadata's column {quoted(theirs.name)}"
    if not absent:
        repeated = max(ours.values, key=theirs.counts.__getitem__)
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
        detail += f" {BY_POSITION}"
    return _mismatch(detail)


def other_length(n_described: int, has_header: bool, draft: Draft) -> InputError:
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
