"""Distances from four rows to a panel: 16 rows stored column by column.

A pair gets the same distance in any batch, which a BLAS product does not promise. QUANTIZED is SQUARED for
the rows that `neighbors.ivf.quantizer` makes: two int16 to a column, and then the squared length.
"""

import numpy as np

from tsne_core.primitives import simd
from tsne_core.primitives.jit import inlined
from tsne_core.primitives.scalars import f32
from tsne_core.primitives.simd import LANES, Vector

SQUARED, MANHATTAN, CHEBYSHEV, HAMMING, JACCARD, PRODUCT, QUANTIZED, _UNION = range(8)
METRICS = {"manhattan": MANHATTAN, "chebyshev": CHEBYSHEV, "hamming": HAMMING, "jaccard": JACCARD}
TILE = 4  # rows at a time: their running totals fill half of AVX2's registers


@inlined
def tile(metric: int, rows: np.ndarray, chosen: tuple, panels: np.ndarray, panel: int) -> tuple:
    """Return a vector of distances for each of the four chosen rows."""
    # Constant arguments give each metric a loop of its own.
    if metric == SQUARED:
        return _sweep(SQUARED, rows, chosen, panels, panel)
    if metric == CHEBYSHEV:
        return _sweep(CHEBYSHEV, rows, chosen, panels, panel)
    if metric == HAMMING:
        return _sweep(HAMMING, rows, chosen, panels, panel)
    if metric == PRODUCT:
        return _sweep(PRODUCT, rows, chosen, panels, panel)
    if metric == QUANTIZED:
        a, b, c, d = _sweep(QUANTIZED, rows, chosen, panels, panel)
        squares = simd.load(panels, ((panel + 1) * panels.shape[1] - 1) * LANES)
        return (
            _expand(squares, a, rows, chosen[0]),
            _expand(squares, b, rows, chosen[1]),
            _expand(squares, c, rows, chosen[2]),
            _expand(squares, d, rows, chosen[3]),
        )
    a, b, c, d = _sweep(MANHATTAN, rows, chosen, panels, panel)
    if metric == MANHATTAN:
        return a, b, c, d
    unions = _sweep(_UNION, rows, chosen, panels, panel)
    return _jaccard(a, unions[0]), _jaccard(b, unions[1]), _jaccard(c, unions[2]), _jaccard(d, unions[3])


@inlined
def pair(metric: int, rows: np.ndarray, first: int, second: int) -> float:
    """Return the distance between two rows, with the lanes running along them."""
    if metric == CHEBYSHEV:
        return simd.lane_max(_along(CHEBYSHEV, rows, first, second))
    if metric == JACCARD:
        union = simd.lane_sum(_along(_UNION, rows, first, second))
        return simd.lane_sum(_along(MANHATTAN, rows, first, second)) / max(union, f32(1))
    return simd.lane_sum(_along(metric, rows, first, second))


@inlined
def _along(metric: int, rows: np.ndarray, first: int, second: int) -> Vector:
    width = rows.shape[1]
    total = simd.splat(0)
    for column in range(0, width, LANES):
        a = simd.load_first(rows, first * width + column, width - column)
        b = simd.load_first(rows, second * width + column, width - column)
        total = _accumulate(metric, total, a, b)
    return total


@inlined
def _sweep(metric: int, rows: np.ndarray, chosen: tuple, panels: np.ndarray, panel: int) -> tuple:
    width = rows.shape[1]
    a = b = c = d = simd.splat(0)
    for column in range(width - (metric == QUANTIZED)):
        values = simd.load(panels, (panel * width + column) * LANES)
        a = _accumulate(metric, a, simd.load_one(rows, chosen[0] * width + column), values)
        b = _accumulate(metric, b, simd.load_one(rows, chosen[1] * width + column), values)
        c = _accumulate(metric, c, simd.load_one(rows, chosen[2] * width + column), values)
        d = _accumulate(metric, d, simd.load_one(rows, chosen[3] * width + column), values)
    return a, b, c, d


@inlined
def _accumulate(metric: int, total: Vector, own: Vector, other: Vector) -> Vector:
    difference = own - other
    if metric == SQUARED:
        return total + difference * difference
    if metric == MANHATTAN:
        return total + simd.absolute(difference)
    if metric == CHEBYSHEV:
        return simd.maximum(total, simd.absolute(difference))
    if metric == HAMMING:  # values are whole-number codes
        return total + simd.minimum(simd.absolute(difference), 1)
    if metric == PRODUCT:
        return total + own * other
    if metric == QUANTIZED:
        return simd.add_pair_products(total, own, other)
    return total + simd.maximum(own, other)


@inlined
def _expand(squares: Vector, products: Vector, rows: np.ndarray, row: int) -> Vector:
    """Return |x|² - 2 q·x + |q|²."""
    return squares - 2 * simd.bits_as_number(products) + simd.load_one(rows, (row + 1) * rows.shape[1] - 1)


@inlined
def _jaccard(differing: Vector, union: Vector) -> Vector:
    return differing / simd.maximum(union, 1)
