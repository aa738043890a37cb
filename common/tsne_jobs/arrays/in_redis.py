"""A blob's bytes in Redis, as fields of the hash that has its manifest.

One large value would stall Redis for seconds and take several copies' worth of memory; chunks do neither.
"""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from tsne_jobs.arrays.chunks import allocate, batches, named_chunks
from tsne_jobs.arrays.interface import Arrays, BlobGoneError, Manifest, Place, Pulse
from tsne_jobs.connection import Connection, key
from tsne_jobs.settings import MIB

CHUNK_BYTES = MIB
BATCH_CHUNKS = 8
# A blob that no job holds yet is cleared away this long after its last write.
STAGING_SECONDS = 60


class InRedis(Place):
    def __init__(self, connection: Connection, *, even_if_full: bool = False) -> None:
        self._connection = connection
        self._even_if_full = even_if_full

    def write(self, blob: str, arrays: Arrays, pulse: Pulse) -> None:
        put = self._put_by_script if self._even_if_full else self._put_directly
        for batch in batches(named_chunks(arrays, CHUNK_BYTES), BATCH_CHUNKS):
            put(blob, dict(batch))
            pulse()

    def read(
        self, blob: str, manifest: Manifest, names: Collection[str], *, spool: bool, pulse: Pulse
    ) -> dict[str, np.ndarray]:
        arrays = allocate(manifest, names, spool=spool)
        for batch in batches(named_chunks(arrays, CHUNK_BYTES), BATCH_CHUNKS):
            fields, destinations = zip(*batch, strict=True)
            for destination, chunk in zip(destinations, self.fields(blob, *fields), strict=True):
                if chunk is None:
                    raise BlobGoneError
                destination[:] = chunk
            pulse()
        return arrays

    def fields(self, blob: str, *names: str) -> Any:
        with self._connection.errors():
            return self._connection.redis.hmget(key("blob", blob), list(names))

    def _put_directly(self, blob: str, fields: dict[Any, Any]) -> None:
        with self._connection.errors(), self._connection.redis.pipeline() as transaction:
            transaction.hset(key("blob", blob), mapping=fields)
            transaction.expire(key("blob", blob), STAGING_SECONDS)
            transaction.execute()

    def _put_by_script(self, blob: str, fields: dict[Any, Any]) -> None:
        """Only a script may write to a full Redis. Its chunks are copied twice more."""
        self._connection.run(
            "put_fields",
            *fields.values(),
            blob=blob,
            names=list(fields),
            staged=[blob],
            seconds=STAGING_SECONDS,
        )


def count_chunks(arrays: Arrays) -> int:
    return sum(math.ceil(array.nbytes / CHUNK_BYTES) for array in arrays.values())
