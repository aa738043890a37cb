"""From distances to each row's Gaussian over its neighbours, at the perplexity that was asked for."""

import numpy as np
from numba import prange
from numpy.typing import ArrayLike

from tsne_base.blocks import blocks
from tsne_core.primitives import simd
from tsne_core.primitives.counts import padded
from tsne_core.primitives.elementary import LN2, SMALLEST_POWER, exp2
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, parallel_kernel
from tsne_core.primitives.scalars import f32
from tsne_core.primitives.simd import LANES
from tsne_core.progress import Advance

ENTROPY_TOLERANCE = 5e-4  # in nats, and so also the perplexity's relative error
MAX_STEPS = 100
NO_NEIGHBOR = 1e38  # a gap that gets no weight at any precision
# Gaps lie between 0 and 1. At the low end of ln β they all weigh alike; above the high end float32 overflows.
MIN_LOG_PRECISION, MAX_LOG_PRECISION, FIRST_LOG_PRECISION = -15.0, 85.0, 2.0
MAX_NEWTON_STEP = 1.5  # in ln β: the entropy flattens at both ends, where a full step would overshoot
NARROWEST = 1e37  # a precision that leaves weight only on the nearest


def conditional_probabilities(
    distances: np.ndarray, squared: bool, perplexity: ArrayLike, advance: Advance
) -> None:
    """Replace each row's distances by p(j|i), proportional to exp(-β d²); several scales are averaged."""
    perplexities = np.atleast_1d(perplexity).astype(float)
    for block in blocks(len(distances), 2**22 // distances.shape[1]):
        _calibrate(distances[block], squared, perplexities)
        advance(block.stop / len(distances))


@parallel_kernel
def _calibrate(distances: np.ndarray, squared: bool, perplexities: np.ndarray) -> None:
    n_rows, k = distances.shape
    for chunk in prange(CHUNKS):
        gaps = np.full(padded(k), NO_NEIGHBOR, np.float32)
        weights = np.empty_like(gaps)
        for row in chunk_range(chunk, n_rows):
            values = distances[row]
            n_tied = _fill_gaps(values, squared, gaps)
            values[:] = 0
            for perplexity in perplexities:
                # However narrow, a Gaussian spreads over all the neighbours that tie for nearest.
                precision = NARROWEST
                if n_tied < perplexity:
                    precision = _precision(gaps, np.log(perplexity), weights)
                total = _weigh(gaps, precision, weights)[0]
                part = f32(1 / (max(total, 1) * len(perplexities)))
                for place in range(k):
                    values[place] += part * weights[place]


@inlined
def _fill_gaps(distances: np.ndarray, squared: bool, gaps: np.ndarray) -> int:
    """Write each d² less the smallest, scaled to at most 1, and count the zeros.

    Without that shift, every weight of a row whose neighbours are all far would underflow.
    """
    k = len(distances)
    lows, highs = simd.splat(np.inf), simd.splat(0)
    for at in range(0, k, LANES):
        simd.store_first(gaps, at, simd.load_first(distances, at, k - at), k - at)
        values = simd.load(gaps, at)
        lows = simd.minimum(lows, values)
        highs = simd.maximum(highs, simd.where_less(values, NO_NEIGHBOR, values, 0))
    low, high = simd.lane_min(lows), simd.lane_max(highs)
    scale = 1 / max(high - low, 1e-36)
    n_tied = 0
    for at in range(0, k, LANES):
        values = simd.load(gaps, at)
        gap = (values - low) * scale
        if not squared:
            # d² - low² is (d - low)(d + low), which does not cancel.
            gap *= simd.absolute(values + low) / max(high + abs(low), 1e-36)
        gap = simd.where_less(values, NO_NEIGHBOR, gap, NO_NEIGHBOR)
        simd.store(gaps, at, gap)
        n_tied += simd.count_lanes(simd.lanes_below(gap, 1e-35))
    return n_tied


@inlined
def _precision(gaps: np.ndarray, entropy: float, weights: np.ndarray) -> float:
    """Solve for β by Newton's method on ln β, inside a bracket. dH/d ln β is minus the variance of βd²."""
    low, high, log_precision = MIN_LOG_PRECISION, MAX_LOG_PRECISION, FIRST_LOG_PRECISION
    for _ in range(MAX_STEPS):
        total, mean, variance = _weigh(gaps, np.exp(log_precision), weights)
        excess = np.log(total) + mean - entropy
        if abs(excess) < ENTROPY_TOLERANCE or high - low < 1e-5:
            break
        low, high = (log_precision, high) if excess > 0 else (low, log_precision)
        log_precision += min(max(excess / max(variance, 1e-9), -MAX_NEWTON_STEP), MAX_NEWTON_STEP)
        if not low < log_precision < high:
            log_precision = (low + high) / 2
    return np.exp(log_precision)


@inlined
def _weigh(gaps: np.ndarray, precision: float, weights: np.ndarray) -> tuple[float, float, float]:
    """Write exp(-β gap); return its sum, and the mean and variance of β gap under it."""
    total = first = second = simd.splat(0)
    for at in range(0, len(gaps), LANES):
        energy = simd.minimum(simd.load(gaps, at) * (precision / LN2), -SMALLEST_POWER)
        weight = simd.where_less(energy, 60, exp2(0 - energy), 0)
        simd.store(weights, at, weight)
        total += weight
        first += weight * energy
        second += weight * energy * energy
    mass = simd.lane_sum(total)
    mean = LN2 * simd.lane_sum(first) / mass
    return mass, mean, LN2**2 * simd.lane_sum(second) / mass - mean**2
