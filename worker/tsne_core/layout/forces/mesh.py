"""Repulsion on a mesh, in 2-D. Time is linear in the points, plus an FFT of the map's area.

The push is -1/2 the gradient of the potential Σj w, so one convolution is enough: spread the points with
cubic B-splines, convolve with the kernel, and differentiate the splines.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import scipy.fft
from numba import prange

from tsne_base.blocks import blocks
from tsne_base.machine import thread_count
from tsne_core.layout.forces.tree import TreeRepulsion
from tsne_core.primitives import simd
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, parallel_kernel
from tsne_core.primitives.scalars import f32, i32, i64, u64
from tsne_core.primitives.simd import Vector

MIN_CELLS_ACROSS = 24
MARGIN_CELLS = 5  # a spline reaches over four grid lines, and one more allows for rounding
MIN_CELL_BUDGET = 512**2
CELL_BUDGET_PER_ROW = 12
SPLINE_REACH = 3  # grid lines beyond the first that a point touches
COARSE_FROM_ROWS = 50_000
FFT_BLOCK_CELLS = 2**15  # a block of the grid stays in the second-level cache
FFT_BATCH = 16  # lines: SciPy transforms several at once, and any that are left over one by one
# Few sizes, so that a growing map seldom needs a new spectrum.
FFT_SIZES = sorted(base << power for base in (16, 18, 20, 24, 27, 30) for power in range(1, 12))

# The four cubic B-splines on a cell, by rising powers of the offset; then spread over a 4 x 4 square.
_SPLINES = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]], np.float32) / 6
_ALONG_X, _ALONG_Y = np.repeat(_SPLINES, 4, axis=1), np.tile(_SPLINES, 4)


class MeshRepulsion:
    def __init__(self, dof: float) -> None:
        self._dof = dof
        self._tree = TreeRepulsion(dof)
        self._pool = ThreadPoolExecutor(thread_count())  # its threads end when it is dropped
        self._spectrum_key: tuple[int, int, float] | None = None
        self._spectrum, self._mean = np.empty(0, np.float32), 0.0

    def __call__(self, points: np.ndarray, push: np.ndarray) -> float:
        corner, extent = _bounds(points)
        spacing = self._spacing(len(points), extent.max())
        shape = tuple(int(length / spacing) + MARGIN_CELLS for length in extent)
        if math.prod(shape) > max(MIN_CELL_BUDGET, CELL_BUDGET_PER_ROW * len(points)) or max(shape) > 20_000:
            # A few far points must not stretch the grid, and the tree is indifferent to empty space.
            return self._tree(points, push)
        scale = f32(1 / spacing)
        potential = self._convolve(_spread(points, corner, scale, *shape, numba.get_num_threads()), spacing)
        total = _interpolate(points, corner, scale, potential, push).sum() + self._mean * len(points) ** 2
        return max(total, 1e-30)

    def _spacing(self, n_rows: int, span: float) -> float:
        # The error of a point's force on itself counts for more where points are few.
        spacing = (0.5 if n_rows >= COARSE_FROM_ROWS else 0.3) * min(1, math.sqrt(self._dof))
        while span < MIN_CELLS_ACROSS * spacing and spacing > 1e-5:
            spacing /= 2
        return spacing

    def _convolve(self, density: np.ndarray, spacing: float) -> np.ndarray:
        """Convolve with the kernel. The transforms skip the rows that are only padding."""
        n_lines = len(density)
        height, width = _padded_shape(*density.shape)
        if self._spectrum_key != (height, width, spacing):
            self._spectrum_key = (height, width, spacing)
            self._spectrum, self._mean = _spectrum(height, width, spacing, self._dof)
        waves = np.empty((n_lines, width // 2 + 1), np.complex64)
        potential = np.empty_like(density)

        def transform_rows(block: slice) -> None:
            waves[block] = scipy.fft.rfft(density[block], width)

        def filter_columns(block: slice) -> None:
            part = scipy.fft.fft(waves[:, block], height, axis=0)
            part *= self._spectrum[:, block]
            waves[:, block] = scipy.fft.ifft(part, axis=0, overwrite_x=True)[:n_lines]

        def restore_rows(block: slice) -> None:
            potential[block] = scipy.fft.irfft(waves[block], width)[:, : potential.shape[1]]

        self._for_blocks(transform_rows, n_lines, width // 2)
        self._for_blocks(filter_columns, waves.shape[1], height)
        self._for_blocks(restore_rows, n_lines, width // 2)
        return potential

    def _for_blocks(self, work: Callable[[slice], None], count: int, length: int) -> None:
        """Work on `count` lines, in blocks. SciPy's own threads would round differently by their number."""
        parts = blocks(count, FFT_BATCH * math.ceil(FFT_BLOCK_CELLS / length / FFT_BATCH))
        waiting = iter(parts)

        def take_blocks() -> None:
            for block in waiting:
                work(block)

        helpers = [
            self._pool.submit(take_blocks) for _ in range(min(numba.get_num_threads(), len(parts)) - 1)
        ]
        take_blocks()
        for helper in helpers:
            helper.result()


def _padded_shape(n_lines: int, n_columns: int) -> tuple[int, int]:
    """Double the grid, so that the convolution does not wrap around."""
    height, width = (
        next(size for size in FFT_SIZES if size >= 2 * length) for length in (n_lines, n_columns)
    )
    # A round map then needs a new spectrum once as it grows past a size, and not once for each side.
    is_nearly_square = max(height, width) <= 1.2 * min(height, width)
    return (max(height, width),) * 2 if is_nearly_square else (height, width)


def _spectrum(height: int, width: int, spacing: float, dof: float) -> tuple[np.ndarray, float]:
    """Return the transform of w, divided by the splines' own for each way through them; and w's mean.

    The mean is kept apart: on a small map w is nearly 1, and float32 would lose the little that varies.
    """
    down, across = (np.arange(size // 2 + 1) for size in (height, width))
    squared = (down[:, None] ** 2 + across**2) * spacing**2
    quarter = scipy.fft.dctn(1 / (1 + squared / dof) ** dof, type=1)  # the kernel is even along both axes
    for axis, size in ((down[:, None], height), (across, width)):
        # The transform of a cubic B-spline's samples, (1, 4, 1) / 6, is (2 + cos ω) / 3.
        quarter /= ((2 + np.cos(2 * np.pi * axis / size)) / 3) ** 2
    mean, quarter[0, 0] = quarter[0, 0] / (height * width), 0
    return np.vstack([quarter, quarter[-2:0:-1]]).astype(np.float32), mean


def _bounds(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the lowest corner of the points' box, and its sides."""
    lows, highs = _chunk_bounds(points)
    corner = lows.min(axis=1)
    return corner, highs.max(axis=1) - corner


@parallel_kernel
def _chunk_bounds(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lows, highs = np.empty((2, CHUNKS), np.float32), np.empty((2, CHUNKS), np.float32)
    for chunk in prange(CHUNKS):
        left = right = points[0, 0]
        bottom = top = points[0, 1]
        for row in chunk_range(chunk, len(points)):
            x, y = points[u64(row), 0], points[u64(row), 1]
            left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
        lows[0, chunk], lows[1, chunk], highs[0, chunk], highs[1, chunk] = left, bottom, right, top
    return lows, highs


@inlined
def _splines(position: float, coefficients: np.ndarray) -> tuple[int, Vector, Vector]:
    """Return the first grid line that a position touches, the weights on four lines, and their slopes."""
    line = i32(position)
    t = position - f32(line)
    a, b, c, d = (
        simd.load(coefficients, 0),
        simd.load(coefficients, 16),
        simd.load(coefficients, 32),
        simd.load(coefficients, 48),
    )
    return line, a + t * (b + t * (c + t * d)), b + t * (2 * c + t * (3 * d))


@parallel_kernel
def _spread(
    points: np.ndarray, corner: np.ndarray, scale: float, height: int, width: int, n_parts: int
) -> np.ndarray:
    """Return the points' density. Each thread fills a band of lines, from the points that reach into it.

    A cell adds its points in their own order whatever the bands, so its sum is always the same.
    """
    density = np.empty((height, width), np.float32)
    for part in prange(n_parts):
        start, stop = i64(part) * height // n_parts, (i64(part) + 1) * height // n_parts
        first = start - SPLINE_REACH  # of the lines that such points touch
        band = np.zeros((stop - first + SPLINE_REACH, width), np.float32)
        members, n_members = np.empty(len(points) + 1, np.uint32), u64(0)
        for point in range(len(points)):
            members[n_members] = point
            line = i32((points[point, 0] - corner[0]) * scale)
            n_members += u64((first <= line) & (line < stop))
        for row in members[:n_members]:
            x, along_x, _ = _splines((points[row, 0] - corner[0]) * scale, _ALONG_X)
            y, along_y, _ = _splines((points[row, 1] - corner[1]) * scale, _ALONG_Y)
            at = (x - first) * width + y
            simd.store_square(band, at, width, simd.load_square(band, at, width) + along_x * along_y)
        for line in range(start, stop):
            for column in range(width):
                density[line, column] = band[line - first, column]
    return density


@parallel_kernel
def _interpolate(
    points: np.ndarray, corner: np.ndarray, scale: float, potential: np.ndarray, push: np.ndarray
) -> np.ndarray:
    """Write each point's push; return each chunk's part of Z."""
    n_rows, width = len(points), potential.shape[1]
    totals = np.zeros(CHUNKS)
    for chunk in prange(CHUNKS):
        total = 0.0
        for row in chunk_range(chunk, n_rows):
            x, along_x, slope_x = _splines((points[row, 0] - corner[0]) * scale, _ALONG_X)
            y, along_y, slope_y = _splines((points[row, 1] - corner[1]) * scale, _ALONG_Y)
            values = simd.load_square(potential, x * width + y, width)
            push[row, 0] = f32(-0.5) * scale * simd.lane_sum(values * along_y * slope_x)
            push[row, 1] = f32(-0.5) * scale * simd.lane_sum(values * along_x * slope_y)
            total += simd.lane_sum(values * along_x * along_y) - 1
        totals[chunk] = total
    return totals
