"""A text table's first lines, and the preambles with which some programs announce their tables."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from tsne_formats.readers.text.dialect import records_of
from tsne_formats.readers.text.sniffing import is_blank
from tsne_formats.refusals import unknown_format, unreadable
from tsne_formats.source import Source

# The head is this much text, which is more than most titles take, and then this many records.
HEAD_CHARACTERS = 4096
HEAD_EXTRA_RECORDS = 8
GEO_TABLE = (b"!series_matrix_table_begin", b"!series_matrix_table_end")
# As psql prints a table.
RULE_BELOW_HEADER = re.compile(rb"[^\n]*+\n(-++(\+-++)++)\r?\n")
ROW_COUNT = re.compile(rb"\(\d+ rows?\)\s*\Z")
GCT = re.compile(rb"#1\.[23]\s*\n\d+\s+\d+(?:[ \t]+(\d+)[ \t]+(\d+))?")


def without_wrapping(text: Source) -> tuple[Source, int | None]:
    """Return the text less anything after its table, and the number of lines above the table if it says."""
    start = text.read(HEAD_CHARACTERS)
    if rule := RULE_BELOW_HEADER.match(start):
        content = text.read()
        body = ROW_COUNT.sub(b"", content[rule.end(1) :])
        return Source(content[: rule.start(1)] + body, text.allowance), None
    if gct := GCT.match(start):
        if int(gct[2] or 0):
            raise unreadable("The file is GCT 1.3, with rows that describe its columns. Save it as GCT 1.2.")
        return text, 2
    if start.startswith(b"!Series_"):
        begin, end = GEO_TABLE
        content = text.read().partition(end)[0]
        if begin in content:
            return Source(content, text.allowance), content.count(b"\n", 0, content.index(begin)) + 1
    return text, None


def read_head(text: Source, skipped: int) -> list[str]:
    """Return enough lines to get past any title and see a few rows, however long they are."""
    head = list(_first_lines(islice(text.lines(), skipped, None)))
    if any("\0" in line for line in head):
        raise unknown_format()
    return head


def _first_lines(lines: Iterable[str]) -> Iterator[str]:
    n_characters = n_extra = 0
    for record in records_of(lines):
        yield from record
        if not is_blank(record[0]):
            n_characters += sum(map(len, record))
            n_extra += n_characters > HEAD_CHARACTERS
        if n_extra >= HEAD_EXTRA_RECORDS:
            return
