"""What sets word2vec's and GloVe's text apart from other space-separated tables."""

import re

from tsne_formats.columns.cells import Kind, kind_of_column
from tsne_formats.readers.text.dialect import Dialect
from tsne_formats.readers.text.layout import Layout
from tsne_formats.refusals import unreadable

COUNT_LINE = re.compile(r"\s*(\d{1,10}) +(\d{1,10})\s*", re.ASCII)


def promised_words(lines: list[str], dialect: Dialect, input_format: str | None) -> int | None:
    """Return the number of words that word2vec's first line gives, or None if this is no such file."""
    filled = [line for line in lines if line.strip()]
    counts = COUNT_LINE.fullmatch(filled[0]) if len(filled) > 1 else None
    if input_format == "word2vec":
        if counts is None:
            raise unreadable(
                "A word2vec file starts with its numbers of words and dimensions; this does not."
            )
        return int(counts[1])
    if counts is None or input_format is not None or dialect.delimiter != " ":
        return None
    fits = any(len(line.split()) == int(counts[2]) + 1 > 2 for line in filled[1:])
    return int(counts[1]) if fits else None


def is_glove(dialect: Dialect, layout: Layout) -> bool:
    """Whether each line is a word of its own and then numbers, with no header above them."""
    if dialect.delimiter != " " or layout.header is not None:
        return False
    words, *vectors = zip(*layout.sample, strict=True)
    kinds = set(map(kind_of_column, vectors))
    return kind_of_column(words) is Kind.TEXT and kinds == {Kind.NUMBER} and len(set(words)) == len(words)
