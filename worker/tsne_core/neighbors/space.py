"""What the later stages need from any kind of input: distances, and nearest neighbours."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numba import prange

from tsne_base.blocks import blocks
from tsne_core.primitives import selection
from tsne_core.primitives.jit import CHUNKS, chunk_range, parallel_kernel
from tsne_core.progress import Advance

NO_ROW = -1
BLOCK_DISTANCES = 2**21  # a block of them stays in the processor's cache


class Nearest(NamedTuple):
    """Each query's nearest rows, in no order. A place with no row has an infinite distance."""

    ids: np.ndarray  # int32, (n_queries, k)
    distances: np.ndarray  # float32

    @staticmethod
    def empty(n_queries: int, k: int) -> "Nearest":
        return Nearest(np.empty((n_queries, k), np.int32), np.empty((n_queries, k), np.float32))

    def part(self, queries: slice | np.ndarray) -> "Nearest":
        return Nearest(self.ids[queries], self.distances[queries])

    def nearest_first(self) -> "Nearest":
        order = np.argsort(self.distances, axis=1, kind="stable")
        return Nearest(*(np.take_along_axis(values, order, axis=1) for values in self))

    def narrow(self, k: int) -> "Nearest":
        """Keep the nearest k."""
        if k >= self.ids.shape[1]:
            return self
        places, distances = smallest(self.distances, k)
        return Nearest(np.take_along_axis(self.ids, places, axis=1), distances)


class Neighbors(NamedTuple):
    """All rows' neighbours. Rows are renumbered so that near ones lie together in memory."""

    order: np.ndarray  # the original number of each row
    nearest: Nearest  # in the new numbers
    weight_found: float | None  # the share of the true affinities that lies on them; None if they were given

    def in_own_order(self, k: int) -> Nearest:
        """Return each row's nearest k, with the rows' original numbers."""
        ids, distances = self.nearest.narrow(k)
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(places))
        return Nearest(self.order[ids], distances).part(places)


class Space(ABC):
    """PreparedRows rows under a metric. Distances may be scaled or squared, which keeps their order."""

    n_rows: int
    metric: int  # as the kernels number them
    knows_all_pairs = True
    squared: bool = False  # whether its distances are already the squares that a Gaussian takes

    @abstractmethod
    def take(self, rows: slice | np.ndarray) -> Any:
        """Return some of its own rows, as queries."""

    @abstractmethod
    def distances_from(self, queries: Any) -> np.ndarray:
        """Return the distance from each query to every row."""

    @abstractmethod
    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the distance of each pair of rows."""

    def neighbors(self, k: int, advance: Advance) -> Neighbors:
        """Find each row's k nearest others. This default compares all pairs."""
        own = np.arange(self.n_rows, dtype=np.int32)
        return Neighbors(own, self.exact_nearest(self.take(slice(None)), k, advance, own), weight_found=1.0)

    def nearest(self, queries: Any, k: int, advance: Advance) -> Nearest:
        """Find the k nearest rows to each new row. No query's answer depends on the others."""
        return self.exact_nearest(queries, k, advance)

    def exact_nearest(self, queries: Any, k: int, advance: Advance, own: np.ndarray | None = None) -> Nearest:
        n_queries = queries.shape[0]
        found = Nearest.empty(n_queries, k)
        for block in self.query_blocks(n_queries):
            distances = self.distances_from(queries[block])
            smallest(distances, k, None if own is None else own[block], found.part(block))
            advance(block.stop / n_queries)
        return found

    def query_blocks(self, n_queries: int) -> list[slice]:
        return blocks(n_queries, max(16, BLOCK_DISTANCES // self.n_rows))


def smallest(
    distances: np.ndarray, k: int, own: np.ndarray | None = None, out: Nearest | None = None
) -> Nearest:
    """Find the columns of each row's k smallest finite distances, leaving out the row's `own`."""
    found = Nearest.empty(len(distances), k) if out is None else out
    _select(distances, np.full(len(distances), NO_ROW, np.int32) if own is None else own, *found)
    return found


@parallel_kernel
def _select(matrix: np.ndarray, own: np.ndarray, out_ids: np.ndarray, out_distances: np.ndarray) -> None:
    k = out_ids.shape[1] + 1  # one of them may be the row itself
    for chunk in prange(CHUNKS):
        distances = np.empty(selection.buffer_size(k), np.float32)
        ids = np.empty(selection.buffer_size(k), np.int32)
        for row in chunk_range(chunk, len(matrix)):
            count = selection.scan(matrix[row], k, distances, ids)
            selection.write_nearest(distances, ids, 0, count, own[row], out_distances[row], out_ids[row])
