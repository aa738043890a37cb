"""Blobs in a folder: a file for each, which holds its arrays one after another, and which readers map."""

import errno
import math
import mmap
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tsne_jobs.arrays.chunks import bytes_in, chunks_of
from tsne_jobs.arrays.disk import OUT_OF_SPACE, Disk, claim_space
from tsne_jobs.arrays.interface import MARK, Arrays, BlobGoneError, Files, Manifest, Pulse, manifest_of
from tsne_jobs.errors import DiskFullError, StorageAwayError
from tsne_jobs.settings import MIB

ALIGNMENT = 64  # a cache line, and the widest vector
CHUNK_BYTES = MIB
# Redis often shares the disk, and its own fsync waits for whatever is being flushed.
SYNC_CHUNKS = 16


class Folder(Files):
    def __init__(self, path: Path) -> None:
        self.address = path.as_uri()
        self._path = path

    def write(self, blob: str, arrays: Arrays, pulse: Pulse) -> None:
        offsets, size = _layout(manifest_of(arrays))
        self._require_mark()
        with self._errors(), self._durable_file(blob) as file:
            claim_space(file.fileno(), size)
            for name, array in arrays.items():
                file.seek(offsets[name])
                for count, chunk in enumerate(chunks_of(array, CHUNK_BYTES), 1):
                    file.write(chunk)
                    if count % SYNC_CHUNKS == 0:
                        os.fsync(file.fileno())
                        pulse()
            file.truncate(size)

    def read(
        self, blob: str, manifest: Manifest, names: Collection[str], *, spool: bool, pulse: Pulse
    ) -> dict[str, np.ndarray]:
        offsets, size = _layout(manifest)
        with self._errors():
            memory = self._mapped(blob)
        if len(memory) != size:
            raise BlobGoneError
        return {
            name: np.ndarray(manifest[name][1], manifest[name][0], memory, offsets[name]) for name in names
        }

    def remove(self, blob: str) -> None:
        self._require_mark()
        with self._errors():
            (self._path / blob).unlink(missing_ok=True)

    def blobs(self) -> Iterator[str]:
        with self._errors():
            return iter([path.name for path in self._path.glob("*")])

    def read_mark(self) -> str | None:
        with self._errors(), suppress(FileNotFoundError):
            return (self._path / MARK).read_text().strip() or None
        return None

    def write_mark(self, service_id: str) -> None:
        with self._errors():
            self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._durable_file(MARK) as file:
                file.write(service_id.encode())
                file.truncate()

    def disk(self) -> Disk | None:
        """Return None while the folder is away, so that what needs only Redis goes on."""
        with suppress(OSError):
            return Disk.of(self._path)
        return None

    def _mapped(self, blob: str) -> mmap.mmap:
        """Copy-on-write, because numba would compile each kernel again for an array that is read-only."""
        try:
            with (self._path / blob).open("rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        except (FileNotFoundError, ValueError):  # ValueError: the file is empty
            self._require_mark()
            raise BlobGoneError from None

    def _require_mark(self) -> None:
        """A volume that is not mounted looks like an empty folder."""
        with self._errors():
            (self._path / MARK).stat()

    @contextmanager
    def _durable_file(self, name: str) -> Iterator[BinaryIO]:
        with os.fdopen(os.open(self._path / name, os.O_RDWR | os.O_CREAT, 0o660), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        folder = os.open(self._path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno == errno.ENOMEM:
                raise MemoryError from error
            if error.errno in OUT_OF_SPACE:
                raise DiskFullError from error
            raise StorageAwayError(error.strerror or type(error).__name__) from error


def _layout(manifest: Manifest) -> tuple[dict[str, int], int]:
    """Return where each array starts, and the size of the file."""
    offsets, end = {}, 0
    for name, (dtype, shape) in manifest.items():
        offsets[name] = end
        end += math.ceil(bytes_in(dtype, shape) / ALIGNMENT) * ALIGNMENT
    return offsets, end
