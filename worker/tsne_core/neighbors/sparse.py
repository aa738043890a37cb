"""Neighbours among sparse rows: exact while that is quick, and otherwise approximate at a measured recall."""

import numba
import numpy as np
from scipy import sparse

from tsne_base.blocks import blocks
from tsne_core.neighbors import sparse_scan
from tsne_core.neighbors.approximate.nn_descent import Candidates, Compared, descend
from tsne_core.neighbors.approximate.postings import first_guess
from tsne_core.neighbors.approximate.recall import RecallSample
from tsne_core.neighbors.exact_pairs import exact_distances
from tsne_core.neighbors.space import NO_ROW, Nearest, Neighbors, Space
from tsne_core.planning.search_cost import is_small, sparse_seconds_per_row
from tsne_core.primitives.jit import CHUNKS
from tsne_core.primitives.panels import METRICS, SQUARED
from tsne_core.primitives.sparse_rows import Compressed
from tsne_core.progress import Advance, within

SECONDS_PER_REPORT = 0.2
FEWEST_GUESSED = 30  # with shorter lists, NN-descent has too little to go on


class SparseSpace(Space):
    def __init__(self, rows: sparse.csr_array, metric: str) -> None:
        self.rows = rows
        self.n_rows = rows.shape[0]
        self.squared = metric == "euclidean"
        self.metric = METRICS.get(metric, SQUARED)
        self._by_row, self._by_column = Compressed.of(rows), Compressed.of(rows.tocsc())
        self._summaries = sparse_scan.summarize(self.metric, self._by_row)
        self._index = (self._by_row, self._by_column, self._summaries)

    def take(self, rows: slice | np.ndarray) -> sparse.csr_array:
        return self.rows[rows]

    def distances_from(self, queries: sparse.csr_array) -> np.ndarray:
        distances = np.empty((queries.shape[0], self.n_rows), np.float32)
        sparse_scan.fill_distances(self.metric, Compressed.of(queries), *self._index, distances)
        return distances

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        rows, places = np.unique(np.stack([first, second]), return_inverse=True)
        return exact_distances(self.metric, self.rows[rows].astype(float), *places)

    def neighbors(self, k: int, advance: Advance) -> Neighbors:
        exact, approximate = sparse_seconds_per_row(np.diff(self._by_column.starts), self.n_rows, k)
        if is_small(self.n_rows, k) or exact <= approximate:
            return super().neighbors(k, advance)
        return self.approximate_neighbors(k, advance)

    def approximate_neighbors(self, k: int, advance: Advance) -> Neighbors:
        n_guessed, order = max(k, FEWEST_GUESSED), np.arange(self.n_rows, dtype=np.int32)
        sample = RecallSample(self, n_guessed, within(advance, 0, 0.05))
        lists = (self._by_row, self._by_column, self._summaries[0])
        found = first_guess(self.metric, *lists, n_guessed, self._measure, within(advance, 0.05, 0.6))
        recall = descend(
            found,
            Compared.nothing(self.n_rows),
            self._measure,
            lambda: sample.measure(order, found),
            within(advance, 0.6, 1),
        )
        return Neighbors(order, found.narrow(k), recall.weight)

    def exact_nearest(
        self, queries: sparse.csr_array, k: int, advance: Advance, own: np.ndarray | None = None
    ) -> Nearest:
        n_queries = queries.shape[0]
        found = Nearest.empty(n_queries, k)
        own = np.full(n_queries, NO_ROW, np.int32) if own is None else own
        seconds_per_query, _ = sparse_seconds_per_row(np.diff(self._by_column.starts), self.n_rows, k)
        for block in blocks(n_queries, max(CHUNKS, SECONDS_PER_REPORT / seconds_per_query)):
            sparse_scan.search(
                self.metric, Compressed.of(queries[block]), own[block], *self._index, *found.part(block)
            )
            advance(block.stop / n_queries)
        return found

    def _measure(self, block: slice, candidates: Candidates) -> None:
        sparse_scan.list_distances(
            self.metric, self._by_row, self._summaries, block.start, numba.get_num_threads(), *candidates
        )
