"""The centroids of k-means cells, and which of them are nearest to a row."""

from typing import NamedTuple

import numpy as np
from numba import prange
from scipy import sparse

from tsne_base.blocks import blocks
from tsne_core.neighbors.ivf.quantizer import ScalarQuantizer
from tsne_core.neighbors.ivf.scan import QUERIES_PER_TASK, scan_cells
from tsne_core.neighbors.panels import Panels
from tsne_core.neighbors.space import NO_ROW, Nearest
from tsne_core.preparing.pca import Projection, principal_axes
from tsne_core.primitives.jit import parallel_kernel
from tsne_core.primitives.panels import QUANTIZED, SQUARED
from tsne_core.progress import Advance, unreported

TRAINING_ROWS_PER_CELL = 24
TRAINING_ROUNDS = 4
PROJECTED_COLUMNS, PROJECTION_ROWS = 48, 4096
WORK_PER_CALL = 5e9  # multiply-adds between two reports of progress


class Probes(NamedTuple):
    """The cells nearest to each of some rows."""

    cells: np.ndarray  # (n_rows, n_probes), in no order
    is_far: np.ndarray  # false for the nearest few, which are scanned first to set a tight limit for the rest
    nearest: np.ndarray


class Centroids:
    """Near centroids have near numbers."""

    def __init__(
        self, rows: np.ndarray, count: int, quantizer: ScalarQuantizer | None, advance: Advance
    ) -> None:
        self.count = count
        self._quantizer = quantizer
        self._metric = QUANTIZED if quantizer else SQUARED
        # The seed is fixed, so that one search serves every seed's fit.
        sample = rows[np.random.default_rng(0).choice(len(rows), count * TRAINING_ROWS_PER_CELL, False)]
        # Rows that cannot be rounded are narrow, or have far ones among them that would take the axes.
        self._projection = _projection_for(sample[:PROJECTION_ROWS]) if quantizer else None
        self._train(self._project(sample), advance)

    @property
    def work_per_row(self) -> int:
        return self._panels.values.size

    @property
    def has_projection(self) -> bool:
        return self._projection is not None

    def encode(self, rows: np.ndarray) -> np.ndarray:
        """Return rows in the form in which they are compared with the centroids."""
        return self._quantize(self._project(rows))

    def distances_from(self, codes: np.ndarray) -> np.ndarray:
        return self._panels.distances_from(codes, self._metric)

    def nearest(self, codes: np.ndarray, count: int) -> Nearest:
        n_rows = len(codes)
        found = Nearest.empty(n_rows, count)
        own, probes = np.full(n_rows, NO_ROW, np.int32), np.zeros((n_rows, 1), np.int32)
        scan_cells(self._metric, codes, own, probes, self._panels, QUERIES_PER_TASK, *found)
        return found

    def probes(self, codes: np.ndarray, count: int, advance: Advance) -> Probes:
        cells, is_far = np.empty((len(codes), count), np.int32), np.empty((len(codes), count), bool)
        nearest = np.empty(len(codes), np.int32)
        for block in blocks(len(codes), WORK_PER_CALL / self.work_per_row):
            cells[block], distances = self.nearest(codes[block], count)
            _rank_probes(cells[block], distances, nearest[block], is_far[block])
            advance(block.stop / len(codes))
        return Probes(cells, is_far, nearest)

    def _train(self, sample: np.ndarray, advance: Advance) -> None:
        """Run a few rounds of k-means."""
        centroids, codes = sample[: self.count].copy(), self._quantize(sample)
        for done in range(1, TRAINING_ROUNDS + 1):
            self._panels = Panels.pack(self._quantize(centroids))
            cells = self.nearest(codes, 1).ids[:, 0]
            sizes = np.bincount(cells, minlength=self.count)
            weights = (1 / sizes[cells]).astype(np.float32)
            averaging = sparse.csc_array(
                (weights, cells, np.arange(len(sample) + 1)), (self.count, len(sample))
            )
            centroids[sizes > 0] = (averaging @ sample)[sizes > 0]
            advance(done / TRAINING_ROUNDS)
        self._panels = Panels.pack(self._quantize(centroids[_locality_order(centroids)]))

    def _project(self, rows: np.ndarray) -> np.ndarray:
        return self._projection(rows) if self._projection else rows

    def _quantize(self, rows: np.ndarray) -> np.ndarray:
        return self._quantizer(rows) if self._quantizer else rows


@parallel_kernel
def _rank_probes(cells: np.ndarray, distances: np.ndarray, nearest: np.ndarray, is_far: np.ndarray) -> None:
    for row in prange(len(cells)):
        first = second = third = np.float32(np.inf)
        for place in range(cells.shape[1]):
            distance = distances[row, place]
            if distance < first:
                nearest[row] = cells[row, place]
            third = min(third, max(second, distance))
            second = min(second, max(first, distance))
            first = min(first, distance)
        for place in range(cells.shape[1]):
            is_far[row, place] = distances[row, place] > third


def _projection_for(sample: np.ndarray) -> Projection | None:
    """Find a few axes that hold most of wide rows' variance, if there are such. Cells need no more."""
    if sample.shape[1] < 4 * PROJECTED_COLUMNS or len(sample) < PROJECTION_ROWS:
        return None
    projection = principal_axes(sample, PROJECTED_COLUMNS, unreported)
    return projection if projection(sample).var(axis=0).sum() > 0.7 * sample.var(axis=0).sum() else None


def _locality_order(points: np.ndarray) -> np.ndarray:
    """Order points by halving them, again and again, across their longest direction."""
    centred = points - points.mean(axis=0, dtype=float)
    farthest = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    # One step of power iteration turns the farthest point towards the first principal axis.
    axis = (centred @ farthest) @ centred
    order = np.argsort(centred @ axis, kind="stable")
    if len(points) <= 8:
        return order
    halves = order[: len(order) // 2], order[len(order) // 2 :]
    return np.concatenate([half[_locality_order(points[half])] for half in halves])
