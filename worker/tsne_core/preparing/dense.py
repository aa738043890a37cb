"""Fit dense rows to a metric, a block at a time in float64, and narrow them to float32."""

import numpy as np

from tsne_base.arrays import power_of_two
from tsne_base.blocks import map_blocks
from tsne_base.matrices import row_blocks
from tsne_core.planning.params import Geometry
from tsne_core.preparing.scales import FARTHEST, Codes, in_units, lower_median, typical_size
from tsne_core.progress import Advance

SAMPLE_ROWS = 255  # enough for a median that outliers do not move
MODERATE = 2**12  # rows within this factor of unit size are safe to square and sum in float32


class DenseScaling:
    def __init__(self, rows: np.ndarray, geometry: Geometry) -> None:
        metric, standardize = geometry.metric, geometry.standardize
        self._metric, self._geometry = metric, geometry
        self._standardizer = _Standardizer(rows) if standardize else None
        self._codes = Codes(rows[block] for block in row_blocks(rows)) if metric == "hamming" else None
        # Centring comes before narrowing, and on a median: an offset or an outlier then costs no digits.
        drawn = np.random.default_rng(0).choice(len(rows), min(len(rows), SAMPLE_ROWS), replace=False)
        sample = self._convert(rows[drawn])
        is_counted = geometry.counts_differences
        self._centre = np.zeros(sample.shape[1]) if is_counted else lower_median(sample)
        self.unit = 1.0 if is_counted else typical_size(np.abs(self._centred(sample)).max(axis=1))
        # Principal components, say, need neither step, and the fit then needs no copy of them.
        is_plain = metric in ("euclidean", "manhattan", "chebyshev") and not standardize
        is_centred = np.abs(self._centre).max() <= self.unit / 2
        self._changes_nothing = is_plain and is_centred and 1 / MODERATE <= self.unit <= MODERATE
        if self._changes_nothing:
            self._centre[:], self.unit = 0, 1.0

    def transform(self, rows: np.ndarray, advance: Advance) -> np.ndarray:
        if self._changes_nothing and _is_ready(rows):
            return rows
        prepared = np.empty((len(rows), len(self._centre)), np.float32)

        def fill(block: slice) -> float:
            prepared[block] = self.transform_exactly(rows[block])
            return block.stop / len(rows)

        for done in map_blocks(fill, row_blocks(rows)):
            advance(done)
        return prepared

    def transform_exactly(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows in float64, as they are before they are narrowed."""
        return in_units(self._centred(self._convert(rows)), self.unit)

    def count_directionless(self, prepared: np.ndarray) -> int:
        return int((prepared[:, -1] * self.unit + self._centre[-1] > 0).sum())

    def _convert(self, rows: np.ndarray) -> np.ndarray:
        values = rows.astype(float, order="C")
        if self._standardizer:
            values = self._standardizer(values)
        if self._codes:
            return self._codes(values)
        if self._metric == "jaccard":
            return (values != 0).astype(float)
        if self._geometry.is_angular:
            return _directions(values, centre=self._metric == "correlation")
        return values

    def _centred(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.subtract(values, self._centre, out=values)


class _Standardizer:
    """Columns to mean 0 and variance 1; a constant column to 0."""

    def __init__(self, rows: np.ndarray) -> None:
        # Squares are taken in a range of about ±1, where they neither overflow nor cancel.
        low, high = rows.min(axis=0).astype(float) / 2, rows.max(axis=0).astype(float) / 2
        self._middle, self._range = low + high, power_of_two(high - low)

        def moments(block: slice) -> np.ndarray:
            values = self._in_range(rows[block])
            return np.array([values.sum(axis=0), np.einsum("ij,ij->j", values, values)])

        self._mean, mean_square = sum(map_blocks(moments, row_blocks(rows)), np.zeros(1)) / len(rows)
        deviation = np.sqrt((mean_square - self._mean**2).clip(0))
        self._deviation = np.where(deviation > 0, deviation, 1 / self._range)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return ((self._in_range(values) - self._mean) / self._deviation).clip(-1e300, 1e300)

    def _in_range(self, values: np.ndarray) -> np.ndarray:
        return (values - self._middle) / self._range


def _is_ready(rows: np.ndarray) -> bool:
    """A read-only or strided array is another type to numba, which would compile every kernel again."""
    return rows.dtype == np.float32 and rows.flags.carray and max(-rows.min(), rows.max()) <= FARTHEST


def _directions(values: np.ndarray, centre: bool) -> np.ndarray:
    """Scale rows to unit length. One with no direction points along an extra axis, square to all others."""
    values /= power_of_two(np.abs(values).max(axis=1, keepdims=True))
    if centre:
        values -= values[:, :1].copy()  # so that a constant row becomes exactly zero
        values -= values.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", values, values))[:, None]
    return np.hstack([values / np.where(lengths > 0, lengths, 1), lengths == 0])
