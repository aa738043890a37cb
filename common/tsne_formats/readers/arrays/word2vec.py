"""word2vec's binary form: a line of counts, and then each word, a space and its float32 values."""

import numpy as np

from tsne_formats.frame import Frame, MatrixGrid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import unreadable
from tsne_formats.source import Source
from tsne_formats.table import Cell

FLOAT = np.dtype("<f4")


def read(source: Source, options: ReadOptions, input_format: str) -> Frame:
    content = source.read()
    at = content.index(b"\n") + 1
    n_words, width = map(int, content[:at].split())
    vector_bytes = width * FLOAT.itemsize
    words: list[Cell] = []
    numbers = bytearray()
    while 0 <= (space := content.find(b" ", at)) < len(content) - vector_bytes:
        # The original program ends each vector with a line break, and gensim does not.
        words.append(content[at:space].lstrip(b"\n").decode(errors="replace"))
        at = space + 1 + vector_bytes
        numbers += content[space + 1 : at]
    if len(words) != n_words or content[at:].strip():
        raise unreadable(
            f"The file is damaged or cut short: it promises {n_words:,} words, but {len(words):,} follow."
        )
    matrix = np.frombuffer(numbers, FLOAT).reshape(n_words, width)
    return Frame(MatrixGrid(matrix), RowAttributes({"word": words}, "word"))
