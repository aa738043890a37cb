"""What a fit will cost in time and memory.

Each stage's time is a count of its steps, times the seconds that one core takes for a step. Those seconds
are fitted to the benchmark sets; `benchmarks/scaling.py` shows how well they foresee.
"""

import math

import numpy as np

from tsne_base.arrays import power_of_two
from tsne_base.machine import Estimate, available_cores
from tsne_base.matrices import Matrix, is_dense, size_in_bytes
from tsne_core.planning.params import DescentParams, Geometry, Params

PROCESS_BYTES = 250 * 2**20  # the interpreter and the compiled kernels
# Some work is serial, and cores share the memory's bandwidth: two are 2^0.85 = 1.8 times as fast as one.
PARALLEL_EXPONENT = 0.85


def on_this_machine(core_seconds: float, memory_bytes: float) -> Estimate:
    return Estimate(round(core_seconds / available_cores() ** PARALLEL_EXPONENT, 3), int(memory_bytes))


def stage_seconds(data: Matrix, params: Params, n_rows: int) -> dict[str, float]:
    """Estimate each stage's seconds on one core, for `n_rows` distinct rows."""
    n_values = data.size  # of sparse data, the stored ones
    width = params.geometry.pca_components or n_values / data.shape[0]
    scaling, scatter_matrix = 1.2e-8 * n_values, 2e-11 * n_values * min(data.shape)
    seconds = {
        "preparing": 2e-3 + scaling + scatter_matrix,
        "searching": _search_seconds(data, params.geometry, n_rows, params.neighbors_searched(n_rows)),
    }
    if params.descent:
        n_edges = n_rows * params.neighbors_used(n_rows)
        attraction = 7e-10 * n_edges
        repulsion = n_rows * _repulsion_seconds_per_row(params, params.descent, n_rows)
        seconds["calibrating"] = 1e-3 + 5e-8 * n_edges
        seconds["optimizing"] = params.descent.max_iter * (3e-5 + attraction + repulsion)
    search_on_map, ranks_in_data = 3e-6 * n_rows, 1.3e-8 * n_rows * min(width, 1000)
    return {**seconds, "scoring": 3e-3 + search_on_map + ranks_in_data}


def fit_memory(data: Matrix, params: Params, n_rows: int) -> int:
    # Dense rows are held twice in float32, as rows and as panels. Sparse ones pass through float64 copies.
    bytes_per_value = 8 if is_dense(data) else 48
    prepared = 0 if params.geometry.is_precomputed else bytes_per_value * data.size
    # An edge is 8 bytes as searched, and up to twice that in the symmetric graph that is built beside it.
    graph = 26 * n_rows * params.neighbors_searched(n_rows)
    optimizer_and_scores = 200 * n_rows
    return PROCESS_BYTES + size_in_bytes(data) + prepared + graph + optimizer_and_scores


def estimate_placement(rows: Matrix, n_map_rows: int) -> Estimate:
    width = max(1, rows.size / rows.shape[0])
    # A row is compared with about √n of the map's. Indexing the map is like placing a quarter of its rows.
    seconds_per_row = 1e-5 + 4e-10 * width * math.sqrt(n_map_rows)
    seconds = (rows.shape[0] + n_map_rows / 4) * seconds_per_row
    return on_this_machine(seconds, PROCESS_BYTES + (rows.shape[0] + n_map_rows) * (20 * width + 300))


def _repulsion_seconds_per_row(params: Params, descent: DescentParams, n_rows: int) -> float:
    if descent.method == "exact":
        seconds_per_pair = 2e-10 if params.algorithm.has_heavy_tails else 1e-9  # a division, or an exp
        return n_rows * seconds_per_pair
    # In 3-D, a point has nearly three times as many nodes of the tree around it.
    return 8.5e-8 if params.n_components == 3 else 3e-8


def _search_seconds(data: Matrix, geometry: Geometry, n_rows: int, k: int) -> float:
    selecting = 7e-8 * n_rows * k
    if geometry.is_precomputed:
        return selecting + 6e-9 * data.size
    if not is_dense(data) and not geometry.pca_components:
        # Every pair is passed over once, and again for each column that both rows fill.
        rows_in_column = np.unique(data.indices, return_counts=True)[1].astype(float)
        return selecting + 4e-10 * n_rows**2 + 1e-9 * float((rows_in_column**2).sum())
    seconds_per_pair = 1.5e-10 + 1.7e-11 * (geometry.pca_components or data.shape[1])
    return selecting + n_rows * _compared_rows(data, geometry, n_rows, k) * seconds_per_pair


def _compared_rows(data: Matrix, geometry: Geometry, n_rows: int, k: int) -> float:
    """Foresee how many rows the inverted file compares each row with.

    This is a power law that was fitted to the probed cells' sizes, and has no theory behind it: they grow
    as n^0.7 and as √k, and steeply once the data's distances concentrate.
    """
    difficulty = max(0.07, 1.55 * _concentration(data, geometry) ** 3.5)
    in_probed_cells = difficulty * math.sqrt(k) * n_rows**0.7
    centroids = 2 * 3 * math.sqrt(n_rows)  # there are about 3√n, passed over to assign a row and to probe
    return min(n_rows, in_probed_cells + centroids)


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
