"""How a text table is punctuated: its delimiter, its quotes and its decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tsne_base.errors import InputError
from tsne_formats.columns.cells import GROUPED, NUMBER, OTHER_MARK, Kind, kind_of_column, without_unit
from tsne_formats.refusals import ambiguous, quoted, unreadable

DELIMITERS = ("\t", ";", "|", ",", " ")
NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}
QUOTED_WORD = re.compile(r'(?<!\S)"[^"\n]+"(?!\S)')
SPACED_CELL = re.compile(r'"((?:[^"]|"")*+)"(?![^ \t\r\n])|([^ \t\r\n]+)')

# Its default, 128 KiB, is less than a document kept beside its vector may need.
csv.field_size_limit(1 << 24)


@dataclass(frozen=True)
class Dialect:
    """A space stands for any run of spaces and tabs. In a vocabulary, a quotation mark is a word."""

    delimiter: str
    quoting: bool = True

    def rows(self, lines: Iterable[str], first_number: int = 1) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that is not blank, with the number of the line on which it starts."""
        split = self._spaced_rows if self.delimiter == " " else self._separated_rows
        for number, cells in split(lines, first_number):
            if any(map(str.strip, cells)):
                yield number, cells

    def _spaced_rows(self, lines: Iterable[str], first_number: int) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(lines, first_number):
            if self.quoting and '"' in line:
                cells = [bare or inner.replace('""', '"') for inner, bare in SPACED_CELL.findall(line)]
            else:
                # Not `split()`: a vocabulary may have words made of other kinds of space.
                cells = list(filter(None, line.rstrip("\r\n").replace("\t", " ").split(" ")))
            yield number, [" ".join(cells[:2]), *cells[2:]] if cells[:1] == ["#"] and self.quoting else cells

    def _separated_rows(self, lines: Iterable[str], first_number: int) -> Iterator[tuple[int, list[str]]]:
        quote = '"' if self.quoting else None
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, quotechar=quote)
        number = first_number
        try:
            for cells in reader:
                following = first_number + reader.line_num
                if following > number + 1:
                    self._check_quotes(number, cells)
                yield number, cells
                number = following
        except csv.Error as error:
            raise unreadable(f"Line {number} cannot be split into values: {error}.") from None

    def _check_quotes(self, number: int, cells: list[str]) -> None:
        """A value may span lines, but one that has swallowed rows comes of a stray quotation mark."""
        for cell in cells:
            for line in cell.splitlines()[1:]:
                parts = line.split(self.delimiter)
                if len(parts) >= max(2, len(cells)) and any(map(NUMBER.fullmatch, parts)):
                    raise unreadable(
                        f"Line {number} opens a quotation that it does not close: {quoted(cell)}."
                    )


def given_delimiter(text: str) -> str:
    delimiter = NAMED_DELIMITERS.get(text, text)
    if len(delimiter) != 1 or delimiter in '"\r\n\0' or delimiter.isalnum() or not delimiter.isascii():
        raise InputError(
            f"delimiter must be a punctuation mark, tab or space; got {quoted(text)}.", field="delimiter"
        )
    return delimiter


def find_dialect(lines: list[str], delimiter: str | None) -> Dialect:
    """Choose the delimiter that lays bare the most numbers in rows of one length."""
    last_lines = [line for line in lines if line.strip(" \t\r\n,;|")][-6:]
    text = "".join(last_lines)
    present = [delimiter] if delimiter else [mark for mark in DELIMITERS if mark in text]
    scores = {mark: _score(last_lines, mark) for mark in present}
    best = max(scores, key=scores.__getitem__, default=",")
    if best != " ":
        return Dialect(best)
    if delimiter is None and scores[best][0] == 0:
        return Dialect(",")
    stray_quotes = '"' in QUOTED_WORD.sub("", "".join(lines).replace('""', ""))
    return Dialect(" ", quoting=not stray_quotes)


def _score(lines: list[str], delimiter: str) -> tuple[float, bool, int, float]:
    rows = []
    for line in lines:
        with suppress(InputError):
            rows += [cells for _, cells in Dialect(delimiter).rows([line]) if len(cells) > 1]
    if not rows:
        return -1, False, 0, 0
    lengths = Counter(map(len, rows))
    length = max(lengths, key=lambda length: (lengths[length], length))
    cells = [cell.strip() for row in rows if len(row) == length for cell in row[:40]]
    n_numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
    share = n_numbers / len(cells)
    # Commas and spaces also occur inside values: numbers among words count less, and rarer marks win ties.
    return (
        n_numbers / (4 if delimiter == " " and share < 0.5 else 1),
        delimiter in "\t;|",
        lengths[length],
        share,
    )


def find_decimal(sample: Sequence[Sequence[str]], delimiter: str | None) -> str | None:
    """Return the decimal mark that the sample shows, or None if it has only whole numbers."""
    marked: dict[str, list[str]] = {".": [], ",": []}
    beside_whole = False
    for column in zip(*sample, strict=True):
        cells = [without_unit(cell) for cell in column if "." in cell or "," in cell]
        if cells and kind_of_column(column) is Kind.NUMBER:
            beside_whole |= any(without_unit(cell).lstrip("-").isdigit() for cell in column)
            for cell in filter(NUMBER.fullmatch, cells):
                marked[max(".,", key=cell.rfind)].append(cell)
        if len(marked["."]) > 200 and delimiter != ";":
            break
    sure = {
        mark: sum(not GROUPED[OTHER_MARK[mark]].fullmatch(cell) for cell in cells)
        for mark, cells in marked.items()
    }
    mark = max(marked, key=lambda mark: (sure[mark], len(marked[mark])))
    if not marked[mark]:
        return None
    if sure[mark]:
        return mark
    if any(cell.count(mark) > 1 for cell in marked[mark]):
        return OTHER_MARK[mark]
    if (delimiter != ";") if mark == "," else (delimiter == ";" and beside_whole):
        raise ambiguous(
            f"In {quoted(marked[mark][0])}, the {mark!r} could be a decimal mark or a thousands separator. "
            "Set decimal to '.' or ','.",
            "decimal",
        )
    return mark
