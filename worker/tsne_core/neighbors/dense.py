"""Neighbours among dense rows: exact for a few, and otherwise approximate at a measured recall."""

from functools import cached_property

import numpy as np

from tsne_core.neighbors.ivf.index import InvertedFile
from tsne_core.neighbors.panels import Panels, pair_distances
from tsne_core.neighbors.space import Nearest, Neighbors, Space
from tsne_core.primitives.panels import METRICS, SQUARED
from tsne_core.progress import Advance, within

EXACT_UP_TO = 3000
TARGET_RECALL = 0.975
SAMPLE_ROWS = 192


class DenseSpace(Space):
    def __init__(self, rows: np.ndarray, metric: str) -> None:
        self.rows = rows
        self.n_rows = len(rows)
        self.squared = metric == "euclidean"
        # Between unit rows, the squared distance is twice the cosine distance.
        self.metric = METRICS.get(metric, SQUARED)
        self._indexes: dict[int, tuple[InvertedFile, int]] = {}

    def take(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.rows[rows]

    def distances_from(self, queries: np.ndarray) -> np.ndarray:
        return self._panels.distances_from(queries, self.metric)

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return pair_distances(self.metric, self.rows, first, second)

    def neighbors(self, k: int, advance: Advance) -> Neighbors:
        if self._is_small(k):
            return super().neighbors(k, advance)
        index, n_probes = self._tuned_index(k, within(advance, 0, 0.25))
        places = np.arange(self.n_rows, dtype=np.int32)
        found = Nearest.empty(self.n_rows, k)
        for batch in index.batches(self.n_rows, n_probes):
            index.search_own(self.rows[index.order[batch]], n_probes, places[batch], found.part(batch))
            advance(0.25 + 0.7 * batch.stop / self.n_rows)

        # These are other rows than the ones that chose the number of probes.
        sample = self._sample(seed=1)
        exact = self._exact_for(index.order[sample], k, within(advance, 0.95, 1))
        unrounded = self.between(index.order[sample].repeat(k), index.order[found.ids[sample].ravel()])
        is_true = unrounded.reshape(-1, k) <= exact.distances.max(axis=1, keepdims=True) * (1 + 1e-5)
        del self._panels  # a copy of the data, which the next stages have no use for
        return Neighbors(index.order, found, float(is_true.mean()))

    def nearest(self, queries: np.ndarray, k: int, advance: Advance) -> Nearest:
        if self._is_small(k):
            return super().nearest(queries, k, advance)
        if k not in self._indexes:
            self._indexes[k] = self._tuned_index(k, within(advance, 0, 0))
            del self._panels
        index, n_probes = self._indexes[k]
        found = Nearest.empty(len(queries), k)
        for batch in index.batches(len(queries), n_probes):
            index.search_new(queries[batch], n_probes, found.part(batch))
            advance(batch.stop / len(queries))
        return Nearest(index.order[found.ids], found.distances)

    @cached_property
    def _panels(self) -> Panels:
        return Panels.pack(self.rows)

    def _is_small(self, k: int) -> bool:
        return self.n_rows <= max(EXACT_UP_TO, 20 * k)

    def _tuned_index(self, k: int, advance: Advance) -> tuple[InvertedFile, int]:
        """Build the index, and count how many cells a query must probe to reach the target recall."""
        index = InvertedFile(self.rows, self.metric, within(advance, 0, 0.8))
        sample = self._sample(seed=0)
        exact = self._exact_for(sample, k, within(advance, 0.8, 1))
        by_distance = np.argsort(index.centroids.distances_from(self.rows[sample]), axis=1, kind="stable")
        ranks = np.take_along_axis(np.argsort(by_distance, axis=1), index.cell_of_row[exact.ids], axis=1)
        return index, int(np.quantile(ranks, TARGET_RECALL, method="higher")) + 1

    def _sample(self, seed: int) -> np.ndarray:
        return (
            np.random.default_rng(seed + 1).choice(self.n_rows, SAMPLE_ROWS, replace=False).astype(np.int32)
        )

    def _exact_for(self, rows: np.ndarray, k: int, advance: Advance) -> Nearest:
        return self.exact_nearest(self.rows[rows], k, advance, own=rows)
