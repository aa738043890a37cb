"""Fit sparse rows to a metric without making them dense."""

import numpy as np
from scipy import sparse

from tsne_base.arrays import find, power_of_two
from tsne_base.matrices import canonical, entry_rows
from tsne_core.planning.params import Geometry
from tsne_core.preparing.scales import Codes, in_units, lower_median, typical_size
from tsne_core.primitives.sparse_rows import DIRECTIONLESS, N_EXTRA, ROW_MEAN, UNSEEN
from tsne_core.progress import Advance


class SparseScaling:
    def __init__(self, rows: sparse.csr_array, geometry: Geometry) -> None:
        metric, standardize = geometry.metric, geometry.standardize
        self._metric, self._geometry = metric, geometry
        rows = _without_zeros(rows)
        self._columns = np.unique(rows.indices) if rows.nnz else np.zeros(1, int)
        self._codes = Codes([rows.data]) if metric == "hamming" else None
        self._deviations = _deviations(rows, self._columns) if standardize else None

        converted = self._convert(rows)
        is_counted = geometry.counts_differences
        self._centre = sparse.csr_array((1, converted.shape[1])) if is_counted else _full_medians(converted)
        self.unit = 1.0 if is_counted else typical_size(self._centred(converted).data)

    def transform(self, rows: sparse.csr_array, advance: Advance) -> sparse.csr_array:
        advance(0.5)
        return self.transform_exactly(rows).astype(np.float32)

    def transform_exactly(self, rows: sparse.csr_array) -> sparse.csr_array:
        """Return the rows in float64, as they are before they are narrowed."""
        prepared = self._centred(self._convert(_without_zeros(rows)))
        in_units(prepared.data, self.unit)
        return canonical(prepared)

    def count_directionless(self, prepared: sparse.csr_array) -> int:
        return int((prepared.indices == prepared.shape[1] + DIRECTIONLESS).sum())

    def _convert(self, rows: sparse.csr_array) -> sparse.csr_array:
        places = find(rows.indices, self._columns, np.arange(len(self._columns)))
        owners, values = entry_rows(rows), rows.data
        extra = np.zeros((rows.shape[0], N_EXTRA))
        if self._deviations is not None:
            values = values / np.where(places < 0, 1, self._deviations[places])
        if self._codes:
            values = self._codes(values)
        elif self._metric == "jaccard":
            values = np.ones_like(values)
        elif self._geometry.is_angular:
            values = _directions(values, owners, rows.shape[1], extra, centre=self._metric == "correlation")

        seen = places >= 0
        extra[:, UNSEEN] = self._lengths(values[~seen], owners[~seen], rows.shape[0])
        known = sparse.csr_array(
            (values[seen], (owners[seen], places[seen])), (rows.shape[0], len(self._columns))
        )
        return sparse.hstack([known, sparse.csr_array(extra)], format="csr")

    def _lengths(self, values: np.ndarray, owners: np.ndarray, n_rows: int) -> np.ndarray:
        if self._geometry.counts_differences:
            return np.bincount(owners, minlength=n_rows)
        lengths = np.zeros(n_rows)
        (np.add if self._metric == "manhattan" else np.hypot).at(lengths, owners, np.abs(values))
        return lengths

    def _centred(self, rows: sparse.csr_array) -> sparse.csr_array:
        return rows - self._centre[np.zeros(rows.shape[0], int)] if self._centre.nnz else rows


def _without_zeros(rows: sparse.csr_array) -> sparse.csr_array:
    rows = rows.astype(float)
    rows.eliminate_zeros()
    return rows


def _full_medians(rows: sparse.csr_array) -> sparse.csr_array:
    """Return the medians of the mostly filled columns. Centring those at most doubles their entries."""
    full = np.flatnonzero(np.bincount(rows.indices, minlength=rows.shape[1]) > rows.shape[0] / 2)
    medians = np.zeros((1, rows.shape[1]))
    medians[0, full] = lower_median(rows[:, full].toarray())
    return sparse.csr_array(medians)


def _deviations(rows: sparse.csr_array, columns: np.ndarray) -> np.ndarray:
    """Return the standard deviation of each of these columns, or 1 where it is constant."""
    places = np.searchsorted(columns, rows.indices)
    sizes = _group_sizes(rows.data, places, len(columns))
    _, squares = _mean_and_squares(rows.data / sizes[places], places, len(columns), rows.shape[0])
    return np.where(squares > 0, np.sqrt(squares / rows.shape[0]) * sizes, 1)


def _directions(
    values: np.ndarray, owners: np.ndarray, width: int, extra: np.ndarray, centre: bool
) -> np.ndarray:
    """Scale each row so that it has unit length, once centred if it is to be; fill in `extra`."""
    n_rows = len(extra)
    values = values / _group_sizes(values, owners, n_rows)[owners]
    if centre:
        means, squares = _mean_and_squares(values, owners, n_rows, width)
    else:
        means, squares = np.zeros(n_rows), np.bincount(owners, values**2, n_rows)
    lengths = np.where(squares > 0, np.sqrt(squares), np.inf)
    extra[:, DIRECTIONLESS] = squares == 0
    extra[:, ROW_MEAN] = means * np.sqrt(width) / lengths
    return values / lengths[owners]


def _group_sizes(values: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    largest = np.zeros(n_groups)
    np.maximum.at(largest, groups, np.abs(values))
    return power_of_two(largest)


def _mean_and_squares(
    values: np.ndarray, groups: np.ndarray, n_groups: int, length: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's mean and its squared deviations, summed; zeros fill it up to `length`."""
    means = np.bincount(groups, values, n_groups) / length
    n_zeros = length - np.bincount(groups, minlength=n_groups)
    squares = np.bincount(groups, (values - means[groups]) ** 2, n_groups) + n_zeros * means**2
    # What is left of a constant group is the rounding of its mean.
    return means, np.where(squares > length * (length * np.finfo(float).eps * means) ** 2, squares, 0)
