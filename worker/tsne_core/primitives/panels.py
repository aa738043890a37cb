"""Distances from four rows to a panel: 16 rows stored column by column.

A pair gets the same distance in any batch, which a BLAS product does not promise. QUANTIZED is SQUARED for
the rows that `neighbors.ivf.quantizer` makes: two int16 to a column, and then the squared length.
"""

import numpy as np
from llvmlite.binding import get_host_cpu_features
from numba import config

from tsne_core.primitives import simd
from tsne_core.primitives.jit import inlined
from tsne_core.primitives.scalars import f32
from tsne_core.primitives.simd import LANES, Vector

SQUARED, MANHATTAN, CHEBYSHEV, HAMMING, JACCARD, PRODUCT, QUANTIZED, _UNION = range(8)
METRICS = {"manhattan": MANHATTAN, "chebyshev": CHEBYSHEV, "hamming": HAMMING, "jaccard": JACCARD}
TILE = 4  # rows at a time: their running totals fill half of AVX2's registers
# A running total cannot take its next product for four cycles, so eight are needed to keep two multipliers
# busy. Only AVX-512 has the registers for those of two panels; AVX2 holds each total in two as it is.
_FEATURES = get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
PANELS_PER_TILE = 2 if "+avx512f" in _FEATURES else 1


@inlined
def tiles(metric: int, rows: np.ndarray, chosen: tuple, panels: np.ndarray, two: tuple) -> tuple:
    """For each of `two` panels, return a vector of distances for each of the four chosen rows.

    Where the caller uses only the first, the compiler drops the work on the second.
    """
    # Constant arguments give each metric a loop of its own.
    if metric == SQUARED:
        return _sweep(SQUARED, rows, chosen, panels, two)
    if metric == CHEBYSHEV:
        return _sweep(CHEBYSHEV, rows, chosen, panels, two)
    if metric == HAMMING:
        return _sweep(HAMMING, rows, chosen, panels, two)
    if metric == PRODUCT:
        return _sweep(PRODUCT, rows, chosen, panels, two)
    if metric == QUANTIZED:
        first, second = _sweep(QUANTIZED, rows, chosen, panels, two)
        return _expand(first, rows, chosen, panels, two[0]), _expand(second, rows, chosen, panels, two[1])
    first, second = _sweep(MANHATTAN, rows, chosen, panels, two)
    if metric == MANHATTAN:
        return first, second
    unions = _sweep(_UNION, rows, chosen, panels, two)
    return _jaccard(first, unions[0]), _jaccard(second, unions[1])


@inlined
def pair(metric: int, rows: np.ndarray, first: int, second: int) -> float:
    """Return the distance between two rows, with the lanes running along them."""
    if metric == QUANTIZED:
        products = simd.lane_sum(simd.bits_as_number(_along(QUANTIZED, rows, first, second)))
        return rows[first, -1] - f32(2) * products + rows[second, -1]
    if metric == SQUARED:
        return simd.lane_sum(_along(SQUARED, rows, first, second))
    if metric == CHEBYSHEV:
        return simd.lane_max(_along(CHEBYSHEV, rows, first, second))
    if metric == JACCARD:
        union = simd.lane_sum(_along(_UNION, rows, first, second))
        return simd.lane_sum(_along(MANHATTAN, rows, first, second)) / max(union, f32(1))
    return simd.lane_sum(_along(metric, rows, first, second))


@inlined
def _along(metric: int, rows: np.ndarray, first: int, second: int) -> Vector:
    width = rows.shape[1]
    length = width - (metric == QUANTIZED)
    whole = length - length % LANES
    total = simd.splat(0)
    for column in range(0, whole, LANES):
        a, b = simd.load(rows, first * width + column), simd.load(rows, second * width + column)
        total = _accumulate(metric, total, a, b)
    if whole < length:
        a = simd.load_first(rows, first * width + whole, length - whole)
        b = simd.load_first(rows, second * width + whole, length - whole)
        total = _accumulate(metric, total, a, b)
    return total


@inlined
def _sweep(metric: int, rows: np.ndarray, chosen: tuple, panels: np.ndarray, two: tuple) -> tuple:
    width, zero = rows.shape[1], simd.splat(0)
    first = second = (zero, zero, zero, zero)
    for column in range(width - (metric == QUANTIZED)):
        own = _column_of(rows, chosen, column)
        first = _accumulate_four(metric, first, own, simd.load(panels, (two[0] * width + column) * LANES))
        second = _accumulate_four(metric, second, own, simd.load(panels, (two[1] * width + column) * LANES))
    return first, second


@inlined
def _column_of(rows: np.ndarray, chosen: tuple, column: int) -> tuple:
    width = rows.shape[1]
    return (
        simd.load_one(rows, chosen[0] * width + column),
        simd.load_one(rows, chosen[1] * width + column),
        simd.load_one(rows, chosen[2] * width + column),
        simd.load_one(rows, chosen[3] * width + column),
    )


@inlined
def _accumulate_four(metric: int, totals: tuple, own: tuple, other: Vector) -> tuple:
    return (
        _accumulate(metric, totals[0], own[0], other),
        _accumulate(metric, totals[1], own[1], other),
        _accumulate(metric, totals[2], own[2], other),
        _accumulate(metric, totals[3], own[3], other),
    )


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
def _expand(products: tuple, rows: np.ndarray, chosen: tuple, panels: np.ndarray, panel: int) -> tuple:
    """Return |x|² - 2 q·x + |q|². The last column holds the squared lengths."""
    last = rows.shape[1] - 1
    squares, own = simd.load(panels, (panel * rows.shape[1] + last) * LANES), _column_of(rows, chosen, last)
    return (
        squares - 2 * simd.bits_as_number(products[0]) + own[0],
        squares - 2 * simd.bits_as_number(products[1]) + own[1],
        squares - 2 * simd.bits_as_number(products[2]) + own[2],
        squares - 2 * simd.bits_as_number(products[3]) + own[3],
    )


@inlined
def _jaccard(differing: tuple, unions: tuple) -> tuple:
    return (
        differing[0] / simd.maximum(unions[0], 1),
        differing[1] / simd.maximum(unions[1], 1),
        differing[2] / simd.maximum(unions[2], 1),
        differing[3] / simd.maximum(unions[3], 1),
    )
