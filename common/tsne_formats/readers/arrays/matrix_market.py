"""Matrix Market, sparse or dense."""

import io
import re
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np
import scipy.io

from tsne_base.matrices import canonical
from tsne_formats.frame import Frame, MatrixGrid
from tsne_formats.options import ReadOptions
from tsne_formats.readers.arrays.sparse import check_shape
from tsne_formats.refusals import ambiguous, no_rows, unreadable
from tsne_formats.source import Source, size_of

BLOCK_BYTES = 1 << 18  # searched once for each character, so it should stay in the processor's cache
AS_PYTHON_WRITES = bytes.maketrans(b",dD", b".ee")  # a decimal comma, and Fortran's exponent


def read(text: Source, options: ReadOptions, input_format: str) -> Frame:
    header = _header(text)
    if b"%metadata_json" in header and not options.transpose and options.input_format is None:
        raise ambiguous(
            "This is Cell Ranger's matrix, which has a row for each gene. To map the cells, set transpose to "
            "true, and send barcodes.tsv as metadata. To map the genes, set input_format to mtx.",
            "transpose",
        )
    text = _as_scipy_reads(text, header)
    size = size_of(text.content)
    n_rows, n_columns, n_entries, layout, _, symmetry = scipy.io.mminfo(_stream(text))
    check_shape((n_rows, n_columns), text)
    if n_rows == 0 or n_columns == 0:
        raise no_rows()
    # An entry takes two bytes at the least, and only half of a symmetric array is written.
    if (n_rows * n_columns if layout == "array" else n_entries) > size:
        raise unreadable(f"The header promises {n_entries:,} entries, which {size:,} bytes cannot hold.")
    if symmetry != "general" and n_rows != n_columns:
        raise unreadable(
            f"The header calls a matrix of {n_rows:,} x {n_columns:,} {symmetry}, but it is not square."
        )
    matrix = scipy.io.mmread(_stream(text), spmatrix=False)
    return Frame(MatrixGrid(matrix if isinstance(matrix, np.ndarray) else canonical(matrix)))


def _header(text: Source) -> bytes:
    """Return the banner and the comments."""
    with text.open() as file:
        lines = list(takewhile(lambda line: line.startswith(b"%") or line.isspace(), file))
    return b"".join(lines)


def _as_scipy_reads(text: Source, header: bytes) -> Source:
    """SciPy ends a number at the first character that it does not expect, and says nothing of the rest."""
    banner, _, comments = header.partition(b"\n")
    unexpected = b",dD" + (b".eE" if b"integer" in banner.lower() else b"")
    with text.open() as file:
        file.seek(len(header))
        blocks = iter(partial(file.read, BLOCK_BYTES), b"")
        if not any(character in block for block in blocks for character in unexpected):
            return text
    body = text.read()[len(header) :].translate(AS_PYTHON_WRITES)
    return Source(re.sub(rb"(?i)integer", b"real", banner) + b"\n" + comments + body, text.allowance)


def _stream(text: Source) -> Path | io.BytesIO:
    """SciPy reads a path faster than a stream, but would take its suffix to mean compression."""
    content = text.content
    return (
        content
        if isinstance(content, Path) and content.suffix not in (".gz", ".bz2")
        else io.BytesIO(text.read())
    )
