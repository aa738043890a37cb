"""Which columns of numbers are no measurements, and which columns of true and false are."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, takewhile

from tsne_formats.columns.cells import CODE, MISSING, Kind, counts_rows, to_number
from tsne_formats.columns.names import QUALIFIER, ROW_NAMES, is_label_name
from tsne_formats.frame import Columns, Grid
from tsne_formats.table import Cell

# Each of these names says what a column is only if its numbers are all whole.
_NUMBERED = r"[ _.\-]?(no\.?|nr|num|number|#|code|key|id)"
ROW_NUMBER = re.compile(rf"{ROW_NAMES.pattern}|level_\d|unnamed(: |\.\.)\d+(_level_\d)?", re.I)
SUBJECT = re.compile(
    rf"(?i:(sample|subject|patient|participant|respondent|specimen|donor)({_NUMBERED})?"
    rf"|(account|case|customer|event|invoice|item|record|serial|student|user){_NUMBERED})|#?[A-Z]ID"
)
GROUP = re.compile(
    rf"{QUALIFIER}(leiden|louvain|k-?means|h?dbscan|phenograph|flowsom|snn_res|(meta)?clust(ers?)?)"
    r"([ _.\-]?(res|r|k)?[ _.\-]?[\d._]+)?"
    rf"|res\.\d[\d.]*|(cluster|class){_NUMBERED}"
    rf"|(batch|community|fold|group|plate|replicate)({_NUMBERED})?"
    r"|(.+[ _.\-])?(zip|zipcode|postcode|fips|(?<!of[ _.\-])code)",
    re.I,
)
# These may be measurements too, as a copy number and a lipid are, so their numbers must also rise.
SERIAL = re.compile(
    r"(?!atomic|mass|wave)(.+[ _.\-])?(no|nr|num|number|nummer|numéro|número|номер|№|s/n)\.?"
    r"|.+(#|id)|番号|번호",
    re.I,
)
# What R calls the row names of a file that it wrote, once it has read that file again.
R_ROW_NAMES = re.compile(r"X(\.\d+)?")
# Beside a column like the first of a pair, those like the second are one of a series of measurements.
SERIES = (
    (re.compile(r"[YZ](\.\d+)?", re.I), R_ROW_NAMES),
    (re.compile(r"level_2", re.I), re.compile(r"level_\d", re.I)),
)
CHROMOSOME = re.compile(r"#?chr(om(osome)?)?|strand", re.I)
# Beside columns like all the first of a pair, those like the second say when or where, not how much.
COMPANIONS = (
    ([re.compile(r"FSC.*|SSC[ _.\-].+|Event[ _]length", re.I)], re.compile(r"time|event[ _]length", re.I)),
    ([CHROMOSOME], re.compile(r"start|end|stop|pos(ition)?", re.I)),
    ([CHROMOSOME, re.compile("start", re.I)], re.compile("length", re.I)),
)
# The usual names in wide tables, which are passed quickly.
NUMBERED_FEATURE = re.compile(r"([a-zA-Z]{0,3}|pixel|feature)_?\d+")
MIN_VOCABULARY = 50
WHOLE = re.compile(r"\d+([.,]0+)?|-1([.,]0+)?", re.ASCII)  # clustering calls its noise -1
# `is_new` and `is_paid` share a prefix without being the values of one variable.
QUESTION_WORD = re.compile(r"is|has|was|can|in|[a-z]{3,}ed", re.I)
# The dummy of a variable with two values stands alone, named for the second: `sex_male`, `Smoker_Yes`.
SECOND_VALUE = re.compile(r"(?i:.+_(male|yes|true))|(?!(?i:is|has)_).+_(?!Flag)[A-Z][a-z]*")


def refine_kinds(grid: Grid, whole_columns: Columns) -> None:
    """Correct `grid.kinds` by the columns' names and values: all values where known, or else the first."""
    numbers = [position for position, kind in grid.kinds.items() if kind is Kind.NUMBER]
    n_leading = len(list(takewhile(_may_be_index, grid.header or ())))
    padded = {position for position in numbers if _is_padded(grid, position)}
    suspects = [p for p in numbers if p <= n_leading or p in padded or _has_telling_name(grid, p)]
    columns = grid.first_cells([p for p in suspects if p not in whole_columns]) | whole_columns
    found = {p: _kind(grid, p, columns[p], p <= n_leading) for p in suspects}
    found |= dict.fromkeys(_companions(grid, numbers), Kind.CODE)
    found = {position: kind for position, kind in found.items() if kind is not Kind.NUMBER}
    codes = {position for position in padded & found.keys() if position > 0 or found[position] is Kind.CODE}
    if len(codes) > 1 and 2 * len(codes) >= len(numbers):
        # The whole table is written in fields of a fixed width.
        found = {position: kind for position, kind in found.items() if position not in codes}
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
        by_variable[_variable(grid.name(position))].append([str(cell).lower() == "true" for cell in cells])
    if any(_are_dummies(variable, columns) for variable, columns in by_variable.items() if len(columns) > 1):
        return True
    others = [position for position in unnamed if position not in flags]
    return any(_is_lone_dummy(grid, position, others) for position in flags)


def _variable(name: str) -> str:
    prefix, separator, _ = name.partition("_")
    return prefix if separator and not QUESTION_WORD.fullmatch(prefix) else ""


def _are_dummies(variable: str, columns: list[list[bool]]) -> bool:
    n_true = set(map(sum, zip(*columns, strict=True)))
    # A variable's first value may have been dropped, which only its name in the prefix can vouch for.
    return n_true <= {0, 1} if variable else n_true == {1}


def _is_lone_dummy(grid: Grid, position: int, others: list[int]) -> bool:
    """`get_dummies` leaves no text, and puts its columns last, where only a class may be added."""
    name = grid.name(position)
    has_no_text = all(grid.kinds[other] is not Kind.TEXT for other in others)
    later_kinds = [grid.kinds[other] for other in others if other > position]
    is_last = later_kinds in ([], [Kind.TEXT])
    if SECOND_VALUE.fullmatch(name):
        return is_last or has_no_text
    return bool(_variable(name)) and not name.lower().endswith("flag") and is_last and has_no_text


def _kind(grid: Grid, position: int, cells: Sequence[Cell], is_leading: bool) -> Kind:
    name = None if grid.header is None else grid.header[position]
    is_text = grid.decimal is not None
    if is_text and is_leading and counts_rows(cells) and (position == 0 or _may_be_index(name or "")):
        return Kind.COUNTER
    texts = [str(cell) for cell in cells if cell is not None and cell not in MISSING]
    if not texts or not all(map(WHOLE.fullmatch, texts)) or _is_in_a_series(grid, position):
        return Kind.NUMBER
    are_distinct = len(set(texts)) > 0.9 * len(texts)  # a few ids may repeat by mistake
    if name is not None and ROW_NUMBER.fullmatch(name) and (is_leading or name):
        return Kind.COUNTER if are_distinct or is_leading else Kind.NUMBER
    if name and R_ROW_NAMES.fullmatch(name) and is_leading:
        return Kind.COUNTER if are_distinct and (position > 0 or _rises(texts)) else Kind.NUMBER
    if name and GROUP.fullmatch(name):
        return Kind.CODE
    if (name and SUBJECT.fullmatch(name)) or (is_text and _are_codes(texts, is_leading and are_distinct)):
        return Kind.KEY if are_distinct else Kind.CODE
    return Kind.KEY if name and SERIAL.fullmatch(name) and _rises(texts) else Kind.NUMBER


def _is_in_a_series(grid: Grid, position: int) -> bool:
    """Whether the other columns' names show that this one's means something else."""
    if (header := grid.header) is None:
        return False
    if any(
        form.fullmatch(header[position]) and any(map(marker.fullmatch, header)) for marker, form in SERIES
    ):
        return True
    # Word counts have a column for each word, `group` and `zip` too, in the order of the alphabet.
    words = list(header[max(position - 4, 0) : position + 5])
    return len(header) >= MIN_VOCABULARY and all(map(str.isalpha, words)) and words == sorted(words)


def _are_codes(texts: list[str], may_vary_in_length: bool) -> bool:
    """Whether these are digits that a number would not keep as they are: 007, or 19 of them."""
    return any(map(CODE.fullmatch, texts)) and (may_vary_in_length or len(set(map(len, texts))) == 1)


def _rises(texts: list[str]) -> bool:
    numbers = [to_number(text.replace(",", ".")) for text in texts]
    return len(numbers) >= 3 and all(before < after for before, after in pairwise(numbers))


def _may_be_index(name: str) -> bool:
    """Each time that a table is saved with its index and read again, it gains another such column."""
    return bool(ROW_NUMBER.fullmatch(name) or R_ROW_NAMES.fullmatch(name))


def _has_telling_name(grid: Grid, position: int) -> bool:
    forms = (ROW_NUMBER, SUBJECT, GROUP, SERIAL)
    if grid.header is None or NUMBERED_FEATURE.fullmatch(name := grid.header[position]):
        return False
    return any(form.fullmatch(name) for form in forms)


def _is_padded(grid: Grid, position: int) -> bool:
    if grid.decimal is None or len(first := str(grid.sample[0][position])) < 2 or not first.isdigit():
        return False
    return any(CODE.fullmatch(str(row[position])) for row in grid.sample)


def _companions(grid: Grid, numbers: list[int]) -> list[int]:
    header = grid.header or ()

    def is_present(marker: re.Pattern[str]) -> bool:
        return any(map(marker.fullmatch, header))

    forms = [form for markers, form in COMPANIONS if all(map(is_present, markers))]
    return [position for form in forms for position in numbers if form.fullmatch(header[position])]
