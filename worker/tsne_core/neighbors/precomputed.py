"""Neighbours from given distances: a square matrix of all of them, or a sparse graph of some."""

import numpy as np
from scipy import sparse

from tsne_base.blocks import blocks
from tsne_base.matrices import entry_rows
from tsne_core.neighbors.space import BLOCK_DISTANCES, Nearest, Neighbors, Space, smallest
from tsne_core.preparing.scales import in_units, typical_size
from tsne_core.progress import Advance


class MatrixSpace(Space):
    """Some rows of a matrix, and the same columns. Queries are numbers of rows."""

    squared = True

    def __init__(self, matrix: np.ndarray, rows: np.ndarray) -> None:
        self.n_rows = len(rows)
        self._matrix = matrix
        self._rows = rows
        self._unit = typical_size(matrix[rows[:: len(rows) // 16 + 1]])

    def take(self, rows: slice | np.ndarray) -> np.ndarray:
        return np.arange(self.n_rows)[rows]

    def distances_from(self, queries: np.ndarray) -> np.ndarray:
        distances = self._matrix[self._rows[queries]]
        if self.n_rows < len(self._matrix):
            distances = distances[:, self._rows]
        distances = in_units(distances.astype(float, order="C"), self._unit)
        distances[np.arange(len(queries)), queries] = np.inf
        return _squares_beyond_nearest(distances)

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self._matrix[self._rows[first], self._rows[second]]


class GraphSpace(MatrixSpace):
    """A stored entry is an edge, even if it is zero; any other pair is infinitely far apart."""

    knows_all_pairs = False

    def __init__(self, graph: sparse.csr_array) -> None:
        self.n_rows = graph.shape[0]
        self._graph = graph
        self._unit = typical_size(graph.data[:: graph.nnz // 10_000 + 1])

    def neighbors(self, k: int, advance: Advance) -> Neighbors:
        width = max(1, np.diff(self._graph.indptr).max())
        found = Nearest.empty(self.n_rows, min(k, width))
        for block in blocks(self.n_rows, BLOCK_DISTANCES // width):
            ids, distances = self._edges(block, width)
            places, _ = smallest(_squares_beyond_nearest(distances), k, out=found.part(block))
            found.ids[block] = np.take_along_axis(ids, places, axis=1)
            advance(block.stop / self.n_rows)
        return Neighbors(np.arange(self.n_rows, dtype=np.int32), found, weight_found=None)

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the lengths of edges; a pair that has none gets 0."""
        return self._graph[first, second]

    def _edges(self, block: slice, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Return some rows' edges to other rows, padded to a rectangle."""
        part = self._graph[block]
        is_edge = np.arange(width) < np.diff(part.indptr)[:, None]
        ids, distances = np.zeros(is_edge.shape, np.int32), np.full(is_edge.shape, np.inf)
        ids[is_edge] = part.indices
        is_loop = part.indices == entry_rows(part) + block.start
        distances[is_edge] = np.where(is_loop, np.inf, in_units(part.data.astype(float), self._unit))
        return ids, distances


def _squares_beyond_nearest(distances: np.ndarray) -> np.ndarray:
    """Return d² less the row's smallest, which changes no affinity, and keeps small gaps in float32."""
    distances = distances.clip(0)  # rounding may have left some just below
    nearest = np.nan_to_num(distances.min(axis=1, keepdims=True), posinf=0)
    return ((distances - nearest) * (distances + nearest)).astype(np.float32)
