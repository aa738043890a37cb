"""The one place that chooses where large arrays are kept."""

from tsne_jobs.arrays.in_redis import RedisArrayStore
from tsne_jobs.arrays.interface import ArrayStore
from tsne_jobs.connection import Connection


def open_array_store(connection: Connection) -> ArrayStore:
    return RedisArrayStore(connection)
