"""Matrix Market, sparse or dense."""

import io
from pathlib import Path

import numpy as np
import scipy.io

from tsne_base.matrices import canonical
from tsne_formats.frame import Frame, MatrixGrid
from tsne_formats.options import ReadOptions
from tsne_formats.readers.sparse import check_shape
from tsne_formats.refusals import no_rows, unreadable
from tsne_formats.source import Source, size_of


def read(text: Source, options: ReadOptions) -> Frame:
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


def _stream(text: Source) -> Path | io.BytesIO:
    """SciPy reads a path faster than a stream, but would take its suffix to mean compression."""
    content = text.content
    return (
        content
        if isinstance(content, Path) and content.suffix not in (".gz", ".bz2")
        else io.BytesIO(text.read())
    )
