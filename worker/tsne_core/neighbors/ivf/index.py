"""An index of dense rows: k-means cells, of which a query searches only the nearest few."""

import math
from functools import cached_property

import numpy as np

from tsne_base.blocks import blocks
from tsne_core.neighbors.ivf.centroids import WORK_PER_CALL, Centres
from tsne_core.neighbors.ivf.quantizer import FINEST, Rounding
from tsne_core.neighbors.ivf.scan import QUERIES_PER_TASK, make_visits
from tsne_core.neighbors.panels import Panels
from tsne_core.neighbors.space import NO_ROW, Nearest
from tsne_core.primitives.panels import ROUNDED, SQUARED
from tsne_core.progress import Advance, within


class CellIndex:
    """Rows are numbered by their place in `order`: cell after cell, and near cells close together."""

    def __init__(self, rows: np.ndarray, metric: int, advance: Advance) -> None:
        self.n_cells = len(rows) // max(48, round(0.35 * math.sqrt(len(rows))))
        self._rows = rows
        self._metric = metric
        rounding = Rounding.suited_to(rows)
        self._rounding = rounding if metric == SQUARED else None
        self.centres = Centres(rows, self.n_cells, rounding, within(advance, 0, 0.4))
        self.cell_of_row = self.centres.assign(rows, within(advance, 0.4, 1))
        self.order = np.argsort(self.cell_of_row, kind="stable").astype(np.int32)

    def batches(self, n_queries: int, n_probes: int) -> list[slice]:
        """Cut the queries into batches that take about a tenth of a second."""
        work = self._rows.size * n_probes / self.n_cells + self.centres.work_per_row
        return blocks(
            n_queries, np.clip(WORK_PER_CALL // work // QUERIES_PER_TASK // 4, 1, 8) * 4 * QUERIES_PER_TASK
        )

    def search_own(self, rows: np.ndarray, n_probes: int, own: np.ndarray, out: Nearest) -> None:
        """Find the neighbours of some of the index's own rows, among rounded rows where that is safe."""
        if not self._rounding:
            self._search(self._metric, rows, n_probes, own, out)
            return
        self._search(ROUNDED, rows, n_probes, own, out)
        # One twin may as well be at distance 0; among several, the order matters.
        doubtful = np.flatnonzero(np.count_nonzero(out.distances < FINEST**2, axis=1) > 1)
        np.divide(out.distances, self._rounding.scale**2, out=out.distances)
        self._search_again(SQUARED, rows, doubtful, n_probes, own, out)
        if len(doubtful) > len(rows) / 3:
            self._rounding = None

    def search_new(self, queries: np.ndarray, n_probes: int, out: Nearest) -> None:
        self._search(self._metric, queries, n_probes, np.full(len(queries), NO_ROW, np.int32), out)

    @cached_property
    def _cells(self) -> Panels:
        return self._in_cells(self._rows)

    @cached_property
    def _rounded_cells(self) -> Panels:
        return self._in_cells(self._round(self._rows))

    def _in_cells(self, rows: np.ndarray) -> Panels:
        return Panels.pack(rows, self.order, np.bincount(self.cell_of_row, minlength=self.n_cells))

    def _round(self, rows: np.ndarray) -> np.ndarray:
        assert self._rounding
        return self._rounding(rows)

    def _search(self, metric: int, queries: np.ndarray, n_probes: int, own: np.ndarray, out: Nearest) -> None:
        """Find each query's nearest rows, other than its `own`, in its `n_probes` nearest cells."""
        probes = self.centres.nearest(queries, n_probes)
        # The nearest cells go first: they set a tight limit, which spares work on the others.
        closest = min(n_probes, 3) - 1
        is_far = probes.distances > np.partition(probes.distances, closest)[:, closest, None]
        visits = probes.ids + is_far * np.int32(self.n_cells)
        if metric == ROUNDED:
            make_visits(metric, self._round(queries), own, visits, self._rounded_cells, *out)
        else:
            make_visits(metric, queries, own, visits, self._cells, *out)
        if n_probes < self.n_cells:
            short = np.flatnonzero(np.isinf(out.distances[:, -1]))  # their cells held too few rows
            self._search_again(metric, queries, short, min(2 * n_probes, self.n_cells), own, out)

    def _search_again(
        self,
        metric: int,
        queries: np.ndarray,
        chosen: np.ndarray,
        n_probes: int,
        own: np.ndarray,
        out: Nearest,
    ) -> None:
        if len(chosen):
            again = out.part(chosen)
            self._search(metric, queries[chosen], n_probes, own[chosen], again)
            out.ids[chosen], out.distances[chosen] = again
