"""Check a request against its data, and settle every `auto`. A fit does what its plan says, and no more."""

from dataclasses import dataclass

import numpy as np

from tsne_base.errors import InputError, Notice
from tsne_base.machine import Estimate
from tsne_base.matrices import Matrix
from tsne_core.planning import conflicts, cost
from tsne_core.planning.algorithms import ALGORITHMS, Algorithm
from tsne_core.planning.distances import check_distances, is_graph, neighbor_counts, standard_form
from tsne_core.planning.distinct import count_distinct
from tsne_core.planning.options import Options
from tsne_core.planning.params import (
    DEFAULT_PERPLEXITY,
    NEIGHBORS_PER_PERPLEXITY,
    DescentParams,
    Geometry,
    Params,
)
from tsne_core.planning.values import check_values

# Where each way of summing the repulsion becomes the quickest, in distinct rows.
TREE_FROM_ROWS = 1000
MESH_FROM_ROWS = 50_000
# Small maps have less to average over, and their iterations cost little.
SMALL_MAP_ROWS, SMALL_MAP_ITERATIONS, ITERATIONS = 5000, 350, 250


@dataclass(frozen=True)
class Plan:
    params: Params
    n_distinct_rows: int
    warnings: list[Notice]
    stage_seconds: dict[str, float]  # expected, on one core
    memory_bytes: int

    @property
    def estimate(self) -> Estimate:
        return cost.on_this_machine(sum(self.stage_seconds.values()), self.memory_bytes)


def plan_fit(data: Matrix, options: Options, previous: np.ndarray | None = None) -> Plan:
    """Refuse whatever cannot be fitted. `previous` holds the rows' places on a map to align to."""
    algorithm = ALGORITHMS[options.algorithm]
    components = options.pca_components if isinstance(options.pca_components, int) else None
    geometry = Geometry(options.metric, options.standardize, components)
    data = standard_form(data, geometry)
    check_values(data)
    if geometry.is_precomputed:
        check_distances(data)
    # Two nodes of a graph are different nodes, even if they have the same edges.
    n_distinct = data.shape[0] if is_graph(data, geometry) else count_distinct(data)
    conflicts.check_algorithm(algorithm, options, n_distinct)
    conflicts.check_geometry(data, geometry, options)
    conflicts.check_start(data, options, previous)

    descent = None
    warnings: list[Notice] = []
    if not algorithm.is_linear:
        perplexity, warnings = _perplexity(data, geometry, options, n_distinct)
        descent = _descent(algorithm, options, perplexity, n_distinct, is_aligned=previous is not None)
    if n_distinct == 1:
        message = "There is only one distinct row, so every row is at the same point."
        warnings = [Notice("identical_rows", message)]
    params = Params(algorithm, options.n_components, geometry, descent, options.random_state)
    seconds, memory = cost.foresee_fit(data, params, n_distinct)
    return Plan(params, n_distinct, warnings, seconds, memory)


def plan_placement(rows: Matrix, n_map_rows: int, n_map_features: int, params: Params) -> Estimate:
    """Refuse new rows that cannot be placed on a map that was fitted with these values."""
    if params.geometry.is_precomputed:
        detail = "A map of precomputed distances has no features, so new rows cannot be placed on it."
        raise InputError(detail, field="metric")
    check_values(rows)
    if rows.shape[1] != n_map_features:
        detail = f"The map was fitted to {n_map_features:,} features, but these rows have {rows.shape[1]:,}."
        raise InputError(detail, code="invalid_data", field="data")
    return cost.estimate_placement(rows, n_map_rows)


def _descent(
    algorithm: Algorithm,
    options: Options,
    perplexity: float | tuple[float, ...],
    n_distinct: int,
    *,
    is_aligned: bool,
) -> DescentParams:
    init = options.init
    if not (options.is_set("init") or is_aligned):
        init = "spectral" if options.metric == "precomputed" else "pca"
    max_iter = options.max_iter
    if isinstance(max_iter, str):
        max_iter = SMALL_MAP_ITERATIONS if n_distinct < SMALL_MAP_ROWS else ITERATIONS
    early_exaggeration = options.early_exaggeration
    if isinstance(early_exaggeration, str):
        early_exaggeration = max(algorithm.early_exaggeration, options.exaggeration)
    return DescentParams(
        perplexity=perplexity,
        init=init,
        method=_method(algorithm, options, n_distinct),
        max_iter=max_iter,
        learning_rate=options.learning_rate,
        early_exaggeration=early_exaggeration,
        exaggeration=options.exaggeration,
        dof=options.dof,
    )


def _perplexity(
    data: Matrix, geometry: Geometry, options: Options, n_distinct: int
) -> tuple[float | tuple[float, ...], list[Notice]]:
    """Return the perplexity that was asked for if the data can give it, or else a default that it can."""
    if is_graph(data, geometry):
        counts = neighbor_counts(data)
        # A row with no edge gets no affinities at any perplexity, so it has no say in the others'.
        available = int(np.median(counts[counts > 0])) if counts.any() else 0
        source = f"the graph gives a typical row {available:,} neighbours"
    else:
        available = n_distinct - 1
        source = f"the data has {n_distinct:,} distinct {'row' if n_distinct == 1 else 'rows'}"
    largest = max(available, 1)
    if not isinstance(options.perplexity, str):
        if (asked := np.max(options.perplexity)) > largest:
            detail = f"perplexity={asked:g} is too large: {source}, so the largest that fits is {largest}."
            raise InputError(detail, field="perplexity")
        return options.perplexity, []
    if available >= NEIGHBORS_PER_PERPLEXITY * DEFAULT_PERPLEXITY:
        return DEFAULT_PERPLEXITY, []
    lowered = max(available // NEIGHBORS_PER_PERPLEXITY, min(2, largest))
    message = f"The perplexity is {lowered}, not {DEFAULT_PERPLEXITY}: {source}."
    return lowered, [Notice("perplexity_lowered", message)]


def _method(algorithm: Algorithm, options: Options, n_distinct: int) -> str:
    if options.is_set("method"):
        return options.method
    if algorithm.is_quadratic or n_distinct < TREE_FROM_ROWS:
        return "exact"
    if options.n_components == 2 and n_distinct >= MESH_FROM_ROWS:
        return "fft"
    return "barnes_hut"
