""".npy, and .npz with dense arrays or one of SciPy's sparse matrices. Nothing is ever unpickled."""

import math
import zipfile
import zlib
from typing import IO

import numpy as np

from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import to_cell
from tsne_formats.columns.roles import best_id_name
from tsne_formats.frame import Frame, MatrixGrid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.readers.choice import choose_matrix
from tsne_formats.refusals import invalid, listing, quoted, unreadable
from tsne_formats.source import Source, size_of


def read(source: Source, options: ReadOptions) -> Frame:
    if options.input_format == "npz":
        return _read_npz(source, options)
    return Frame(MatrixGrid(_mapped(source, 0, size_of(source.content))))


def _mapped(source: Source, start: int, end: int) -> np.ndarray:
    """Return the array whose .npy form lies between these two offsets."""
    with source.open() as file:
        file.seek(start)
        shape, fortran_order, dtype = _header(file, source)
        offset = file.tell()
    n_bytes, n_present = math.prod(shape) * dtype.itemsize, end - offset
    if n_present != n_bytes:
        raise unreadable(
            f"The .npy header promises {n_bytes:,} bytes for shape {shape}, but {n_present:,} follow it."
        )
    return source.view(offset, shape, dtype, fortran_order)


def _header(file: IO[bytes], source: Source) -> tuple[tuple[int, ...], bool, np.dtype]:
    major, _ = np.lib.format.read_magic(file)
    parse = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, fortran_order, dtype = parse(file)
    if dtype.hasobject:
        raise unreadable(
            "The array holds pickled objects, which are never loaded. Save it as numbers or as str."
        )
    source.allow(
        math.prod(max(1, length) for length in shape) * max(1, dtype.itemsize), f"An array of shape {shape}"
    )
    return shape, fortran_order, dtype


def _read_npz(source: Source, options: ReadOptions) -> Frame:
    members = {
        member.removesuffix(".npy"): member for member in source.archive_members() if member.endswith(".npy")
    }
    with source.open() as file, zipfile.ZipFile(file) as archive:

        def shape_of(name: str) -> tuple[int, ...]:
            with archive.open(members[name]) as member:
                return _header(member, source)[0]

        def load(name: str) -> np.ndarray:
            with archive.open(members[name]) as member:
                if (entry := archive.getinfo(members[name])).compress_type != zipfile.ZIP_STORED:
                    return np.lib.format.read_array(member, allow_pickle=False)
                # Opening a member leaves the archive's file at the member's first byte.
                return _stored_member(source, file.tell(), entry)

        shapes = {name: shape_of(name) for name in members}
        if {"format", "shape", "data"} <= shapes.keys() and options.matrix is None:
            return Frame(MatrixGrid(_sparse({name: load(name) for name in shapes}, source)))
        name = choose_matrix([name for name, shape in shapes.items() if len(shape) == 2], options.matrix)
        if name is None:
            raise invalid(f"The file has no array of two dimensions. It has {listing(shapes)}.")
        grid = MatrixGrid(load(name))
        beside = [other for other, shape in shapes.items() if shape == shapes[name][:1]]
        columns = {other: list(map(to_cell, load(other).tolist())) for other in beside}
    return Frame(grid, RowAttributes(columns, best_id_name(columns)), {"matrix": name})


def _stored_member(source: Source, start: int, entry: zipfile.ZipInfo) -> np.ndarray:
    if zlib.crc32(source.view(start, (entry.file_size,), np.dtype(np.uint8)).data) != entry.CRC:
        raise unreadable(f"The file is damaged: {quoted(entry.filename)} fails its checksum.")
    return _mapped(source, start, start + entry.file_size)


def _sparse(arrays: dict[str, np.ndarray], source: Source) -> Matrix:
    from tsne_formats.readers import sparse

    layout, shape = to_cell(arrays["format"].item()), arrays["shape"].tolist()
    if layout in ("csr", "csc"):
        return sparse.from_compressed(
            layout == "csr", arrays["data"], arrays["indices"], arrays["indptr"], shape, source
        )
    if layout == "coo":
        rows, columns = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
        return sparse.from_coordinates(arrays["data"], rows, columns, shape, source)
    raise unreadable(
        f"A sparse matrix must be saved as CSR, CSC or COO, not as {listing([layout])}. Use tocsr()."
    )
