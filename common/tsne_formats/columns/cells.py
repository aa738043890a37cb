"""What a cell holds, and what a column of such cells is."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from enum import Enum, auto
from typing import Any

import msgspec

from tsne_formats.table import Cell

MISSING = frozenset(
    {"", "?", "-", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "null", "NULL", "None"}
)
FLAGS = {"true": 1.0, "false": 0.0}
GROUP_MARKS = " '’\u00a0\u202f"
CURRENCIES = "$€£¥￥"
_DIGITS = rf"[+\-−－]?(\d++([.,{GROUP_MARKS}]\d{{3}}(?!\d))*([.,．]\d++|\.)?|[.,]\d++)"
# A spreadsheet exports its numbers as it shows them: $5, 5 € and 12%.
AMOUNT = re.compile(rf"-?[{CURRENCIES}]\s*+{_DIGITS}|{_DIGITS}\s?[{CURRENCIES}%]")
# Accountants write a negative number as (1.5) or 1.5-, with or without its unit.
_PRICED = rf"(?![+\-])[{CURRENCIES}]?\s?{_DIGITS}\s?[{CURRENCIES}%]?"
DEBIT = re.compile(rf"[{CURRENCIES}]?\s*+\({_PRICED}\)|{_PRICED}[\-−]")
# Wider than what `to_number` takes, so that a number in a doubtful notation is refused, not made a label.
NUMBER = re.compile(rf"{_DIGITS}([eE][+\-−]?\d+)?|[+\-]?[iI]nf(inity)?|{AMOUNT.pattern}|{DEBIT.pattern}")
# A column of nothing else holds footnotes or pairs, and not debits.
BRACKETED = re.compile(r"\(\d+(,\d+)?\)")
INTEGER = re.compile(r"0|-?[1-9]\d{0,14}", re.ASCII)
FRACTION = re.compile(r"-?\d*+[.,]0*+\d++([eE]-\d+)?")
CODE = re.compile(r"-?0\d.*|\+.*|-?\d{16,}")  # digits that a number would not keep as they were typed
OTHER_MARK = {".": ",", ",": "."}
# A number with its thousands set apart, by the decimal mark in use.
GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other}{GROUP_MARKS}]\d{{3}})+([{mark}]\d+)?")
    for mark, other in OTHER_MARK.items()
}
TYPOGRAPHY = str.maketrans("−－．", "--.")


class Kind(Enum):
    NUMBER = auto()
    COUNTER = auto()  # numbers that only count the rows
    KEY = auto()  # numbers that name the rows, each its own
    CODE = auto()  # numbers that name groups of rows
    FLAG = auto()
    TEXT = auto()
    EMPTY = auto()


def trim(cell: str) -> str:
    return cell.strip(" \t\r\n\u00a0\u3000")


def kind_of_cell(cell: Cell) -> Kind:
    if isinstance(cell, str):
        if NUMBER.fullmatch(cell):
            return Kind.NUMBER
        return Kind.EMPTY if cell in MISSING else Kind.FLAG if cell.lower() in FLAGS else Kind.TEXT
    return Kind.EMPTY if cell is None else Kind.FLAG if isinstance(cell, bool) else Kind.NUMBER


def kind_of_column(cells: Sequence[Cell]) -> Kind:
    """Go by the majority, so that one typo does not turn a column of numbers into a label."""
    if cells and all(isinstance(cell, str) and BRACKETED.fullmatch(cell) for cell in cells):
        return Kind.TEXT
    if cells and all(isinstance(cell, str) and NUMBER.fullmatch(cell) for cell in cells):
        return Kind.NUMBER
    counts: Counter[Kind] = Counter()
    for cell, count in Counter(cells).items():
        counts[kind_of_cell(cell)] += count
    # On a tie `max` takes the first, and doubt should end in a refusal that names the cell.
    commonest = max((Kind.NUMBER, Kind.TEXT, Kind.FLAG), key=counts.__getitem__)
    return commonest if counts[commonest] else Kind.EMPTY


def counts_rows(cells: Sequence[Cell]) -> bool:
    try:
        numbers = [float(str(cell).replace(",", ".")) for cell in cells]
    except ValueError:
        return False
    return len(numbers) >= 3 and any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))


def has_fractions(cells: Sequence[Cell]) -> bool:
    return any(FRACTION.fullmatch(str(cell)) for cell in cells)


def without_unit(cell: str) -> str:
    if DEBIT.fullmatch(cell):
        return "-" + re.sub(rf"[\s{CURRENCIES}%()\-−]", "", cell)
    return re.sub(rf"\s*[{CURRENCIES}%]\s*", "", cell) if AMOUNT.fullmatch(cell) else cell


def to_number(cell: Any, decimal: str = ".", *, grouping: bool = False) -> float:
    """Return NaN for a missing value, and raise ValueError for one that is no number.

    Without `grouping`, a lone mark before three digits is refused: it may be a mistyped decimal mark.
    """
    if not isinstance(cell, str):
        return math.nan if cell is None else float(cell)
    text = cell.strip().translate(TYPOGRAPHY)
    if text in MISSING:
        return math.nan
    if text.lower() in FLAGS:
        return FLAGS[text.lower()]
    if DEBIT.fullmatch(text):
        return -to_number(re.sub(r"[()\-]", "", text), decimal, grouping=grouping)
    if AMOUNT.fullmatch(text):
        number = to_number(without_unit(text), decimal, grouping=grouping)
        # Dividing by 100 would round a second time.
        return float(Decimal(repr(number)).scaleb(-2)) if text.endswith("%") else number
    other_mark = OTHER_MARK[decimal]
    if GROUPED[decimal].fullmatch(text) and (grouping or decimal in text or text.count(other_mark) != 1):
        text = re.sub(rf"[^\d+\-{decimal}]", "", text)
    if other_mark in text or "_" in text:
        raise ValueError
    return float(text.replace(decimal, "."))


def to_cell(value: Any) -> Cell:
    """Reduce a typed format's value to something that JSON and CSV can both carry."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**63 else str(value)
    if isinstance(value, msgspec.Raw):
        return msgspec.json.format(value, indent=-1).decode()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return msgspec.json.encode(value, enc_hook=str).decode() if isinstance(value, list | dict) else str(value)


def to_ids(cells: Sequence[Cell]) -> list[str | int]:
    whole = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]
    if all(type(cell) is int and abs(cell) < 2**63 for cell in whole):
        return whole  # type: ignore[return-value]
    return ["" if cell is None else str(cell) for cell in whole]


def to_labels(cells: Sequence[Cell], decimal: str) -> list[Cell]:
    """Give a column of text its type: numbers if nothing is lost by that, and otherwise text as typed."""
    distinct = {str(cell) for cell in set(cells)} - MISSING
    numbers: dict[Cell, Cell] = {}
    if all(INTEGER.fullmatch(text) for text in distinct):
        numbers = {text: int(text) for text in distinct}
    elif all(
        NUMBER.fullmatch(text) and not any(form.fullmatch(text) for form in (CODE, AMOUNT, DEBIT))
        for text in distinct
    ):
        try:
            numbers = {text: to_cell(to_number(text, decimal)) for text in distinct}
        except ValueError:
            numbers = {}
    if numbers and len(set(numbers.values()) - {None}) == len(distinct):
        return [numbers.get(cell) for cell in cells]
    return [cell or None for cell in cells]
