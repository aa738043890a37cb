"""How much work a neighbour search does for each row. The search chooses its way by this."""

import math

import numpy as np

from tsne_base.arrays import power_of_two
from tsne_base.matrices import Matrix, is_dense
from tsne_core.planning.params import Geometry

EXACT_UP_TO = 3000  # rows, among which comparing all pairs is as quick as any approximate search
# The lengths of an inverted file's scans, in rows for each neighbour that is wanted.
SHORT_SCAN = 12  # so cheap that stopping sooner would gain nothing
GUESSING_SCAN = 30  # gives NN-descent its start
LONG_SCAN = 50  # costs as much as that start and a round of NN-descent, which replace any longer one
LONGEST_SCAN = 200  # if NN-descent fails, a scan this long is still made. Data that needs more is noise
NOISE_CONCENTRATION = 0.85


def is_small(n_rows: int, k: int) -> bool:
    return n_rows <= max(EXACT_UP_TO, 20 * k)


def scan_unit(k: int) -> int:
    """A search for few neighbours scans as far as the usual one, since NN-descent has less to go on."""
    return max(k, 90)


def rows_per_cell(n_rows: int) -> int:
    """Cells of about √n rows balance the pass over the centroids with that over the probed cells."""
    return max(48, round(0.35 * math.sqrt(n_rows)))


def sparse_seconds_per_row(rows_in_column: np.ndarray, n_rows: int, k: int) -> tuple[float, float]:
    """Return one core's time for the exact search, and for the approximate one. The quicker of them runs."""
    # The exact one passes over every row once, and again for each column that both rows fill.
    shared_entries = float(np.square(rows_in_column, dtype=float).sum()) / n_rows
    exact = 7e-8 * k + 3e-10 * n_rows + 1e-9 * shared_entries
    # The other reads 40 postings for each neighbour, and then passes over the entries of about 3 rows.
    entries_per_row = float(rows_in_column.sum()) / n_rows
    approximate = max(k, 30) * (40 * 4e-9 + 3 * (2e-8 + 2.5e-9 * entries_per_row))
    return exact, approximate


def dense_seconds_per_row(data: Matrix, geometry: Geometry, n_rows: int, k: int) -> float:
    width, selecting = geometry.pca_components or data.shape[1], 4e-8 * k
    seconds_per_column = {"hamming": 3.5e-11, "jaccard": 5e-11, "manhattan": 3e-11, "chebyshev": 3e-11}
    if is_small(n_rows, k):
        return selecting + n_rows * (1e-9 + width * seconds_per_column.get(geometry.metric, 2.5e-11))
    # Under the other metrics, rows are quantized.
    seconds_per_pair = 8e-10 + width * seconds_per_column.get(geometry.metric, 1e-11)
    n_centroids = n_rows / rows_per_cell(n_rows)
    exact_sample = 1e-8 * width
    scanned = _scanned_rows(data, geometry, n_rows, k)
    return selecting + exact_sample + (scanned + 1.5 * n_centroids) * seconds_per_pair


def _scanned_rows(data: Matrix, geometry: Geometry, n_rows: int, k: int) -> float:
    """Foresee how many rows each row is compared with. NN-descent counts as the scan that costs as much.

    The scan that finds enough follows a power law that was fitted to the benchmark sets, and has no theory
    behind it: it grows as n^0.7 and as √k, and steeply once the data's distances concentrate.
    """
    concentration = _concentration(data, geometry)
    enough = max(0.07, 1.5 * concentration**3.5) * math.sqrt(k) * n_rows**0.7
    unit = scan_unit(k)
    if enough <= LONG_SCAN * unit:
        return min(max(enough, SHORT_SCAN * unit), n_rows)
    if concentration < NOISE_CONCENTRATION:
        return LONG_SCAN * unit
    # Among noise NN-descent runs several rounds in vain, and a longer scan may follow.
    return 2 * LONG_SCAN * unit + (enough if enough <= LONGEST_SCAN * unit else 0)


def _concentration(data: Matrix, geometry: Geometry) -> float:
    """In a sample, divide the squared distance to a row's nearest by that to the nearest tenth's farthest.

    Close to 1, everything is about equally far from everything, and a search has to look at most rows.
    """
    sample_rows, typical = 256, 0.5
    is_worth_measuring = is_dense(data) and data.size >= 2**21 and len(data) >= 3000
    if geometry.pca_components or not is_worth_measuring:
        return typical
    is_cosine = geometry.metric == "cosine"
    sample = data[:: len(data) // sample_rows].astype(float)
    sample /= power_of_two(np.abs(sample).max(axis=1 if is_cosine else None, keepdims=True))
    if is_cosine:
        sample /= np.linalg.norm(sample, axis=1, keepdims=True).clip(1)
    sample -= sample.mean(axis=0)
    squares = np.square(sample).sum(axis=1)
    distances = np.sort(squares[:, None] + squares - 2 * sample @ sample.T).clip(1e-300)
    return float(np.median(distances[:, 1] / distances[:, 1 + sample_rows // 10]))
