"""Named arrays in Redis: a hash of raw chunks and a manifest. Nothing is pickled.

One large value would stall Redis for seconds and take several copies' worth of memory; chunks do neither.
"""

import math
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import msgspec
import numpy as np

from tsne_jobs.arrays.interface import Arrays, ArrayStore, BlobGoneError, new_blob_id, size_of
from tsne_jobs.connection import Connection, key, redis_errors
from tsne_jobs.errors import UnavailableError
from tsne_jobs.monitoring.metrics import read_statistics
from tsne_jobs.settings import MIB

Field = tuple[str, bytes | memoryview]
Item = TypeVar("Item")

CHUNK_BYTES = MIB
BATCH_CHUNKS = 8
# A blob that no job holds yet expires this long after its last write, so a writer that dies leaves nothing.
STAGING_SECONDS = 60
SPOOL_ABOVE_BYTES = 64 * MIB
# A search can be done again and a job cannot, so searches leave the last of the room to jobs.
SEARCHES_UP_TO = 0.5  # of `maxmemory`


class RedisArrayStore(ArrayStore):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def stage(self, blob: str, arrays: Arrays, *, even_if_full: bool = False) -> None:
        write = self._write_even_if_full if even_if_full else self._write
        for batch in _batches(_fields(arrays)):
            write(blob, dict(batch))

    def discard(self, blobs: Collection[str]) -> None:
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

    def keep_search(self, data: str, search: Arrays) -> None:
        with suppress(UnavailableError):
            memory = read_statistics(self._connection)
            if memory.max_bytes and memory.used_bytes + size_of(search) > SEARCHES_UP_TO * memory.max_bytes:
                return
            blob = new_blob_id()
            self.stage(blob, search)
            self._connection.run("attach_search", data=data, search=blob)

    def load_search(self, data: str) -> dict[str, np.ndarray] | None:
        with suppress(UnavailableError, BlobGoneError):
            return self.read(self._get(data, ["search"])[0].decode())
        return None

    def _write(self, blob: str, fields: dict[Any, Any]) -> None:
        with redis_errors(), self._connection.redis.pipeline() as transaction:
            transaction.hset(key("blob", blob), mapping=fields)
            transaction.expire(key("blob", blob), STAGING_SECONDS)
            transaction.execute()

    def _write_even_if_full(self, blob: str, fields: dict[Any, Any]) -> None:
        self._connection.run(
            "put_fields", *fields.values(), blob=blob, names=list(fields), seconds=STAGING_SECONDS
        )

    def _get(self, blob: str, fields: Collection[str]) -> list[bytes]:
        with redis_errors():
            values: Any = self._connection.redis.hmget(key("blob", blob), list(fields))
        if None in values:
            raise BlobGoneError
        return values


def _fields(arrays: Arrays) -> Iterator[Field]:
    """Yield the chunks, then the fields that describe them."""
    for name, array in arrays.items():
        values = array.reshape(-1) if array.flags.c_contiguous else array.flat
        step = CHUNK_BYTES // array.itemsize
        for index, start in enumerate(range(0, array.size, step)):
            yield f"{name}:{index}", values[start : start + step].view(np.uint8).data
    yield "bytes", b"%d" % size_of(arrays)
    yield "manifest", msgspec.json.encode({name: (a.dtype.str, a.shape) for name, a in arrays.items()})
    yield "chunks", b"%d" % sum(math.ceil(array.nbytes / CHUNK_BYTES) for array in arrays.values())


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
