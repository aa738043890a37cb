"""Bytes do not say how wide their floats are, so the values have to."""

import numpy as np

# Bytes that are not floats, or are floats of another width, decode to magnitudes far outside these.
USUAL_MAGNITUDES = (1e-5, 1e5)
LARGEST_MAGNITUDE = 1e9
USUAL_OCTAVES = 5  # a normal distribution has 1.9
MIN_TELLING_VALUES = 24


def unpack_floats(packed: bytes) -> np.ndarray | None:
    """Services send little-endian float32. NumPy's own `tobytes` may as well be float64 or float16."""
    if _is_float16(packed):
        return np.frombuffer(packed, "<f2").astype(np.float64)
    for dtype in map(np.dtype, ["<f8"] if _is_rounded_float64(packed) else ["<f4", "<f8"]):
        if len(packed) % dtype.itemsize == 0:
            values = np.frombuffer(packed, dtype)
            if _are_plausible(values):
                return values.astype(np.float64)
    return None


def _is_float16(packed: bytes) -> bool:
    """Taken in pairs for float32, such values spread over eight times as many octaves as they should."""
    if len(packed) % 2:
        return False
    pairs = packed[: len(packed) // 4 * 4]
    halves = np.frombuffer(pairs, "<f2")
    # The low half of a true float32 is zero, or else noise, which is seldom finite throughout.
    low_halves = halves[::2]
    if not np.isfinite(halves).all() or np.count_nonzero(low_halves) < MIN_TELLING_VALUES:
        return False
    return _octaves(low_halves) < USUAL_OCTAVES < _octaves(np.frombuffer(pairs, "<f4"))


def _is_rounded_float64(packed: bytes) -> bool:
    """A float64 of few digits would pass for two float32, of which the first is zero."""
    if len(packed) % 8:
        return False
    words = np.frombuffer(packed, "<u4")
    return not words[::2].any() and int(np.count_nonzero(words[1::2])) >= MIN_TELLING_VALUES


def _octaves(values: np.ndarray) -> float:
    """Return the interquartile range of the magnitudes, as a power of two."""
    low, high = np.quantile(np.log2(np.abs(values[values != 0]), dtype=np.float64), [0.25, 0.75])
    return high - low


def _are_plausible(values: np.ndarray) -> bool:
    if not np.isfinite(values).all():
        return False
    magnitudes = np.sort(np.abs(values[values != 0]))
    if len(magnitudes) == 0:
        return True
    low, high = USUAL_MAGNITUDES
    return bool(low < magnitudes[len(magnitudes) // 2] < high and magnitudes[-1] < LARGEST_MAGNITUDE)
