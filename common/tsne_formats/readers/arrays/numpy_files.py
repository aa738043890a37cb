""".npy, and .npz with dense arrays or one of SciPy's sparse matrices. Nothing is ever unpickled."""

import math
import zipfile
import zlib
from typing import IO

import numpy as np

from tsne_base.errors import Notice
from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import to_cell
from tsne_formats.frame import Frame, MatrixGrid
from tsne_formats.options import ReadOptions
from tsne_formats.readers.arrays.named import frame_of_arrays
from tsne_formats.refusals import listing, quoted, unreadable
from tsne_formats.source import Source, size_of

Header = tuple[tuple[int, ...], bool, np.dtype]  # the shape, whether the order is Fortran's, and the type
PICKLED = "The array holds pickled objects, which are never loaded. Save it as numbers, with numpy.stack."


def read(source: Source, options: ReadOptions, input_format: str) -> Frame:
    if input_format == "npz":
        return _read_npz(source, options)
    return Frame(MatrixGrid(_mapped(source, 0, size_of(source.content))))


def _mapped(source: Source, start: int, end: int) -> np.ndarray:
    """Return the array whose .npy form lies between these two offsets."""
    with source.open() as file:
        file.seek(start)
        shape, fortran_order, dtype = _header(file, source)
        offset = file.tell()
    if dtype.hasobject:
        raise unreadable(PICKLED)
    n_bytes, n_present = math.prod(shape) * dtype.itemsize, end - offset
    if n_present != n_bytes:
        raise unreadable(
            f"The .npy header promises {n_bytes:,} bytes for shape {shape}, but {n_present:,} follow it."
        )
    return source.view(offset, shape, dtype, fortran_order)


def _header(file: IO[bytes], source: Source) -> Header:
    major, _ = np.lib.format.read_magic(file)
    parse = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, fortran_order, dtype = parse(file)
    source.allow(
        math.prod(max(1, length) for length in shape) * max(1, dtype.itemsize), f"An array of shape {shape}"
    )
    return shape, fortran_order, dtype


def _read_npz(source: Source, options: ReadOptions) -> Frame:
    members = {
        member.removesuffix(".npy"): member for member in source.archive_members() if member.endswith(".npy")
    }
    with source.open() as file, zipfile.ZipFile(file) as archive:

        def header_of(name: str) -> Header:
            with archive.open(members[name]) as member:
                return _header(member, source)

        def load(name: str) -> np.ndarray:
            with archive.open(members[name]) as member:
                if (entry := archive.getinfo(members[name])).compress_type != zipfile.ZIP_STORED:
                    return np.lib.format.read_array(member, allow_pickle=False)
                # Opening a member leaves the archive's file at the member's first byte.
                return _stored_member(source, file.tell(), entry)

        headers = {name: header_of(name) for name in members}
        shapes = {name: shape for name, (shape, _, dtype) in headers.items() if not dtype.hasobject}
        pickled = [name for name in headers if name not in shapes]
        if options.matrix in pickled or (pickled and not any(len(shape) > 1 for shape in shapes.values())):
            raise unreadable(PICKLED)
        if {"format", "shape", "data"} <= shapes.keys() and options.matrix is None:
            return Frame(MatrixGrid(_sparse({name: load(name) for name in shapes}, source)))
        frame = frame_of_arrays(shapes, load, options.matrix)
    if pickled:
        message = (
            f"These arrays are pickled, and were left out: {listing(pickled)}. Save them with astype(str)."
        )
        frame.warnings.append(Notice("labels_left_out", message))
    return frame


def _stored_member(source: Source, start: int, entry: zipfile.ZipInfo) -> np.ndarray:
    if zlib.crc32(source.view(start, (entry.file_size,), np.dtype(np.uint8)).data) != entry.CRC:
        raise unreadable(f"The file is damaged: {quoted(entry.filename)} fails its checksum.")
    return _mapped(source, start, start + entry.file_size)


def _sparse(arrays: dict[str, np.ndarray], source: Source) -> Matrix:
    from tsne_formats.readers.arrays import sparse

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
