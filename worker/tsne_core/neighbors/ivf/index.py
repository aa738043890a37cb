"""An index of dense rows: k-means cells, of which a query searches only the nearest few."""

import math
from functools import cached_property

import numpy as np

from tsne_base.blocks import blocks
from tsne_core.neighbors.ivf.centroids import WORK_PER_CALL, Centroids
from tsne_core.neighbors.ivf.quantizer import FINEST, ScalarQuantizer
from tsne_core.neighbors.ivf.scan import QUERIES_PER_TASK, scan_cells
from tsne_core.neighbors.panels import Panels
from tsne_core.neighbors.space import NO_ROW, Nearest
from tsne_core.primitives.panels import QUANTIZED, SQUARED
from tsne_core.progress import Advance, within


def _rows_per_cell(n_rows: int) -> int:
    """Cells of about √n rows balance the pass over the centroids with that over the probed cells."""
    return max(48, round(0.35 * math.sqrt(n_rows)))


class InvertedFile:
    """Rows are numbered by their place in `order`: cell after cell, and near cells close together."""

    def __init__(self, rows: np.ndarray, metric: int, advance: Advance) -> None:
        self.n_cells = len(rows) // _rows_per_cell(len(rows))
        self._rows = rows
        self._metric = metric
        quantizer = ScalarQuantizer.suited_to(rows)
        self._quantizer = quantizer if metric == SQUARED else None
        self.centroids = Centroids(rows, self.n_cells, quantizer, within(advance, 0, 0.4))
        self.cell_of_row = self.centroids.assign(rows, within(advance, 0.4, 1))
        self.order = np.argsort(self.cell_of_row, kind="stable").astype(np.int32)

    def batches(self, n_queries: int, n_probes: int) -> list[slice]:
        """Cut the queries into batches that take about a tenth of a second."""
        work = self._rows.size * n_probes / self.n_cells + self.centroids.work_per_row
        smallest = 4 * QUERIES_PER_TASK  # so that several threads have a task
        return blocks(n_queries, smallest * np.clip(WORK_PER_CALL // work // smallest, 1, 8))

    def search_own(self, rows: np.ndarray, n_probes: int, own: np.ndarray, out: Nearest) -> None:
        """Find the neighbours of some of the index's own rows, among rounded rows where that is safe."""
        if not self._quantizer:
            self._search(self._metric, rows, n_probes, own, out)
            return
        self._search(QUANTIZED, rows, n_probes, own, out)
        # One twin may as well be at distance 0; among several, the order matters.
        too_close = np.flatnonzero(np.count_nonzero(out.distances < FINEST**2, axis=1) > 1)
        np.divide(out.distances, self._quantizer.scale**2, out=out.distances)
        self._search_again(SQUARED, rows, too_close, n_probes, own, out)
        if len(too_close) > len(rows) / 3:
            self._quantizer = None

    def search_new(self, queries: np.ndarray, n_probes: int, out: Nearest) -> None:
        self._search(self._metric, queries, n_probes, np.full(len(queries), NO_ROW, np.int32), out)

    @cached_property
    def _cells(self) -> Panels:
        return self._in_cells(self._rows)

    @cached_property
    def _quantized_cells(self) -> Panels:
        return self._in_cells(self._quantize(self._rows))

    def _in_cells(self, rows: np.ndarray) -> Panels:
        return Panels.pack(rows, self.order, np.bincount(self.cell_of_row, minlength=self.n_cells))

    def _quantize(self, rows: np.ndarray) -> np.ndarray:
        assert self._quantizer
        return self._quantizer(rows)

    def _search(self, metric: int, queries: np.ndarray, n_probes: int, own: np.ndarray, out: Nearest) -> None:
        """Find each query's nearest rows, other than its `own`, in its `n_probes` nearest cells."""
        probes = self.centroids.nearest(queries, n_probes)
        # The nearest cells go first: they set a tight limit, which spares work on the others.
        closest = min(n_probes, 3) - 1
        is_far = probes.distances > np.partition(probes.distances, closest)[:, closest, None]
        rounds = probes.ids + is_far * np.int32(self.n_cells)
        if metric == QUANTIZED:
            scan_cells(metric, self._quantize(queries), own, rounds, self._quantized_cells, *out)
        else:
            scan_cells(metric, queries, own, rounds, self._cells, *out)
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
