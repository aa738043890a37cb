"""How a text table is punctuated: its delimiter and its quotes, by which lines are split into rows."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tsne_base.errors import InputError
from tsne_formats.columns.cells import NUMBER
from tsne_formats.refusals import quoted, unreadable
from tsne_formats.vectors.spellings import CLOSING, OPENING

NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}
SPACED_CELL = re.compile(r'"((?:[^"]|"")*+)"(?![^ \t\r\n])|([^ \t\r\n]+)')
OPEN_QUOTE = re.compile(r'(^|[,;\t|] *+)"([^"]|"")*+$')
MAX_RECORD_CHARACTERS = 1 << 20  # past which a quotation is more likely never to be closed
LIST_START = re.compile(r"[\w.]*+[\[({]++(\s*+-?[\d.][-+\d.eE]*+,?)?")

# Its default, 128 KiB, is less than a document kept beside its vector may need.
csv.field_size_limit(1 << 24)


@dataclass(frozen=True)
class Dialect:
    """A space stands for any run of spaces and tabs. In a vocabulary, a quotation mark is a word."""

    delimiter: str
    quoting: bool = True
    vector_length: int | None = None  # of word vectors: whatever precedes that many values is the word
    has_bare_lists: bool = False  # lists in brackets, with no quotation marks round their delimiters

    def rows(self, lines: Iterable[str], first_number: int = 1) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that is not blank, with the number of the line on which it starts."""
        split = self._spaced_rows if self.delimiter == " " else self._separated_rows
        for number, cells in split(lines, first_number):
            if any(map(str.strip, cells)):
                yield number, self._with_whole_lists(cells) if self.has_bare_lists else cells

    def _spaced_rows(self, lines: Iterable[str], first_number: int) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(lines, first_number):
            if self.quoting and '"' in line:
                cells = [bare or inner.replace('""', '"') for inner, bare in SPACED_CELL.findall(line)]
            else:
                # Not `split()`: a vocabulary may have words made of other kinds of space.
                cells = list(filter(None, line.rstrip("\r\n").replace("\t", " ").split(" ")))
            if self.quoting and cells[:1] == ["#"]:
                # A comment's mark is no column of its own.
                cells[:2] = [" ".join(cells[:2])]
            if self.vector_length and len(cells) > self.vector_length + 1:
                phrase = cells[: -self.vector_length]
                if not any("." in word and NUMBER.fullmatch(word) for word in phrase[1:]):
                    cells[: len(phrase)] = [" ".join(phrase)]
            yield number, cells

    def _with_whole_lists(self, pieces: list[str]) -> list[str]:
        cells: list[list[str]] = []
        depth = 0
        for piece in pieces:
            if depth > 0:
                cells[-1].append(piece)
            else:
                cells.append([piece])
            if depth > 0 or LIST_START.match(piece):
                depth += sum(map(piece.count, OPENING)) - sum(map(piece.count, CLOSING))
        return list(map(self.delimiter.join, cells))

    def _separated_rows(self, lines: Iterable[str], first_number: int) -> Iterator[tuple[int, list[str]]]:
        row_lines: list[str] = []

        def remembered() -> Iterator[str]:
            for line in lines:
                row_lines.append(line)
                yield line

        quote = '"' if self.quoting else None
        number = first_number
        try:
            for cells in csv.reader(
                remembered(), delimiter=self.delimiter, skipinitialspace=True, quotechar=quote
            ):
                if len(row_lines) > 1 and self._has_stray_quote(row_lines):
                    cell = next((cell for cell in cells if "\n" in cell or "\r" in cell), "")
                    raise unreadable(
                        f"Line {number} opens a quotation that it does not close: {quoted(cell)}."
                    )
                yield number, cells
                number += len(row_lines)
                row_lines.clear()
        except csv.Error as error:
            raise unreadable(f"Line {number} cannot be split into values: {error}.") from None

    def _has_stray_quote(self, lines: list[str]) -> bool:
        """A value may span lines if it is closed as RFC 4180 says, unless all the lines are like rows."""
        unpadded = [re.sub(rf'" +(?={re.escape(self.delimiter)}|\r?$)', '"', line) for line in lines]
        try:
            next(csv.reader(unpadded, delimiter=self.delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return True
        rows = [line.strip().split(self.delimiter) for line in lines if line.strip()]
        patterns = {tuple(bool(NUMBER.fullmatch(cell.strip())) for cell in row) for row in rows}
        return len(patterns) == 1 and len(rows[0]) > 1 and any(patterns.pop())


def records_of(lines: Iterable[str]) -> Iterator[list[str]]:
    """Group the lines that a quoted value spans, before it is known what the delimiter is."""
    record: list[str] = []
    n_characters = 0
    for line in lines:
        has_odd_quotes = line.count('"') % 2 == 1
        is_open = not has_odd_quotes if record else has_odd_quotes and bool(OPEN_QUOTE.search(line))
        record.append(line)
        n_characters += len(line)
        if not is_open or n_characters > MAX_RECORD_CHARACTERS:
            yield record
            record, n_characters = [], 0
    yield from ([line] for line in record)


def given_delimiter(text: str) -> str:
    delimiter = NAMED_DELIMITERS.get(text, text)
    if len(delimiter) != 1 or delimiter in '"\r\n\0' or delimiter.isalnum() or not delimiter.isascii():
        raise InputError(
            f"delimiter must be a punctuation mark, tab or space; got {quoted(text)}.", field="delimiter"
        )
    return delimiter
