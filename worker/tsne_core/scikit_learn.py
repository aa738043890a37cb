"""scikit-learn's spellings of our options, so that a program can change its import and nothing else."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tsne_base.errors import InputError
from tsne_base.parameters import parameters_of, parse_parameters
from tsne_core.planning.options import Options

# Its parameters that are not options of a fit here, with their defaults.
FURTHER_PARAMETERS: dict[str, Any] = {
    "verbose": 0,
    "n_jobs": None,
    "metric_params": None,
    # These three allow a fit to be coarser, or to stop sooner. Ours has no need to, and they change nothing.
    "angle": 0.5,
    "min_grad_norm": 1e-7,
    "n_iter_without_progress": 300,
}
METRIC_NAMES = {"l2": "euclidean", "minkowski": "euclidean", "cityblock": "manhattan", "l1": "manhattan"}


def options_from(params: Mapping[str, Any]) -> Options:
    if params["metric_params"]:
        raise InputError("No metric here takes metric_params. Use metric=precomputed.", field="metric_params")
    values = {name: params[name] for name in parameters_of(Options)}
    if isinstance(values["metric"], str):
        values["metric"] = METRIC_NAMES.get(values["metric"], values["metric"])
    if isinstance(values["random_state"], np.random.RandomState | np.random.Generator):
        values["random_state"] = int.from_bytes(values["random_state"].bytes(4), "little")
    # The service's results and plots have two or three axes. The core can also make a line.
    if np.array_equal(values["n_components"], 1):
        return replace(parse_parameters(Options, {**values, "n_components": None}), n_components=1)
    return parse_parameters(Options, values)


def max_threads(n_jobs: int | None, n_cores: int) -> int:
    """Count as joblib does, where -1 is every core and -2 all but one. Unset, it is every core here."""
    if not n_jobs:
        return n_cores
    return n_jobs if n_jobs > 0 else max(1, n_cores + 1 + n_jobs)
