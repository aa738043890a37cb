"""Arrays cut into chunks of raw bytes, and put together again. Nothing is pickled, or copied whole."""

import math
import tempfile
from collections.abc import Collection, Iterator
from itertools import islice
from typing import TypeVar

import numpy as np

from tsne_jobs.arrays.disk import claim_space
from tsne_jobs.arrays.interface import Arrays, Manifest
from tsne_jobs.settings import MIB

Item = TypeVar("Item")

SPOOL_ABOVE_BYTES = 64 * MIB


def chunks_of(array: np.ndarray, chunk_bytes: int) -> Iterator[memoryview]:
    """Yield the array's bytes in row-major order, whatever its own order."""
    array = np.atleast_1d(array)
    row_bytes = array[:1].nbytes
    for start in range(0, array.nbytes, chunk_bytes):
        first_row, offset = divmod(start, row_bytes)
        rows = np.ascontiguousarray(array[first_row : math.ceil((start + chunk_bytes) / row_bytes)])
        yield rows.reshape(-1).view(np.uint8).data[offset : offset + chunk_bytes]


def named_chunks(arrays: Arrays, chunk_bytes: int) -> Iterator[tuple[str, memoryview]]:
    """The chunks of arrays from `allocate` are views, which may be written to."""
    for name, array in arrays.items():
        for index, chunk in enumerate(chunks_of(array, chunk_bytes)):
            yield f"{name}:{index}", chunk


def allocate(manifest: Manifest, names: Collection[str], *, spool: bool) -> dict[str, np.ndarray]:
    return {name: _empty(*manifest[name], spool) for name in names}


def bytes_in(dtype: str, shape: tuple[int, ...]) -> int:
    return math.prod(shape) * np.dtype(dtype).itemsize


def batches(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    while batch := list(islice(items, size)):
        yield batch


def _empty(dtype: str, shape: tuple[int, ...], spool: bool) -> np.ndarray:
    if not spool or bytes_in(dtype, shape) <= SPOOL_ABOVE_BYTES:
        return np.empty(shape, dtype)
    with tempfile.TemporaryFile() as file:
        # A page that found no room on the disk would kill the process.
        claim_space(file.fileno(), bytes_in(dtype, shape))
        return np.memmap(file, dtype, "w+", shape=shape)
