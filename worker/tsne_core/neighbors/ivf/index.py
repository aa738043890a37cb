"""An index of dense rows: k-means cells, of which a query searches only the nearest few."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsne_base.blocks import blocks
from tsne_base.machine import thread_count
from tsne_core.neighbors.approximate.nn_descent import Candidates, Compared
from tsne_core.neighbors.approximate.recall import RecallSample
from tsne_core.neighbors.ivf.centroids import Centroids, Probes
from tsne_core.neighbors.ivf.quantizer import ScalarQuantizer
from tsne_core.neighbors.ivf.scan import MAX_QUERIES_PER_TASK, QUERIES_PER_TASK, scan_cells
from tsne_core.neighbors.panels import Panels, list_distances, pair_distances
from tsne_core.neighbors.space import NO_ROW, Nearest
from tsne_core.planning.search_cost import rows_per_cell
from tsne_core.primitives.counts import ceil_div
from tsne_core.primitives.panels import QUANTIZED, SQUARED
from tsne_core.progress import Advance, unreported

CACHE_BYTES = 2**24  # of cells, which a small task can then read again and again


class _Codes(NamedTuple):
    """The rows in one form, as they are or quantized: in their own order, and cell by cell."""

    metric: int
    rows: np.ndarray
    cells: Panels


class InvertedFile:
    """Rows are numbered by their place in `order`: cell after cell, and near cells close together."""

    def __init__(self, rows: np.ndarray, metric: int, sample: RecallSample, advance: Advance) -> None:
        """Train the centroids, and see from the sample how far a search must probe. Then call `fill`."""
        self.n_cells = len(rows) // rows_per_cell(len(rows))
        self._rows, self._metric, self._k = rows, metric, sample.true.ids.shape[1]
        quantizer = ScalarQuantizer.suited_to(rows)
        self._centroids = Centroids(rows, self.n_cells, quantizer, advance)
        self._routed = self._centroids.encode(rows)
        self.probes_needed = self._probes_needed(sample)
        self._quantizer = None
        if (
            quantizer
            and metric == SQUARED
            and np.mean(quantizer.count_blurred(sample.true.distances) > 1) < 1 / 3
        ):
            self._quantizer = quantizer

    def fill(self, n_probes: int, advance: Advance) -> None:
        """Sort the rows into their cells. The same pass finds the cells that `search_own` will probe."""
        self._own_probes = self._centroids.probes(self._routed, n_probes, advance)
        self.order = np.argsort(self._own_probes.nearest, kind="stable").astype(np.int32)
        self._cell_sizes = np.bincount(self._own_probes.nearest, minlength=self.n_cells)
        for packed in ("_exact_codes", "_own_codes"):
            vars(self).pop(packed, None)

    def search_own(self, advance: Advance) -> tuple[Nearest, Compared]:
        """Find each of its own rows' nearest. The distances may be quantized."""
        n_rows = len(self.order)
        found, codes = Nearest.empty(n_rows, self._k), self._own_codes
        probes = Probes(*(part[self.order] for part in self._own_probes))
        for batch in self._batches(n_rows):
            rows, places = self.order[batch], np.arange(batch.start, batch.stop, dtype=np.int32)
            batch_probes = Probes(*(part[batch] for part in probes))
            self._scan(codes, codes.rows[rows], self._routed[rows], places, batch_probes, found.part(batch))
            advance(batch.stop / n_rows)
        return found, Compared(probes.cells, codes.cells.first_row)

    def measure(self, block: slice, candidates: Candidates) -> None:
        """Fill in distances between its own rows, in the units of `search_own`."""
        list_distances(self._own_codes.metric, self._own_codes.rows, self.order, block.start, *candidates)

    def dequantize(self, found: Nearest) -> None:
        """Turn the distances of `search_own` into the rows' own units, and mend those that were blurred."""
        if not self._quantizer:
            return
        np.divide(found.distances, self._quantizer.scale**2, out=found.distances)
        n_blurred = self._quantizer.count_blurred(found.distances)
        # One twin may as well be at distance 0; among several, the order matters.
        places = np.flatnonzero(n_blurred > 1)
        k = found.ids.shape[1]
        rows, others = self.order[places].repeat(k), self.order[found.ids[places].ravel()]
        found.distances[places] = pair_distances(SQUARED, self._rows, rows, others).reshape(-1, k)
        # With this many twins, even the choice among them was chance.
        places = np.flatnonzero(n_blurred == k).astype(np.int32)
        if len(places):
            rows, again = self.order[places], Nearest.empty(len(places), k)
            probes = Probes(*(part[rows] for part in self._own_probes))
            self._scan(self._exact_codes, self._rows[rows], self._routed[rows], places, probes, again)
            found.ids[places], found.distances[places] = again

    def search_new(self, rows: np.ndarray, n_probes: int, advance: Advance) -> Nearest:
        """Find new rows' nearest, by their numbers in the input."""
        found = Nearest.empty(len(rows), self._k)
        for batch in self._batches(len(rows)):
            routed = self._centroids.encode(rows[batch])
            probes = self._centroids.probes(routed, n_probes, unreported)
            own = np.full(len(routed), NO_ROW, np.int32)
            self._scan(self._exact_codes, rows[batch], routed, own, probes, found.part(batch))
            advance(batch.stop / len(rows))
        return Nearest(self.order[found.ids], found.distances)

    @cached_property
    def _exact_codes(self) -> _Codes:
        return _Codes(self._metric, self._rows, Panels.pack(self._rows, self.order, self._cell_sizes))

    @cached_property
    def _own_codes(self) -> _Codes:
        if not self._quantizer:
            return self._exact_codes
        rows = self._quantizer(self._rows) if self._centroids.has_projection else self._routed
        return _Codes(QUANTIZED, rows, Panels.pack(rows, self.order, self._cell_sizes))

    def _probes_needed(self, sample: RecallSample) -> np.ndarray:
        """Count the cells that a sampled row must probe to reach each true neighbour, nearest first."""
        distances = self._centroids.distances_from(self._routed[sample.rows])
        rank_of_cell = np.argsort(np.argsort(distances, axis=1), axis=1)
        neighbors, places = np.unique(sample.true.ids, return_inverse=True)
        cells = self._centroids.nearest(self._routed[neighbors], 1).ids[places, 0]
        return np.take_along_axis(rank_of_cell, cells, axis=1) + 1

    def _batches(self, n_queries: int) -> list[slice]:
        """Cut the queries into batches of equal size, which give each thread at most one large task."""
        n_batches = ceil_div(n_queries, thread_count() * MAX_QUERIES_PER_TASK)
        return blocks(n_queries, ceil_div(n_queries, n_batches))

    def _scan(
        self,
        codes: _Codes,
        queries: np.ndarray,
        routed: np.ndarray,
        own: np.ndarray,
        probes: Probes,
        out: Nearest,
    ) -> None:
        """Find each query's nearest rows, other than its `own`, in the cells that it probes."""
        rounds = probes.cells + probes.is_far * np.int32(self.n_cells)
        is_cached = codes.cells.values.nbytes <= CACHE_BYTES
        task_size = (
            QUERIES_PER_TASK if is_cached else max(QUERIES_PER_TASK, ceil_div(len(queries), thread_count()))
        )
        scan_cells(codes.metric, queries, own, rounds, codes.cells, task_size, *out)
        short = np.flatnonzero(np.isinf(out.distances[:, -1]))  # their cells held too few rows
        if len(short) and (n_probes := probes.cells.shape[1]) < self.n_cells:
            more = self._centroids.probes(routed[short], min(2 * n_probes, self.n_cells), unreported)
            again = out.part(short)
            self._scan(codes, queries[short], routed[short], own[short], more, again)
            out.ids[short], out.distances[short] = again
