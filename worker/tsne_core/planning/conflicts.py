"""Refuse options that cannot go together, or with this data. Each refusal names the option to change."""

import numpy as np

from tsne_base.errors import InputError
from tsne_base.matrices import Matrix, is_dense
from tsne_core.planning.algorithms import Algorithm
from tsne_core.planning.options import Options
from tsne_core.planning.params import Geometry

MAX_QUADRATIC_ROWS = 25_000
MAX_INIT_SPAN = 2000  # points move at most 5 a step, so they could not cross a wider start
METRICS_WITHOUT_SCALING = {
    "precomputed": "precomputed distances have no columns to change",
    "hamming": "hamming asks only whether values are equal",
    "jaccard": "jaccard asks only whether values are zero",
}


def check_algorithm(algorithm: Algorithm, options: Options, n_distinct: int) -> None:
    named, method = f"algorithm={algorithm.name}", options.method
    _refuse_if_set(options, algorithm.unused_options, f"{named} has no such setting")
    if algorithm.metrics and options.metric not in algorithm.metrics:
        *others, last = algorithm.metrics
        raise InputError(f"{named} needs metric={', '.join(others)} or {last}.", field="metric")
    if method in ("barnes_hut", "fft") and not algorithm.has_heavy_tails:
        detail = f"method={method} approximates t-SNE's kernel only; {named} needs method=exact."
        raise InputError(detail, field="method")
    if method == "fft" and options.n_components != 2:
        raise InputError("method=fft makes 2-D maps only. Otherwise, use barnes_hut or auto.", field="method")
    if (algorithm.is_quadratic or method == "exact") and n_distinct > MAX_QUADRATIC_ROWS:
        name = "algorithm" if algorithm.is_quadratic else "method"
        raise InputError(
            f"{name}={getattr(options, name)} compares all pairs, and takes at most {MAX_QUADRATIC_ROWS:,} "
            f"distinct rows. Leave {name} out, or send a sample.",
            field=name,
        )


def check_geometry(data: Matrix, geometry: Geometry, options: Options) -> None:
    metric, components = geometry.metric, geometry.pca_components
    if metric in METRICS_WITHOUT_SCALING:
        _refuse_if_set(options, ("standardize", "pca_components"), METRICS_WITHOUT_SCALING[metric])
    if components and components > min(data.shape):
        detail = f"pca_components={components} is too many for this data: it has at most {min(data.shape):,}."
        raise InputError(detail, field="pca_components")
    if is_dense(data) or components:
        return
    if metric == "chebyshev":
        detail = "metric=chebyshev would make sparse data dense. Send it dense, or set pca_components."
        raise InputError(detail, field="metric")
    if geometry.standardize and geometry.is_angular:
        detail = f"standardize under {metric} centres each column, which would make sparse data dense."
        raise InputError(f"{detail} Set pca_components too, or leave standardize out.", field="standardize")


def check_start(data: Matrix, options: Options, previous: np.ndarray | None) -> None:
    shape = (data.shape[0], options.n_components)
    if previous is not None:
        _refuse_if_set(options, ("init",), "align_to starts from the earlier map")
        if previous.shape != shape:
            detail = f"The earlier map is {previous.shape[1]}-D: set n_components={previous.shape[1]}."
            raise InputError(detail, field="n_components")
    elif isinstance(options.init, np.ndarray):
        _check_starting_points(options.init, shape)
    elif options.init == "pca" and options.metric == "precomputed":
        raise InputError("init=pca needs features. With precomputed distances, use spectral.", field="init")


def _check_starting_points(points: np.ndarray, shape: tuple[int, int]) -> None:
    if points.shape != shape:
        detail = "init must be {:,} points of {} coordinates; it is {:,} of {}."
        raise InputError(detail.format(*shape, *points.shape), field="init")
    if (points.max(axis=0) > points.min(axis=0) + MAX_INIT_SPAN).any():
        detail = f"init spans more than {MAX_INIT_SPAN:,}, too far for points to travel."
        raise InputError(f"{detail} Scale it down: a standard deviation of 0.0001 is usual.", field="init")


def _refuse_if_set(options: Options, names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if options.is_set(name):
            raise InputError(f"{name} does not apply: {reason}. Leave it out.", field=name)
