"""Scalar quantization: rows rounded to 16-bit integers, which a processor multiplies twice as fast as floats.

A distance between them is off by about 0.4 units, however many columns there are. The longest row has
16,000 to 32,000 units, so that a product of two rows fits 32 bits.
"""

import numpy as np
from numba import prange

from tsne_base.matrices import row_lengths
from tsne_core.primitives.counts import ceil_div
from tsne_core.primitives.jit import parallel_kernel
from tsne_core.primitives.scalars import f32

LONGEST = 32_000
FINEST = 128  # units: a shorter distance has lost too many digits
FROM_COLUMNS = 16
FAR = 100  # times the median row's length


class ScalarQuantizer:
    def __init__(self, longest: float) -> None:
        # A power of two keeps whole numbers whole, and so keeps their ties.
        self.scale = float(2 ** np.floor(np.log2(LONGEST / longest)))

    @staticmethod
    def suited_to(rows: np.ndarray) -> "ScalarQuantizer | None":
        """Narrow rows gain nothing from it, and beside a far row the others would have no digits left."""
        lengths = row_lengths(rows)
        is_suited = rows.shape[1] >= FROM_COLUMNS and lengths.max() < FAR * np.median(lengths)
        return ScalarQuantizer(float(lengths.max())) if is_suited else None

    def count_blurred(self, squared_distances: np.ndarray) -> np.ndarray:
        """Count each row's distances that are too short to be measured between rounded rows."""
        return np.count_nonzero(squared_distances < (FINEST / self.scale) ** 2, axis=1)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows as the QUANTIZED metric takes them. One that is too long is shortened."""
        rounded = np.zeros((len(rows), ceil_div(rows.shape[1], 2) + 1), np.float32)
        _round(rows, self.scale, rounded.view(np.int16), rounded)
        return rounded


@parallel_kernel
def _round(rows: np.ndarray, scale: float, whole: np.ndarray, rounded: np.ndarray) -> None:
    for row in prange(len(rows)):
        values, square = rows[row], 0.0
        for column in range(len(values)):
            square += np.float64(values[column]) ** 2
        factor, square = f32(min(scale, LONGEST / np.sqrt(square))), 0.0
        for column in range(len(values)):
            value = np.rint(values[column] * factor)
            whole[row, column] = value
            square += np.float64(value) ** 2
        rounded[row, -1] = square
