"""Whole-number idioms, which both Python and the kernels can call."""

from typing import TypeVar

import numpy as np
from numba.extending import register_jitable

from tsne_core.primitives.simd import LANES

Count = TypeVar("Count", int, np.ndarray)


@register_jitable(forceinline=True)
def ceil_div(count: Count, size: int) -> Count:
    """Return how many groups of `size` it takes to hold `count` items."""
    return (count + size - 1) // size


@register_jitable(forceinline=True)
def padded(count: Count) -> Count:
    """Round up to whole vectors."""
    return ceil_div(count, LANES) * LANES
