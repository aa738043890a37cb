"""Check options against the data, and settle every `auto`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsne_base.errors import InputError, Notice
from tsne_base.machine import Estimate
from tsne_base.matrices import Matrix, canonical, is_dense
from tsne_base.parameters import parameters_of
from tsne_core.planning.cost import estimate_fit, estimate_placement, stage_seconds
from tsne_core.planning.distinct import count_distinct
from tsne_core.planning.options import DEFAULT_PERPLEXITY, Options
from tsne_core.planning.schedule import default_early_exaggeration, default_iterations
from tsne_core.planning.values import check_distances, check_values, neighbor_counts

MAX_QUADRATIC_ROWS = 25_000
MAX_INIT_SPAN = 2000
TREE_FROM_ROWS = 1000
MESH_FROM_ROWS = 50_000

OPTIMIZER_OPTIONS = (
    "perplexity", "init", "method", "max_iter", "learning_rate", "early_exaggeration", "exaggeration", "dof"
)  # fmt: skip
UNUSED_OPTIONS = {"tsne": (), "sne": ("dof",), "symmetric_sne": ("dof",), "pca": OPTIMIZER_OPTIONS}
ANGULAR_METRICS = ("cosine", "correlation")


@dataclass(frozen=True)
class Plan:
    options: Options  # with the values in effect
    warnings: list[Notice]
    estimate: Estimate
    stage_seconds: dict[str, float]  # on one core

    @property
    def params(self) -> dict[str, Any]:
        """Every value in effect, ready for JSON. Given again, they yield the same map."""
        unused = UNUSED_OPTIONS[self.options.algorithm]
        values = {name: getattr(self.options, name) for name in parameters_of(Options) if name not in unused}
        return {name: np.asarray(value).tolist() for name, value in values.items()}


def plan_fit(data: Matrix, options: Options, previous: np.ndarray | None = None) -> Plan:
    """Refuse whatever cannot be fitted. `previous` holds the rows' places on a map to align to."""
    data = checked(data, options)
    enough = MAX_QUADRATIC_ROWS if _is_quadratic(options) else 3 * max(options.perplexities) + 1
    n_distinct = None if is_graph(data, options) else count_distinct(data, int(enough))
    return settle(data, options, n_distinct or data.shape[0], previous)


def plan_placement(rows: Matrix, n_map_rows: int, n_map_features: int, options: Options) -> Estimate:
    """Refuse new rows that cannot be placed on a map that was fitted with these options."""
    if options.metric == "precomputed":
        detail = "A map of precomputed distances has no features, so new rows cannot be placed on it."
        raise InputError(detail, field="metric")
    check_values(rows)
    if rows.shape[1] != n_map_features:
        detail = f"The map was fitted to {n_map_features:,} features, but these rows have {rows.shape[1]:,}."
        raise InputError(detail, code="invalid_data", field="data")
    return estimate_placement(rows, n_map_rows)


def checked(data: Matrix, options: Options) -> Matrix:
    """Return the data in canonical form, or refuse its values."""
    data = canonical(data)
    check_values(data)
    if options.metric == "precomputed":
        check_distances(data)
    return data


def settle(data: Matrix, options: Options, n_distinct: int, previous: np.ndarray | None) -> Plan:
    """Plan the fit of checked data, knowing how many distinct rows it has."""
    _check_algorithm(options, n_distinct)
    _check_preparation(data, options)
    _check_start(data, options, previous)
    warnings: list[Notice] = []
    if options.algorithm != "pca":
        perplexity, warnings = _perplexity(data, options, n_distinct)
        chosen: dict[str, Any] = {
            "perplexity": perplexity,
            "init": "auto"
            if previous is not None
            else "spectral"
            if options.metric == "precomputed"
            else "pca",
            "method": _method(options, n_distinct),
            "max_iter": default_iterations(n_distinct),
            "early_exaggeration": default_early_exaggeration(options),
        }
        options = replace(options, **{name: chosen[name] for name in chosen if not _is_given(options, name)})
    seconds = stage_seconds(data, options, n_distinct)
    return Plan(options, warnings, estimate_fit(data, options, n_distinct, sum(seconds.values())), seconds)


def is_graph(data: Matrix, options: Options) -> bool:
    return options.metric == "precomputed" and not is_dense(data)


def _is_given(options: Options, name: str) -> bool:
    value = getattr(options, name)
    return isinstance(value, np.ndarray) or value != getattr(Options, name)


def _is_quadratic(options: Options) -> bool:
    return options.algorithm in ("sne", "symmetric_sne") or options.method == "exact"


def _refuse_given(options: Options, names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if _is_given(options, name):
            raise InputError(f"{name} does not apply: {reason}. Leave it out.", field=name)


def _check_algorithm(options: Options, n_distinct: int) -> None:
    algorithm, method = options.algorithm, options.method
    _refuse_given(options, UNUSED_OPTIONS[algorithm], f"algorithm={algorithm} has no such setting")
    if algorithm == "pca" and options.metric not in ("euclidean", *ANGULAR_METRICS):
        raise InputError("algorithm=pca needs metric=euclidean, cosine or correlation.", field="metric")
    if method in ("barnes_hut", "fft") and algorithm != "tsne":
        detail = (
            f"method={method} approximates t-SNE's kernel only; algorithm={algorithm} needs method=exact."
        )
        raise InputError(detail, field="method")
    if method == "fft" and options.n_components == 3:
        raise InputError("method=fft makes 2-D maps only. For 3-D, use barnes_hut or auto.", field="method")
    if _is_quadratic(options) and n_distinct > MAX_QUADRATIC_ROWS:
        name = "method" if algorithm == "tsne" else "algorithm"
        raise InputError(
            f"{name}={getattr(options, name)} compares all pairs, and takes at most {MAX_QUADRATIC_ROWS:,} "
            f"distinct rows. Leave {name} out, or send a sample.",
            field=name,
        )


def _check_preparation(data: Matrix, options: Options) -> None:
    metric, components = options.metric, options.pca_components
    reasons = {
        "precomputed": "precomputed distances have no columns to change",
        "hamming": "hamming asks only whether values are equal",
        "jaccard": "jaccard asks only whether values are zero",
    }
    if metric in reasons:
        _refuse_given(options, ("standardize", "pca_components"), reasons[metric])
    if components and components > min(data.shape):
        detail = f"pca_components={components} is too many for this data: it has at most {min(data.shape):,}."
        raise InputError(detail, field="pca_components")
    if is_dense(data) or components:
        return
    if metric == "chebyshev":
        detail = "metric=chebyshev would make sparse data dense. Send it dense, or set pca_components."
        raise InputError(detail, field="metric")
    if options.standardize and metric in ANGULAR_METRICS:
        detail = f"standardize under {metric} centres each column, which would make sparse data dense."
        raise InputError(f"{detail} Set pca_components too, or leave standardize out.", field="standardize")


def _check_start(data: Matrix, options: Options, previous: np.ndarray | None) -> None:
    shape = (data.shape[0], options.n_components)
    if previous is not None:
        _refuse_given(options, ("init",), "align_to starts from the earlier map")
        if previous.shape != shape:
            detail = f"The earlier map is {previous.shape[1]}-D: set n_components={previous.shape[1]}."
            raise InputError(detail, field="n_components")
    elif isinstance(options.init, np.ndarray):
        if options.init.shape != shape:
            detail = "init must be {:,} points of {} coordinates; it is {:,} of {}."
            raise InputError(detail.format(*shape, *options.init.shape), field="init")
        if (options.init.max(axis=0) > options.init.min(axis=0) + MAX_INIT_SPAN).any():
            detail = f"init spans more than {MAX_INIT_SPAN:,}, too far for points to travel."
            raise InputError(
                f"{detail} Scale it down: a standard deviation of 0.0001 is usual.", field="init"
            )
    elif options.init == "pca" and options.metric == "precomputed":
        raise InputError("init=pca needs features. With precomputed distances, use spectral.", field="init")


def _perplexity(data: Matrix, options: Options, n_distinct: int) -> tuple[float, list[Notice]]:
    """Return the default that fits the data, after refusing a given perplexity that does not."""
    if is_graph(data, options):
        available = int(np.median(neighbor_counts(data)))
        source = f"the graph gives a typical row {available:,} neighbours"
    else:
        available = n_distinct - 1
        source = f"the data has {n_distinct:,} distinct row{'s' * (n_distinct > 1)}"
    largest, asked = max(available, 1), max(options.perplexities)
    if options.perplexity != "auto":
        if asked > largest:
            detail = f"perplexity={asked:g} is too large: {source}, so the largest that fits is {largest}."
            raise InputError(detail, field="perplexity")
        return asked, []
    if available >= 3 * DEFAULT_PERPLEXITY:
        return DEFAULT_PERPLEXITY, []
    lowered = max(available // 3, min(2, largest))
    return lowered, [Notice("perplexity_lowered", f"The perplexity is {lowered}, not {asked:g}: {source}.")]


def _method(options: Options, n_distinct: int) -> str:
    if options.algorithm != "tsne" or n_distinct < TREE_FROM_ROWS:
        return "exact"
    return "fft" if options.n_components == 2 and n_distinct >= MESH_FROM_ROWS else "barnes_hut"
