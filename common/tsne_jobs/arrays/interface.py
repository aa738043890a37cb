"""Blobs, and what a place must do to keep their bytes.

A blob is a set of named arrays under one id. It is written once, before the job that will hold it, and
lives as long as any job does hold it. Redis always has its manifest; its bytes lie in some `Place`.
"""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping

import numpy as np

from tsne_jobs.errors import ConflictError

Arrays = Mapping[str, np.ndarray]
Manifest = dict[str, tuple[str, tuple[int, ...]]]  # each array's type and shape, in the order of writing
Pulse = Callable[[], None]  # called between the steps of a long read or write; what it raises stops that


class BlobGoneError(ConflictError):
    def __init__(self) -> None:
        super().__init__("The data was deleted, or expired, while it was in use.", code="data_gone")


class Place(ABC):
    """Any method may raise UnavailableError."""

    @abstractmethod
    def write(self, blob: str, arrays: Arrays, pulse: Pulse) -> None:
        """Return only once the bytes would outlast a power cut."""

    @abstractmethod
    def read(
        self, blob: str, manifest: Manifest, names: Collection[str], *, spool: bool, pulse: Pulse
    ) -> dict[str, np.ndarray]:
        """Raise BlobGoneError if any part is missing. `spool` keeps large arrays out of memory."""


class Files(Place):
    """A place outside Redis. Nothing in it expires by itself."""

    address: str  # its URL, without any secret

    @abstractmethod
    def remove(self, blob: str) -> None:
        """Remove whatever there is of the blob."""

    @abstractmethod
    def blobs(self) -> Iterator[str]:
        """Yield the names that it holds, those of half-written blobs among them."""

    @abstractmethod
    def read_mark(self) -> str | None:
        """Return the id of the service whose files these are, if they are marked."""

    @abstractmethod
    def write_mark(self, service_id: str) -> None: ...


MARK = "service-id"
ID_BYTES = 12


def new_blob_id() -> str:
    return secrets.token_hex(ID_BYTES)


def is_blob_id(name: str) -> bool:
    return len(name) == 2 * ID_BYTES and set(name) <= set("0123456789abcdef")


def size_of(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())


def manifest_of(arrays: Arrays) -> Manifest:
    return {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
