"""Scaling that dense and sparse rows share."""

from collections.abc import Iterable

import numpy as np

from tsne_base.arrays import find, power_of_two

# In units of a typical row. Sums of millions of such squares still fit float32.
FARTHEST = 1e15


def typical_size(values: np.ndarray) -> float:
    """Return a power of two near the median of the non-zero sizes, which outliers do not move."""
    sizes = np.abs(values[values != 0], dtype=float)
    return float(power_of_two(lower_median(sizes))) if sizes.size else 1.0


def lower_median(values: np.ndarray) -> np.ndarray:
    """Return a median along the first axis that is one of the values: subtracting it keeps integers whole."""
    middle = (len(values) - 1) // 2
    return np.partition(values, middle, axis=0)[middle]


def in_units(values: np.ndarray, unit: float) -> np.ndarray:
    """Put float64 values, in place, into units that float32 can hold."""
    with np.errstate(over="ignore"):
        values /= unit
    return values.clip(-FARTHEST, FARTHEST, out=values)


class Codes:
    """Small whole numbers for the map's values, so that narrowing cannot make two of them equal."""

    def __init__(self, parts: Iterable[np.ndarray]) -> None:
        self._known = np.unique(np.concatenate([[0.0], *map(np.unique, parts)]))
        self._order = np.arange(len(self._known))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return codes from 1, or -1 for a value that the map has never seen."""
        places = find(values, self._known, self._order)
        return np.where(places < 0, -1.0, places + 1)
