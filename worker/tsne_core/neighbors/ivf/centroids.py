"""The centres of k-means cells, and which of them are nearest to a row."""

import numpy as np
from scipy import sparse

from tsne_base.blocks import blocks
from tsne_core.neighbors.ivf.quantizer import Rounding
from tsne_core.neighbors.ivf.scan import make_visits
from tsne_core.neighbors.panels import Panels
from tsne_core.neighbors.space import NO_ROW, Nearest
from tsne_core.preparing.pca import Projection, principal_axes
from tsne_core.primitives.panels import ROUNDED, SQUARED
from tsne_core.progress import Advance, unreported

TRAINING_ROWS_PER_CELL = 24
TRAINING_ROUNDS = 4
PROJECTED_COLUMNS, PROJECTION_ROWS = 48, 4096
WORK_PER_CALL = 5e9  # multiply-adds between two reports of progress


class Centres:
    """Near centres have near numbers."""

    def __init__(self, rows: np.ndarray, count: int, rounding: Rounding | None, advance: Advance) -> None:
        self.count = count
        self._rounding = rounding
        self._metric = ROUNDED if rounding else SQUARED
        # The seed is fixed, so that one search serves every seed's fit.
        sample = rows[np.random.default_rng(0).choice(len(rows), count * TRAINING_ROWS_PER_CELL, False)]
        # Rows that cannot be rounded are narrow, or have far ones among them that would take the axes.
        self._projection = _projection_for(sample[:PROJECTION_ROWS]) if rounding else None
        self._train(self._project(sample), advance)

    @property
    def work_per_row(self) -> int:
        return self._panels.values.size

    def distances_from(self, rows: np.ndarray) -> np.ndarray:
        return self._panels.distances_from(self._round(self._project(rows)), self._metric)

    def nearest(self, rows: np.ndarray, count: int) -> Nearest:
        return self._nearest(self._project(rows), count)

    def assign(self, rows: np.ndarray, advance: Advance) -> np.ndarray:
        """Return each row's nearest centre."""
        cells = np.empty(len(rows), np.int32)
        for block in blocks(len(rows), min(WORK_PER_CALL / self.work_per_row, 2**24 / rows.shape[1])):
            cells[block] = self.nearest(rows[block], 1).ids[:, 0]
            advance(block.stop / len(rows))
        return cells

    def _nearest(self, projected: np.ndarray, count: int) -> Nearest:
        n_rows = len(projected)
        found = Nearest.empty(n_rows, count)
        own, visits = np.full(n_rows, NO_ROW, np.int32), np.zeros((n_rows, 1), np.int32)
        make_visits(self._metric, self._round(projected), own, visits, self._panels, *found)
        return found

    def _train(self, sample: np.ndarray, advance: Advance) -> None:
        """Run a few rounds of k-means."""
        centres = sample[: self.count].copy()
        for done in range(1, TRAINING_ROUNDS + 1):
            self._panels = Panels.pack(self._round(centres))
            cells = self._nearest(sample, 1).ids[:, 0]
            sizes = np.bincount(cells, minlength=self.count)
            parts = (1 / sizes[cells]).astype(np.float32), cells, np.arange(len(sample) + 1)
            centres[sizes > 0] = (sparse.csc_array(parts, (self.count, len(sample))) @ sample)[sizes > 0]
            advance(done / TRAINING_ROUNDS)
        self._panels = Panels.pack(self._round(centres[_locality_order(centres)]))

    def _project(self, rows: np.ndarray) -> np.ndarray:
        return self._projection(rows) if self._projection else rows

    def _round(self, rows: np.ndarray) -> np.ndarray:
        return self._rounding(rows) if self._rounding else rows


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
    order = np.argsort(centred @ (centred @ farthest @ centred), kind="stable")
    if len(points) <= 8:
        return order
    halves = order[: len(order) // 2], order[len(order) // 2 :]
    return np.concatenate([half[_locality_order(points[half])] for half in halves])
