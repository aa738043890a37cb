"""A fit's neighbour search, kept beside its data so that `data_from` need not repeat it."""

from contextlib import suppress
from typing import Any

import numpy as np

from tsne_jobs.arrays.blobs import Arrays, BlobGoneError, Blobs, new_blob_id, size_of
from tsne_jobs.connection import Connection, key, redis_errors
from tsne_jobs.errors import UnavailableError
from tsne_jobs.monitoring.metrics import read_statistics

# A search can be done again and a job cannot, so searches leave the last of the room to jobs.
USABLE_SHARE = 0.5


def load_search(connection: Connection, data: str) -> dict[str, np.ndarray] | None:
    with suppress(UnavailableError, BlobGoneError), redis_errors():
        blob: Any = connection.redis.hget(key("blob", data), "search")
        return blob and Blobs(connection).read(blob.decode())
    return None


def keep_search(connection: Connection, data: str, search: Arrays) -> None:
    """Store the search if Redis is there and has room to spare."""
    with suppress(UnavailableError):
        memory = read_statistics(connection)
        if memory.max_bytes and memory.used_bytes + size_of(search) > USABLE_SHARE * memory.max_bytes:
            return
        blob = new_blob_id()
        Blobs(connection).stage(blob, search)
        connection.run("attach_search", data=data, search=blob)
