"""Which columns of numbers are no measurements, and which columns of true and false are."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, takewhile

from tsne_formats.columns.cells import CODE, MISSING, Kind, counts_rows, to_number
from tsne_formats.columns.names import ROW_NAMES, is_label_name
from tsne_formats.frame import Columns, Grid
from tsne_formats.table import Cell

# Each of these names says what a column is only if its numbers are all whole.
_NUMBERED = r"[ _.\-]?(no\.?|nr|num|number|#|code|key|id)"
ROW_NUMBER = re.compile(rf"{ROW_NAMES.pattern}|level_\d|unnamed: \d+(_level_\d)?", re.I)
SUBJECT = re.compile(
    rf"(?i:(sample|subject|patient|participant|respondent|specimen|donor)({_NUMBERED})?"
    rf"|(account|case|customer|event|invoice|item|record|serial|student|user){_NUMBERED})|#?[A-Z]ID"
)
GROUP = re.compile(
    r"(.+[ _.\-])?(leiden|louvain|k-?means|h?dbscan|phenograph|flowsom|snn_res|(meta)?clust(ers?)?)"
    r"([ _.\-]?(res|r|k)?[ _.\-]?[\d._]+)?"
    rf"|res\.\d[\d.]*|(cluster|class){_NUMBERED}"
    rf"|(batch|community|fold|group|plate|replicate)({_NUMBERED})?"
    r"|(.+[ _.\-])?(zip|zipcode|postcode|fips|(?<!of[ _.\-])code)",
    re.I,
)
# These may be measurements too, as a copy number and a lipid are, so their numbers must also rise.
SERIAL = re.compile(
    r"(.+[ _.\-])?(no|nr|num|number|nummer|numéro|número|номер|№|s/n)\.?|.+(#|id)|番号|번호", re.I
)
# What R calls the row names of a file that it wrote, once it has read that file again.
R_ROW_NAMES = re.compile(r"X(\.\d+)?")
# Where a table has a column like the first of a pair, those like the second say when or where, not how much.
COMPANIONS = (
    (re.compile(r"[FS]SC([ _.\-].*)?|Event[ _]length", re.I), re.compile(r"time|event[ _]length", re.I)),
    (re.compile(r"#?chr(om(osome)?)?|strand", re.I), re.compile(r"start|end|stop|length|pos(ition)?", re.I)),
)
NUMBERED_FEATURE = re.compile(
    r"([a-zA-Z]{0,3}|pixel|feature)_?\d+"
)  # wide tables' usual names, quickly passed
WHOLE = re.compile(r"\d+([.,]0+)?|-1([.,]0+)?", re.ASCII)  # clustering calls its noise -1
# `is_new` and `is_paid` share a prefix without being the values of one variable.
QUESTION_WORDS = frozenset({"is", "has", "was", "can", "in"})


def refine_kinds(grid: Grid, whole_columns: Columns) -> None:
    """Correct `grid.kinds` by the columns' names and values: all values where known, or else the first."""
    numbers = [position for position, kind in grid.kinds.items() if kind is Kind.NUMBER]
    leading = list(takewhile(lambda position: _may_be_index(grid, position), range(len(grid.kinds))))
    first_measurement = len(leading)
    suspects = [
        p for p in numbers if p <= first_measurement or _has_telling_name(grid, p) or _is_padded(grid, p)
    ]
    columns = grid.first_cells([p for p in suspects if p not in whole_columns]) | whole_columns
    found = {p: _kind(grid, p, columns[p], p <= first_measurement) for p in suspects}
    found |= dict.fromkeys(_companions(grid, numbers), Kind.CODE)
    found = {position: kind for position, kind in found.items() if kind is not Kind.NUMBER}
    padded = [
        position
        for position in found
        if _is_padded(grid, position) and (position > 0 or found[position] is Kind.CODE)
    ]
    if len(padded) > 1 and 2 * len(padded) >= len(numbers):
        # The whole table is written in fields of a fixed width.
        found = {position: kind for position, kind in found.items() if position not in padded}
    has_other_columns = len(found) < len(grid.kinds)
    if has_other_columns:
        grid.kinds |= found


def flags_are_features(grid: Grid, positions: list[int]) -> bool:
    """A few columns of true and false are labels, unless they are dummy variables or outnumber the rest."""
    unnamed = [position for position in positions if not is_label_name(grid.name(position))]
    flags = [position for position in unnamed if grid.kinds[position] is Kind.FLAG]
    if not flags or len(flags) > sum(grid.kinds[position] is Kind.NUMBER for position in unnamed):
        return True
    by_variable = defaultdict(list)
    for position, cells in grid.first_cells(flags).items():
        prefix, separator, _ = grid.name(position).partition("_")
        by_variable[prefix if separator else ""].append([str(cell).lower() == "true" for cell in cells])
    return any(_are_dummies(prefix, columns) for prefix, columns in by_variable.items() if len(columns) > 1)


def _are_dummies(prefix: str, columns: list[list[bool]]) -> bool:
    n_true = set(map(sum, zip(*columns, strict=True)))
    # A variable's first value may have been dropped, which only its name in the prefix can vouch for.
    return n_true <= {0, 1} if prefix and prefix.lower() not in QUESTION_WORDS else n_true == {1}


def _kind(grid: Grid, position: int, cells: Sequence[Cell], is_leading: bool) -> Kind:
    name = None if grid.header is None else grid.header[position]
    is_text = grid.decimal is not None
    if is_text and is_leading and counts_rows(cells) and (position == 0 or not name):
        return Kind.COUNTER
    texts = [str(cell) for cell in cells if cell is not None and cell not in MISSING]
    if not texts or not all(map(WHOLE.fullmatch, texts)):
        return Kind.NUMBER
    are_distinct = len(set(texts)) > 0.9 * len(texts)  # a few ids may repeat by mistake
    if name is not None and ROW_NUMBER.fullmatch(name) and (is_leading or name):
        return Kind.COUNTER if are_distinct or is_leading else Kind.NUMBER
    if name and R_ROW_NAMES.fullmatch(name) and is_leading and "Y" not in (grid.header or ()):
        return Kind.COUNTER if are_distinct and (position > 0 or _rises(texts)) else Kind.NUMBER
    if name and GROUP.fullmatch(name):
        return Kind.CODE
    if (name and SUBJECT.fullmatch(name)) or (is_text and _are_codes(texts, is_leading and are_distinct)):
        return Kind.KEY if are_distinct else Kind.CODE
    return Kind.KEY if name and SERIAL.fullmatch(name) and _rises(texts) else Kind.NUMBER


def _are_codes(texts: list[str], may_vary_in_length: bool) -> bool:
    """Whether these are digits that a number would not keep as they are: 007, or 19 of them."""
    return any(map(CODE.fullmatch, texts)) and (may_vary_in_length or len(set(map(len, texts))) == 1)


def _rises(texts: list[str]) -> bool:
    numbers = [to_number(text.replace(",", ".")) for text in texts]
    return len(numbers) >= 3 and all(before < after for before, after in pairwise(numbers))


def _may_be_index(grid: Grid, position: int) -> bool:
    """Each time that a table is saved with its index and read again, it gains another such column."""
    name = None if grid.header is None else grid.header[position]
    return name is not None and bool(ROW_NUMBER.fullmatch(name) or R_ROW_NAMES.fullmatch(name))


def _has_telling_name(grid: Grid, position: int) -> bool:
    forms = (ROW_NUMBER, SUBJECT, GROUP, SERIAL)
    if grid.header is None or NUMBERED_FEATURE.fullmatch(name := grid.header[position]):
        return False
    return any(form.fullmatch(name) for form in forms)


def _is_padded(grid: Grid, position: int) -> bool:
    if grid.decimal is None:
        return False
    first = str(grid.sample[0][position])
    return (
        len(first) > 1 and first.isdigit() and any(CODE.fullmatch(str(row[position])) for row in grid.sample)
    )


def _companions(grid: Grid, numbers: list[int]) -> list[int]:
    header = grid.header or ()
    forms = [companion for marker, companion in COMPANIONS if any(map(marker.fullmatch, header))]
    return [position for form in forms for position in numbers if form.fullmatch(header[position])]
