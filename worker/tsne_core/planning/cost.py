"""What a fit will cost in time and memory.

The constants are seconds of one core, measured on the benchmark sets.
"""

import math

import numpy as np

from tsne_base.arrays import power_of_two
from tsne_base.machine import Estimate, available_cores
from tsne_base.matrices import Matrix, is_dense, size_in_bytes
from tsne_core.planning.options import Options

MIN_SEARCHED = 90
SCORED_NEIGHBORS = 10
PROCESS_BYTES = 250 * 2**20  # the interpreter and the compiled kernels


def neighbors_used(options: Options, n_rows: int) -> int:
    """Beyond three times the perplexity, a row's Gaussian has almost no weight left."""
    if options.algorithm == "pca":
        return min(SCORED_NEIGHBORS, n_rows - 1)
    return min(max(math.ceil(3 * max(options.perplexities)), SCORED_NEIGHBORS), n_rows - 1)


def neighbors_searched(options: Options, n_rows: int) -> int:
    """One search serves the default perplexity and every lower one."""
    used = neighbors_used(options, n_rows)
    return used if options.algorithm == "pca" else max(used, min(MIN_SEARCHED, n_rows - 1))


def stage_seconds(data: Matrix, options: Options, n_rows: int) -> dict[str, float]:
    """Estimate each stage's seconds on one core, for resolved options."""
    k = neighbors_used(options, n_rows)
    values = data.size  # of sparse data, the stored ones
    width = options.pca_components or values / data.shape[0]
    preparing = 2e-3 + values * (1.2e-8 + 2e-11 * min(data.shape))
    searching = _search_seconds(data, options, n_rows, neighbors_searched(options, n_rows))
    scoring = 3e-3 + n_rows * (3e-6 + 1.3e-8 * min(width, 1000))
    if options.algorithm == "pca":
        return {"preparing": preparing, "searching": searching, "scoring": scoring}
    repulsion = {"barnes_hut": 3e-8 * (options.n_components - 1) ** 1.5, "fft": 3e-8}.get(options.method)
    if repulsion is None:
        repulsion = n_rows * (2e-10 if options.algorithm == "tsne" else 1e-9)
    return {
        "preparing": preparing,
        "searching": searching,
        "calibrating": 1e-3 + 5e-8 * n_rows * k,
        "optimizing": int(options.max_iter) * (3e-5 + n_rows * (7e-10 * k + repulsion)),
        "scoring": scoring,
    }


def estimate_fit(data: Matrix, options: Options, n_rows: int, core_seconds: float) -> Estimate:
    k = neighbors_searched(options, n_rows)
    prepared = 0 if options.metric == "precomputed" else data.size * (8 if is_dense(data) else 48)
    memory = PROCESS_BYTES + size_in_bytes(data) + prepared + n_rows * (26 * k + 200)
    return _estimate(core_seconds, memory)


def estimate_placement(rows: Matrix, n_map_rows: int) -> Estimate:
    """Allow for loading the map, which a worker does once."""
    width = max(1, rows.size / rows.shape[0])
    seconds = (rows.shape[0] + n_map_rows / 4) * (1e-5 + 4e-10 * width * math.sqrt(n_map_rows))
    memory = PROCESS_BYTES + (rows.shape[0] + n_map_rows) * (20 * width + 300)
    return _estimate(seconds, memory)


def _search_seconds(data: Matrix, options: Options, n_rows: int, k: int) -> float:
    selecting = 7e-8 * n_rows * k
    if options.metric == "precomputed":
        return selecting + 6e-9 * data.size
    if not is_dense(data) and not options.pca_components:
        rows_in_column = np.unique(data.indices, return_counts=True)[1].astype(float)
        return selecting + 4e-10 * n_rows**2 + 1e-9 * (rows_in_column**2).sum()
    scanned = max(0.6, 14 * _evenness(data, options) ** 3.5) * math.sqrt(k) * n_rows**0.7 / 9
    compared = min(n_rows, scanned + 6 * math.sqrt(n_rows))
    return selecting + n_rows * compared * (1.5e-10 + 1.7e-11 * (options.pca_components or data.shape[1]))


def _evenness(data: Matrix, options: Options) -> float:
    """In a sample, compare the squared distance to a row's nearest with that to its 26th nearest.

    Close to 1, everything is about equally far from everything, and a search has to look at most rows.
    """
    if not is_dense(data) or options.pca_components or data.size < 2**21 or len(data) < 3000:
        return 0.5
    sample = data[:: len(data) // 256].astype(float)
    sample /= power_of_two(np.abs(sample).max(axis=1 if options.metric == "cosine" else None, keepdims=True))
    if options.metric == "cosine":
        sample /= np.linalg.norm(sample, axis=1, keepdims=True).clip(1)
    sample -= sample.mean(axis=0)
    squares = np.square(sample).sum(axis=1)
    distances = np.sort(squares[:, None] + squares - 2 * sample @ sample.T).clip(1e-300)
    return float(np.median(distances[:, 1] / distances[:, 26]))


def _estimate(core_seconds: float, memory_bytes: float) -> Estimate:
    speed_up = available_cores() ** 0.85  # some work is serial, and cores share the memory's bandwidth
    return Estimate(round(core_seconds / speed_up, 3), int(memory_bytes))
