"""What a fit will cost in time and memory.

Each stage's time is a count of its steps, times the seconds that one core takes for a step. Those seconds
are fitted to the benchmark sets; `benchmarks/estimates.py` shows how well they foresee.
"""

import math
from dataclasses import dataclass

import numpy as np

from tsne_base.machine import Estimate, available_cores, speedup
from tsne_base.matrices import Matrix, is_dense, size_in_bytes
from tsne_core.planning import search_cost
from tsne_core.planning.params import DescentParams, Geometry, Params

PROCESS_BYTES = 320 * 2**20  # the interpreter, the compiled kernels, and the stages' buffers of fixed size
CHECKED_ROWS, CHECKED_PAIRS = 12_000, 100_000  # about as many as the scores measure from the input


def on_this_machine(core_seconds: float, memory_bytes: float) -> Estimate:
    return Estimate(round(core_seconds / speedup(available_cores()), 3), int(memory_bytes))


@dataclass(frozen=True)
class _Size:
    """The size of the distinct rows, which are all that a fit works on."""

    n_rows: int
    n_values: float  # of sparse rows, the stored ones
    n_columns: int  # of sparse rows, those that any row fills
    is_dense: bool

    @property
    def values_per_row(self) -> float:
        return self.n_values / self.n_rows

    def reduced_to(self, n_components: int | None) -> "_Size":
        return _Size(self.n_rows, self.n_rows * n_components, n_components, True) if n_components else self


def foresee_fit(data: Matrix, params: Params, n_rows: int) -> tuple[dict[str, float], int]:
    """Return each stage's seconds on one core, and the most bytes held, for `n_rows` distinct rows."""
    geometry, k = params.geometry, params.neighbors_searched(n_rows)
    rows_in_column = np.zeros(0) if is_dense(data) else np.unique(data.indices, return_counts=True)[1]
    n_columns = data.shape[1] if is_dense(data) else len(rows_in_column)
    size = _Size(n_rows, data.size * n_rows / data.shape[0], n_columns, is_dense(data))
    searched = size.reduced_to(geometry.pca_components)

    if geometry.is_precomputed:
        search_per_row = 7e-8 * k + 1e-8 * size.values_per_row
    elif searched.is_dense:
        search_per_row = search_cost.dense_seconds_per_row(data, geometry, n_rows, k)
    else:
        search_per_row = min(search_cost.sparse_seconds_per_row(rows_in_column, data.shape[0], k))
    finding_repeats = 1e-7 * data.shape[0] + 5e-9 * data.size if n_rows < data.shape[0] else 0
    seconds = {
        "preparing": 2e-3 + finding_repeats + _preparing_seconds(size, params),
        "searching": 1e-3 + n_rows * search_per_row,
    }
    if params.descent:
        n_edges = n_rows * params.neighbors_used(n_rows)
        seconds["calibrating"] = 1e-3 + 4e-8 * n_edges
        seconds["optimizing"] = params.descent.max_iter * _step_seconds(
            params, params.descent, n_rows, n_edges
        )
    seconds["scoring"] = _scoring_seconds(size, geometry)
    return seconds, _memory_bytes(data, size, params)


def _preparing_seconds(size: _Size, params: Params) -> float:
    geometry = params.geometry
    if geometry.is_precomputed:
        return 0
    scaling = size.n_values * (1e-8 if size.is_dense else 2e-7) * (2 if geometry.standardize else 1)
    if size.is_dense:
        scaling += 4e-8 * min(size.n_rows, 256) * size.n_columns  # the medians of a sample
    reducing = _pca_seconds(size, geometry.pca_components) if geometry.pca_components else 0
    return scaling + reducing + _pca_seconds(size.reduced_to(geometry.pca_components), params.n_components)


def _pca_seconds(size: _Size, n_components: int) -> float:
    n_vectors = 1.25 * n_components
    # Lanczos iteration takes about 40 products for a few axes, and subspace iteration 9 for each vector.
    n_products = max(40, 9 * n_vectors)
    shorter = min(size.n_rows, size.n_columns)
    orthogonalizing = 2e-10 * n_products * n_vectors * shorter
    if size.is_dense and size.n_columns <= min(size.n_rows / 4, 2048):
        return (
            2e-11 * size.n_values * size.n_columns + 1e-10 * n_products * size.n_columns**2 + orthogonalizing
        )
    per_product = 1.5e-10 * size.n_values if size.is_dense else 1.3e-9 * size.n_values + 6e-9 * size.n_columns
    return min(n_products, shorter) * per_product + orthogonalizing + 2e-8 * n_components * size.n_columns


def _step_seconds(params: Params, descent: DescentParams, n_rows: int, n_edges: int) -> float:
    attraction = 8e-10 * n_edges
    if descent.method == "exact":
        seconds_per_pair = 1.5e-10 if params.algorithm.has_heavy_tails else 8e-10  # a division, or an exp
        return 3e-5 + attraction + n_rows**2 * seconds_per_pair
    # In 3-D, a point has more nodes of the tree around it. A mesh has its transforms, however few the points.
    repulsion = n_rows * (7e-8 if params.n_components == 3 else 3e-8) + (
        1.2e-3 if descent.method == "fft" else 0
    )
    # The classic descent renews every force at every step, where the tuned one holds the slow ones.
    return 3e-5 + (attraction + repulsion) * (1 if descent.constant_rate is None else 2)


def _scoring_seconds(size: _Size, geometry: Geometry) -> float:
    on_the_map = 3e-3 + 1.5e-6 * size.n_rows
    if geometry.is_precomputed:
        return on_the_map
    searched = size.reduced_to(geometry.pca_components)
    converting = min(size.n_rows, CHECKED_ROWS) * size.values_per_row * (1.5e-8 if size.is_dense else 2e-7)
    n_pairs = min(size.n_rows**2, CHECKED_PAIRS)
    measuring = n_pairs * searched.values_per_row * (6e-10 if searched.is_dense else 2e-8)
    return on_the_map + converting + measuring + 6e-9 * searched.n_values + 1e-6 * size.n_columns


def _memory_bytes(data: Matrix, size: _Size, params: Params) -> int:
    """Add up what all the stages hold, which is more than any one does."""
    geometry = params.geometry
    # An edge is 8 bytes as searched, and up to twice that in the symmetric graph that is built beside it.
    graph = 26 * size.n_rows * params.neighbors_searched(size.n_rows)
    per_row = 200 * size.n_rows + 60 * data.shape[0]  # the optimiser and the scores; the result
    total = PROCESS_BYTES + size_in_bytes(data) + graph + per_row
    if geometry.is_precomputed:
        return int(total + (0 if size.is_dense else 60 * size.n_values))
    if size.n_rows < data.shape[0]:
        total += size_in_bytes(data) * size.n_rows // data.shape[0]
    n_vectors = geometry.pca_components or params.n_components
    axes = 20 * n_vectors * size.n_columns + 50 * n_vectors * min(size.n_rows, size.n_columns)
    reduced = _rows_bytes(size.reduced_to(geometry.pca_components)) if geometry.pca_components else 0
    return int(total + _rows_bytes(size) + axes + reduced)


def _rows_bytes(size: _Size) -> float:
    if not size.is_dense:
        return 80 * size.n_values  # they pass through several float64 copies, each with its indices
    # They are held twice in float32, as rows and as panels of 16, and some are converted to float64.
    in_float32 = 8 * (size.n_rows + 16)
    in_float64 = max(8 * min(size.n_rows, CHECKED_ROWS), 32 * min(size.n_rows, 256))
    return size.n_columns * (in_float32 + in_float64)


def estimate_placement(rows: Matrix, n_map_rows: int) -> Estimate:
    width = max(1, rows.size / rows.shape[0])
    # A row is compared with about √n of the map's. Indexing the map is like placing a quarter of its rows.
    seconds_per_row = 1e-5 + 4e-10 * width * math.sqrt(n_map_rows)
    seconds = (rows.shape[0] + n_map_rows / 4) * seconds_per_row
    return on_this_machine(seconds, PROCESS_BYTES + (rows.shape[0] + n_map_rows) * (20 * width + 300))
