"""Small idioms on NumPy arrays."""

import numpy as np


def power_of_two(size: np.ndarray | float) -> np.ndarray:
    """Round sizes down to powers of two, which divide without rounding. 0 gives 1/2."""
    return np.ldexp(0.5, np.frexp(size)[1])


def find(wanted: np.ndarray, known: np.ndarray, sorter: np.ndarray) -> np.ndarray:
    """Return where each wanted value is among the known ones, or -1. `sorter` puts those in order."""
    places = sorter[np.searchsorted(known, wanted, sorter=sorter).clip(max=len(known) - 1)]
    return np.where(known[places] == wanted, places, -1)
