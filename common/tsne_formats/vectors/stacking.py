"""From a vector for each row to a matrix: sparse if any vector is, and with NaN where one is missing."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from tsne_base.errors import InputError
from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import to_cell
from tsne_formats.refusals import invalid, no_rows, quoted
from tsne_formats.source import Source
from tsne_formats.vectors.spellings import BrokenVectorError, SparseVector, Vector, is_absent, parse_vector

Place = Callable[[int], str]  # names a row in the file's own terms


def stack_cells(cells: Iterable[Any], name: int | str, place: Place, source: Source) -> Matrix:
    def vectors() -> Iterator[Vector | None]:
        for row, cell in enumerate(cells):
            try:
                yield None if is_absent(cell) else _required(cell)
            except BrokenVectorError as error:
                detail = f"{place(row)}, column {quoted(name)}: {quoted(to_cell(cell))} {error}."
                raise invalid(detail, row=row, column=name) from None

    return stack(vectors(), place, source, name)


def stack(
    vectors: Iterable[Vector | None], place: Place, source: Source, name: int | str | None = None
) -> Matrix:
    numbers = bytearray()  # of the dense vectors; it grows in place, so they are never held twice
    dense_rows: list[int] = []
    sparse: dict[int, SparseVector] = {}
    width = None
    n_rows = 0
    for row, vector in enumerate(vectors):
        n_rows += 1
        if vector is None:
            continue
        width = vector.size if width is None else width
        if vector.size is not None and vector.size != width:
            raise other_length(place(row), row, vector.size, width or 0, name)
        if isinstance(vector, SparseVector):
            sparse[row] = vector
        else:
            numbers += vector.data
            dense_rows.append(row)
    if not sparse and not dense_rows:
        raise no_rows() if name is None else no_vectors(name)
    if width is None:
        width = 1 + max(int(vector.indices.max(initial=0)) for vector in sparse.values())
    dense = np.frombuffer(numbers).reshape(len(dense_rows), width)
    if len(dense_rows) == n_rows:
        return dense

    other_rows = np.delete(np.arange(n_rows), list(sparse))
    source.allow(dense.itemsize * len(other_rows) * width, f"A matrix of {n_rows:,} x {width:,}")
    with_gaps = np.full((len(other_rows), width), np.nan)
    with_gaps[np.searchsorted(other_rows, dense_rows)] = dense
    return _merged(sparse, with_gaps, other_rows, source) if sparse else with_gaps


def other_length(place: str, row: int, length: int, width: int, name: int | str | None) -> InputError:
    where = "" if name is None else f" in {quoted(name)}"
    detail = f"{place} has {length:,} values{where}, but the first has {width:,}."
    return invalid(detail, row=row, column=min(length, width) if name is None else name)


def no_vectors(name: int | str) -> InputError:
    return invalid(
        f"Column {quoted(name)} is empty. Export the data again with its vectors: "
        "a vector store leaves them out unless it is asked. If there are none, name it in exclude_columns.",
        column=name,
    )


def _required(cell: Any) -> Vector:
    if (vector := parse_vector(cell)) is None:
        raise BrokenVectorError(
            "is not a list of numbers, nor floats in base64. Save it as a list of numbers"
        )
    return vector


def _merged(
    sparse: dict[int, SparseVector], dense: np.ndarray, dense_rows: np.ndarray, source: Source
) -> Matrix:
    from tsne_formats.readers.arrays.sparse import from_coordinates

    rows, columns = np.nonzero(dense)
    vectors = sparse.values()
    sparse_rows = np.repeat(list(sparse), [len(vector.values) for vector in vectors])
    return from_coordinates(
        np.concatenate([dense[rows, columns], *(vector.values for vector in vectors)]),
        np.concatenate([dense_rows[rows], sparse_rows]),
        np.concatenate([columns, *(vector.indices for vector in vectors)]),
        (len(dense) + len(sparse), dense.shape[1]),
        source,
    )
