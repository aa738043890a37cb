"""How large arrays are kept: all that the API and the workers know of it.

A blob is a set of named arrays under one id. It is written once, before the job that will hold it, and
lives as long as any job does hold it.
"""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping

import numpy as np

from tsne_jobs.errors import ConflictError

Arrays = Mapping[str, np.ndarray]


class BlobGoneError(ConflictError):
    def __init__(self) -> None:
        super().__init__("The data was deleted, or expired, while it was in use.", code="data_gone")


class ArrayStore(ABC):
    @abstractmethod
    def stage(self, blob: str, arrays: Arrays, *, even_if_full: bool = False) -> None:
        """Write a blob that goes away unless a job takes hold of it. Results are written `even_if_full`."""

    @abstractmethod
    def discard(self, blobs: Collection[str]) -> None:
        """Remove those that no job holds. It never fails, since they would go away in any case."""

    @abstractmethod
    def read(
        self,
        blob: str,
        names: Collection[str] | None = None,
        *,
        spool: bool = False,
        between_batches: Callable[[], None] = lambda: None,
    ) -> dict[str, np.ndarray]:
        """Return the blob's arrays, or those of `names` that it has. `spool` keeps large ones on disk."""

    @abstractmethod
    def keep_search(self, data: str, search: Arrays) -> None:
        """Keep a neighbour search beside its data, if there is room to spare."""

    @abstractmethod
    def load_search(self, data: str) -> dict[str, np.ndarray] | None:
        """Return the search that is kept beside this data, if there is one."""


def new_blob_id() -> str:
    return secrets.token_hex(12)


def size_of(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())
