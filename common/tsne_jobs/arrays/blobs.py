"""Named arrays in Redis: a hash of raw chunks and a manifest. Nothing is pickled.

One large value would stall Redis for seconds and take several copies' worth of memory; chunks do neither.
"""

import math
import secrets
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import msgspec
import numpy as np

from tsne_jobs.connection import Connection, key, redis_errors
from tsne_jobs.errors import ConflictError, UnavailableError
from tsne_jobs.settings import MIB

Arrays = Mapping[str, np.ndarray]
Field = tuple[str, bytes | memoryview]
Item = TypeVar("Item")

CHUNK_BYTES = MIB
BATCH_CHUNKS = 8
# A blob that no job holds yet expires this long after its last write, so a writer that dies leaves nothing.
STAGING_SECONDS = 60
SPOOL_ABOVE_BYTES = 64 * MIB


class BlobGoneError(ConflictError):
    def __init__(self) -> None:
        super().__init__("The data was deleted, or expired, while it was in use.", code="data_gone")


def size_of(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())


def fields_of(arrays: Arrays) -> Iterator[Field]:
    """Yield the chunks, then the fields that describe them."""
    for name, array in arrays.items():
        values = array.reshape(-1) if array.flags.c_contiguous else array.flat
        step = CHUNK_BYTES // array.itemsize
        for index, start in enumerate(range(0, array.size, step)):
            yield f"{name}:{index}", values[start : start + step].view(np.uint8).data
    yield "bytes", b"%d" % size_of(arrays)
    yield "manifest", msgspec.json.encode({name: (a.dtype.str, a.shape) for name, a in arrays.items()})
    yield "chunks", b"%d" % sum(math.ceil(array.nbytes / CHUNK_BYTES) for array in arrays.values())


def new_blob_id() -> str:
    return secrets.token_hex(12)


class Blobs:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def stage(self, blob: str, arrays: Arrays) -> None:
        """Write a blob that expires unless a job takes hold of it. Refused when Redis is full."""
        for batch in _batches(fields_of(arrays)):
            with redis_errors(), self._connection.redis.pipeline() as transaction:
                transaction.hset(key("blob", blob), mapping=dict(batch))
                transaction.expire(key("blob", blob), STAGING_SECONDS)
                transaction.execute()

    def stage_even_if_full(self, blob: str, arrays: Arrays) -> None:
        for batch in _batches(fields_of(arrays)):
            names, values = zip(*batch, strict=True)
            self._connection.run("put_fields", *values, blob=blob, names=names, seconds=STAGING_SECONDS)

    def discard(self, blobs: Collection[str]) -> None:
        """Remove those that no job holds. If Redis is away, their expiry sees to it."""
        with suppress(UnavailableError):
            self._connection.run("discard", blobs=list(blobs))

    def read(
        self,
        blob: str,
        names: Collection[str] | None = None,
        *,
        spool: bool = False,
        between_batches: Callable[[], None] = lambda: None,
    ) -> dict[str, np.ndarray]:
        """Return the blob's arrays, or those of `names` that it has. `spool` keeps large ones on disk."""
        manifest = msgspec.json.decode(self._get(blob, ["manifest"])[0])
        arrays = {
            name: _allocate(np.dtype(dtype), tuple(shape), spool)
            for name, (dtype, shape) in manifest.items()
            if names is None or name in names
        }
        for batch in _batches(_destinations(arrays)):
            fields, destinations = zip(*batch, strict=True)
            for destination, chunk in zip(destinations, self._get(blob, fields), strict=True):
                destination[:] = chunk
            between_batches()
        return arrays

    def _get(self, blob: str, fields: Collection[str]) -> list[bytes]:
        with redis_errors():
            values: Any = self._connection.redis.hmget(key("blob", blob), list(fields))
        if None in values:
            raise BlobGoneError
        return values


def _allocate(dtype: np.dtype, shape: tuple[int, ...], spool: bool) -> np.ndarray:
    if not spool or math.prod(shape) * dtype.itemsize <= SPOOL_ABOVE_BYTES:
        return np.empty(shape, dtype)
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, dtype, "w+", shape=shape)


def _destinations(arrays: Arrays) -> Iterator[tuple[str, memoryview]]:
    for name, array in arrays.items():
        memory = array.reshape(-1).view(np.uint8).data
        for index, start in enumerate(range(0, array.nbytes, CHUNK_BYTES)):
            yield f"{name}:{index}", memory[start : start + CHUNK_BYTES]


def _batches(items: Iterator[Item]) -> Iterator[list[Item]]:
    while batch := list(islice(items, BATCH_CHUNKS)):
        yield batch
