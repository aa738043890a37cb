"""Which of a table's first rows are a title, which is the header, and where the data starts."""

import dataclasses
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from tsne_base.errors import Notice
from tsne_formats.columns.cells import NUMBER
from tsne_formats.columns.names import are_same_names, is_telling_name
from tsne_formats.options import ReadOptions
from tsne_formats.readers.text.profile import FRACTION, DataProfile, Verdict, filled_length
from tsne_formats.refusals import invalid, no_rows, quoted

TextRow = tuple[int, list[str]]  # its number in the file, from 1, and its stripped cells
COLUMN_NAME = re.compile(r"[A-Za-z]+(\d+|([_.][^\W_]+)+)")
WORD = re.compile(r"[^\s,;|]+")
ROWS_LOOKED_AHEAD = 10
MAX_HEADER_ROWS = 4
# Orange follows its header with a row of types and a row of roles.
ORANGE_NUMBERS = {"c", "continuous"}
ORANGE_TYPES = {*ORANGE_NUMBERS, "d", "discrete", "s", "string", "t", "time", ""}
ORANGE_ROLES = {"class", "c", "meta", "m", "ignore", "i", "weight", "w", ""}


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    skip_rows: int  # lines above the table
    first_data_row: int  # by its number in the file
    sample: list[list[str]]  # well-formed rows of data
    warnings: list[Notice]
    declared_labels: Collection[int] = ()

    def description(self) -> dict[str, int]:
        return {"header": self.header is not None, "skip_rows": self.skip_rows}


def find_layout(head: list[TextRow], options: ReadOptions, expected_width: int = 0) -> Layout:
    """`head` is the first rows that are not blank, less any that `skip_rows` skips.

    Empty values at the ends of the rows are gaps, and no stray delimiters, as far as `expected_width`.
    """
    if not head:
        raise no_rows()
    profile = DataProfile([cells for _, cells in head])
    has_title = options.skip_rows is None and len(head) > 1 and filled_length(head[0][1]) == 1
    if options.header is not False and (header := _header_of_square(square := head[has_title:])):
        return _layout(square[0][0], header[: filled_length(header)], square[1:], 0, [])
    start = 0 if options.skip_rows is not None else _table_start(head, profile)
    number, first = head[start]
    given = {True: Verdict.HEADER, False: Verdict.NOT_HEADER}
    verdict = profile.judge(_uncommented(first)) if options.header is None else given[options.header]
    warnings = _warnings(number, verdict, head[:start])
    if not verdict.is_header:
        return _layout(
            number, None, head[start:], max(profile.width, min(profile.length, expected_width)), warnings
        )

    rows = head[start + 1 :]
    if not rows:
        raise no_rows()
    header = _fitted_header(number, _uncommented(first), profile)
    further = [cells for _, cells in rows[: _count_further_headers(header, rows, profile)]]
    if further and len(set(header)) < len(header):
        # The first row names groups of columns, and the next tells them apart.
        header = [f"{group}_{name}".strip("_") for group, name in zip(header, further[0], strict=False)]
    if further:
        message = f"The rows above line {rows[len(further)][0]} were all taken for the header."
        warnings.append(Notice("header_rows", f"{message} If one is data, give it numbers."))
    layout = _layout(number, header, rows[len(further) :], 0, warnings)
    return dataclasses.replace(layout, declared_labels=_orange_labels(further))


def _layout(
    number: int, header: list[str] | None, rows: list[TextRow], width: int, warnings: list[Notice]
) -> Layout:
    width = width if header is None else len(header)
    sample = [cells[:width] for _, cells in rows if len(cells) >= width] or [[""] * width]
    return Layout(header, number - 1, rows[0][0], sample, warnings)


def _header_of_square(head: list[TextRow]) -> list[str] | None:
    """Names that run both across and down may be anything, even numbers, as may those of a square of data."""
    (_, first), *rows = head
    down = [cells[0] for _, cells in rows]
    if len(down) < 2 or len(set(down)) < len(down):
        return None
    header = ["", *first] if len(first) == len(rows[0][1]) - 1 else first
    return header if not NUMBER.fullmatch(header[0]) and are_same_names(header[1:], down) else None


def _count_further_headers(header: list[str], rows: list[TextRow], profile: DataProfile) -> int:
    """Count the rows of units, types or further names between the header and the data."""
    leading = [cells for _, cells in rows[: min(MAX_HEADER_ROWS, len(rows)) - 1]]
    count = len(list(takewhile(profile.continues_header, leading)))
    if count == 0 or count == len(leading):
        return count
    last = leading[count]
    is_roles = set(leading[0]) <= ORANGE_TYPES and set(last) <= ORANGE_ROLES
    # Below several levels of names, pandas gives the index's own name a row to itself.
    is_index_name = len(set(header)) < len(header) and filled_length(last) == 1
    return count + (is_roles or is_index_name)


def _orange_labels(further: list[list[str]]) -> set[int]:
    if not further or not set(further[0]) <= ORANGE_TYPES or ORANGE_NUMBERS.isdisjoint(further[0]):
        return set()
    types, *roles = further
    discrete = {position for position, name in enumerate(types) if name and name not in ORANGE_NUMBERS}
    return discrete | {position for row in roles for position, role in enumerate(row) if role}


def _table_start(head: list[TextRow], profile: DataProfile) -> int:
    """Return the index of the header or, if there is none, of the first row that may be data."""
    for index, (number, cells) in enumerate(head):
        below = head[index + 1 : index + 1 + ROWS_LOOKED_AHEAD]
        if profile.judge(_uncommented(cells)).is_header:
            if not below or not _gives_way(number, cells, below, profile):
                return index
        elif not _is_title(cells, below, profile):
            return index
    return 0


def _is_title(cells: list[str], below: list[TextRow], profile: DataProfile) -> bool:
    """A row that may be damaged data is no title, so that it is refused and not lost."""
    if _is_comment(cells, profile):
        return True
    words = WORD.findall(" ".join(cells[:50]))
    n_numbers = sum(bool(NUMBER.fullmatch(word) or FRACTION.fullmatch(word)) for word in words)
    if len(words) > 1 and 2 * n_numbers > len(words):
        return False
    named_but_empty = 0 not in profile.numeric and len(cells) == profile.length
    may_be_data = n_numbers == len(words) or named_but_empty or profile.numbers(cells) or profile.spans(cells)
    return not may_be_data or any(profile.judge(later).is_header for _, later in below)


def _gives_way(number: int, cells: list[str], below: list[TextRow], profile: DataProfile) -> bool:
    """Whether a row that could be the header is only a wordy title above the real one."""
    next_number, next_cells = below[0]
    if _is_comment(cells, profile) and _is_comment(next_cells, profile):
        return True
    if profile.is_like_the_rows(next_cells) and not _is_comment(cells, profile):
        return False
    set_apart = _is_comment(cells, profile) or next_number > number + 1
    has_fewer_names = _count_names(cells) < _count_names(next_cells)
    if (set_apart or has_fewer_names) and profile.judge(next_cells) is Verdict.HEADER:
        return True
    longer = [later for _, later in below if filled_length(later) > filled_length(cells)]
    return any(profile.judge(later) is Verdict.HEADER for later in longer)


def _fitted_header(number: int, names: list[str], profile: DataProfile) -> list[str]:
    """Return a name for each column. R writes none above its row names."""
    n_names = filled_length(names)
    if profile.may_have_row_names and n_names == profile.width - 1 and len(names) < profile.length:
        return ["", *names[:n_names]]
    if len(names) < profile.width:
        raise invalid(
            f"The header on line {number}, from {quoted(names[0])} on, has {len(names):,} names, "
            f"but the rows have {profile.width:,} values. Set skip_rows or delimiter."
        )
    return names[: max(n_names, profile.width)]


def _warnings(number: int, verdict: Verdict, titles: list[TextRow]) -> list[Notice]:
    warnings = []
    if verdict in (Verdict.PROBABLY_HEADER, Verdict.PROBABLY_NOT):
        reading = "the header" if verdict.is_header else "data"
        message = f"Line {number} could be a header or data, and was read as {reading}. Set header to choose."
        warnings.append(Notice("header_guessed", message))
    if not verdict.is_header and not all(cells[0].startswith("#") for _, cells in titles):
        message = f"The text above line {number} was taken for a title. If it is data, set skip_rows to 0."
        warnings.append(Notice("title_skipped", message))
    return warnings


def _count_names(cells: list[str]) -> int:
    """Count the cells that look like columns' names, and not like prose or units."""
    return sum(is_telling_name(cell) or bool(COLUMN_NAME.fullmatch(cell)) for cell in set(cells))


def _is_comment(cells: list[str], profile: DataProfile) -> bool:
    return cells[0].startswith("#") and not (len(cells) == profile.length and profile.numbers(cells))


def _uncommented(cells: list[str]) -> list[str]:
    """NumPy writes its header as a comment."""
    return [cells[0].removeprefix("# "), *cells[1:]]
