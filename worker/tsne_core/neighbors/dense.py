"""Neighbours among dense rows: exact for a few, and otherwise approximate at a measured recall."""

import math
from functools import cached_property

import numpy as np

from tsne_base.blocks import blocks
from tsne_core.neighbors.approximate.nn_descent import descend
from tsne_core.neighbors.approximate.recall import Recall, RecallSample
from tsne_core.neighbors.ivf.index import InvertedFile
from tsne_core.neighbors.panels import Panels, pair_distances
from tsne_core.neighbors.space import Nearest, Neighbors, Space
from tsne_core.planning.params import SCORED_NEIGHBORS
from tsne_core.planning.search_cost import (
    EXACT_UP_TO,
    GUESSING_SCAN,
    LONG_SCAN,
    LONGEST_SCAN,
    SHORT_SCAN,
    is_small,
    scan_unit,
)
from tsne_core.primitives.panels import METRICS, SQUARED
from tsne_core.progress import Advance, unreported, within

# A scan is enough if it finds this share of all the neighbours; or if it is long, that of the ten nearest.
FULL_RECALL, NEAREST_RECALL = 0.975, 0.985
CACHED_VALUES = (
    2**20
)  # rows of this many values stay in the last-level cache while the queries pass over them


class DenseSpace(Space):
    def __init__(self, rows: np.ndarray, metric: str) -> None:
        self.rows = rows
        self._metric_name = metric
        self.n_rows = len(rows)
        self.squared = metric == "euclidean"
        # Between unit rows, the squared distance is twice the cosine distance.
        self.metric = METRICS.get(metric, SQUARED)
        self._indexes: dict[int, InvertedFile] = {}

    def take(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.rows[rows]

    def distances_from(self, queries: np.ndarray) -> np.ndarray:
        return self._panels.distances_from(queries, self.metric)

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return pair_distances(self.metric, self.rows, first, second)

    def neighbors(self, k: int, advance: Advance) -> Neighbors:
        if is_small(self.n_rows, k):
            return super().neighbors(k, advance)
        sample = RecallSample(self, k, within(advance, 0, 0.05))
        index = InvertedFile(self.rows, self.metric, sample, within(advance, 0.05, 0.15))
        cells_per_unit = scan_unit(k) * index.n_cells / self.n_rows
        for_all = _quantile(index.probes_needed, FULL_RECALL)
        for_nearest = _quantile(index.probes_needed[:, :SCORED_NEIGHBORS], NEAREST_RECALL)
        enough = min(for_all, max(for_nearest, math.ceil(SHORT_SCAN * cells_per_unit)))
        if enough > LONG_SCAN * cells_per_unit:
            found, recall = _search(
                index, math.ceil(GUESSING_SCAN * cells_per_unit), sample, within(advance, 0.15, 1)
            )
            if recall.shortfall <= 1 or enough > LONGEST_SCAN * cells_per_unit:
                return Neighbors(index.order, found, recall.weight)
            del found
            advance = within(advance, 1, 1)
        found, recall = _search(index, enough, sample, within(advance, 0.15, 1))
        return Neighbors(index.order, found, recall.weight)

    def nearest(self, queries: np.ndarray, k: int, advance: Advance) -> Nearest:
        if is_small(self.n_rows, k):
            return super().nearest(queries, k, advance)
        if k not in self._indexes:
            waiting = within(advance, 0, 0)
            self._indexes[k] = InvertedFile(self.rows, self.metric, RecallSample(self, k, waiting), waiting)
            self._indexes[k].fill(1, waiting)
        index = self._indexes[k]
        return index.search_new(queries, _quantile(index.probes_needed, FULL_RECALL), advance)

    def exact_nearest(
        self, queries: np.ndarray, k: int, advance: Advance, own: np.ndarray | None = None
    ) -> Nearest:
        """Pass over many rows a part at a time, so that they are neither copied whole nor read twice."""
        parts = blocks(self.n_rows, max(CACHED_VALUES / self.rows.shape[1], EXACT_UP_TO, 20 * k))
        if len(parts) == 1:
            return super().exact_nearest(queries, k, advance, own)
        found = Nearest.empty(len(queries), 0)
        for part in parts:
            some_rows = DenseSpace(self.rows[part], self._metric_name)
            own_there = None if own is None else own - np.int32(part.start)
            ids, distances = some_rows.exact_nearest(queries, k, unreported, own_there)
            ids += part.start
            found = Nearest(np.hstack([found.ids, ids]), np.hstack([found.distances, distances])).narrow(k)
            advance(part.stop / self.n_rows)
        return found

    @cached_property
    def _panels(self) -> Panels:
        return Panels.pack(self.rows)


def _search(
    index: InvertedFile, n_probes: int, sample: RecallSample, advance: Advance
) -> tuple[Nearest, Recall]:
    """Scan so many cells for each row, and run NN-descent if that has not found enough."""
    index.fill(n_probes, within(advance, 0, 0.2))
    found, compared = index.search_own(within(advance, 0.2, 0.75))
    recall = descend(
        found, compared, index.measure, lambda: sample.measure(index.order, found), within(advance, 0.75, 1)
    )
    index.dequantize(found)
    return found, recall


def _quantile(counts: np.ndarray, share: float) -> int:
    return int(np.quantile(counts, share, method="higher"))
