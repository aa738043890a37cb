"""What passes between a caller and its reading process: JSON for the words, and files for the arrays."""

import mmap
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tsne_base.errors import InputError, Notice
from tsne_base.matrices import Matrix
from tsne_formats.context import Context
from tsne_formats.options import ReadOptions
from tsne_formats.source import Source
from tsne_formats.table import Annotations, Table, Upload


class File(msgspec.Struct):
    path: str
    allowance: int

    @classmethod
    def of(cls, source: Source, spare_path: Path) -> "File":
        if isinstance(source.content, Path):
            return cls(str(source.content.resolve()), source.allowance)
        spare_path.write_bytes(source.content)
        return cls(str(spare_path), source.allowance)

    def source(self) -> Source:
        return Source(Path(self.path), self.allowance)


class Request(msgspec.Struct):
    folder: str
    data: File
    metadata: File | None
    options: ReadOptions
    context: Context
    seconds: float


class View(msgspec.Struct):
    """An array that the caller can map where it lies."""

    path: str
    offset: int
    shape: tuple[int, ...]
    dtype: str
    fortran_order: bool

    def mapped(self) -> np.ndarray:
        return Source(Path(self.path), 0).view(
            self.offset, self.shape, np.dtype(self.dtype), self.fortran_order
        )


class Read(msgspec.Struct, tag=True):
    parameters: dict[str, Any]
    table: tuple[Annotations, dict[str, Any], list[Notice]] | None = None
    arrays: list[View] = []  # the dense matrix, or the three parts of a sparse one
    shape: tuple[int, ...] = ()


class Refused(msgspec.Struct, tag=True):
    error: dict[str, Any]


class Failed(msgspec.Struct, tag=True):
    """A fault of ours, not of the file."""

    traceback: str


def pack_upload(folder: Path, upload: Upload) -> Read:
    if (table := upload.table) is None:
        return Read(upload.parameters)
    words = (table.annotations, table.description, table.warnings)
    matrix = table.features
    arrays = [matrix] if isinstance(matrix, np.ndarray) else [matrix.data, matrix.indices, matrix.indptr]
    views = [_view(array, folder / f"array{number}") for number, array in enumerate(arrays)]
    return Read(upload.parameters, words, views, matrix.shape)


def _view(array: np.ndarray, spare_path: Path) -> View:
    fortran_order = np.isfortran(array)
    if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap):
        return View(str(array.filename), array.offset, array.shape, array.dtype.str, fortran_order)
    (array.T if fortran_order else array).tofile(spare_path)
    return View(str(spare_path), 0, array.shape, array.dtype.str, fortran_order)


def unpack_reply(encoded: bytes) -> Upload:
    reply = msgspec.json.decode(encoded, type=Read | Refused | Failed)
    if isinstance(reply, Refused):
        raise InputError(**reply.error)
    if isinstance(reply, Failed):
        raise RuntimeError(f"The reading process failed:\n{reply.traceback}")
    return Upload(reply.table and Table(_features(reply), *reply.table), reply.parameters)


def _features(reply: Read) -> Matrix:
    arrays = [view.mapped() for view in reply.arrays]
    if len(arrays) == 1:
        return arrays[0]
    from scipy.sparse import csr_array

    # Copied, since SciPy sorts and prunes in place.
    return csr_array(tuple(map(np.array, arrays)), reply.shape)
