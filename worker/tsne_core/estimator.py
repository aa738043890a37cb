"""A thin estimator with scikit-learn's conventions. It does not need scikit-learn."""

import importlib
import inspect
import warnings
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from tsne_base.errors import InputError
from tsne_base.machine import thread_count
from tsne_base.matrices import Matrix
from tsne_base.parameters import parameters_of, unknown_parameter
from tsne_core.errors import MapWarning, NotFittedError
from tsne_core.fit import fit
from tsne_core.layout.place import FittedMap, Placement
from tsne_core.planning.options import Options
from tsne_core.planning.params import Params
from tsne_core.planning.plan import plan_fit, plan_placement
from tsne_core.primitives.jit import at_most_threads, prefer_fork_safe_threads
from tsne_core.progress import Progress, Report
from tsne_core.scikit_learn import FURTHER_PARAMETERS, max_threads, options_from

DEFAULTS = {name: option.default for name, option in parameters_of(Options).items()} | FURTHER_PARAMETERS


def _signature() -> inspect.Signature:
    """List every option for `help` and for scikit-learn, which takes only n_components by position."""
    first = inspect.Parameter("n_components", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=2)
    others = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in DEFAULTS.items()
        if name != first.name
    ]
    return inspect.Signature([first, *others])


class TSNE:
    """t-SNE and its relatives, in this process. It takes the service's parameters, by the same names,
    and those of scikit-learn's TSNE.

    After `fit`: `embedding_`, `kl_divergence_`, `quality_` (every score, and PCA's), `point_quality_`,
    `params_` (every value in effect), `n_iter_` and `n_features_in_`.
    """

    __signature__ = _signature()

    def __init__(self, n_components: int = Options.n_components, **params: Any) -> None:
        self.set_params(**{**DEFAULTS, "n_components": n_components, **params})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name, default) for name, default in DEFAULTS.items()}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in DEFAULTS:
                raise unknown_parameter(name, DEFAULTS)
            setattr(self, name, value)
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        """Map an array, a sparse matrix or a data frame. It is kept, uncopied, for `transform`."""
        data = _as_data(X)
        params = self.get_params()
        plan = plan_fit(data, options_from(params))
        with self._threads():
            result = fit(
                data, plan, names=_column_names(X), report=_stage_printer() if params["verbose"] else None
            )
        for notice in result.warnings:
            warnings.warn(notice.message, MapWarning, stacklevel=2)
        self._data, self._columns = data, _column_names(X)
        self.__dict__.pop("_map", None)
        self.embedding_ = result.embedding
        self.kl_divergence_ = result.quality["kl_divergence"]
        self.quality_ = result.quality
        self.point_quality_ = result.point_quality
        self.params_ = result.params.to_document()
        self.n_iter_ = self.params_.get("max_iter", 0)
        self.n_features_in_ = data.shape[1]
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._as_output(self.fit(X).embedding_, X)

    def transform(self, X: Any) -> Any:
        """Place new rows on the map, which does not move."""
        return self._as_output(self.place(X).embedding, X)

    def place(self, X: Any) -> Placement:
        """Like `transform`, with each row's `novelty` and `is_outlier`."""
        if not hasattr(self, "embedding_"):
            raise NotFittedError("Call fit before placing new rows.")
        names = _column_names(X)
        if names and self._columns and names != self._columns:
            if odd := sorted(set(names) ^ set(self._columns)):
                raise InputError(
                    f"These columns are in only one of the map and the new rows: {odd[:10]}.", field="data"
                )
            X = X[self._columns]
        rows = _as_data(X)
        plan_placement(rows, len(self.embedding_), self.n_features_in_, Params.from_document(self.params_))
        with self._threads():
            return self._map.place(rows)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` and `fit_transform` return a data frame of "pandas" or "polars"."""
        if transform not in (None, "default", "pandas", "polars"):
            raise InputError(
                f"transform must be default, pandas or polars; got {transform!r}.", field="transform"
            )
        if transform:
            self._sklearn_output_config = {"transform": transform}  # the name under which `clone` copies it
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([f"tsne{axis}" for axis in range(self.embedding_.shape[1])], object)

    def _as_output(self, embedding: np.ndarray, X: Any) -> Any:
        library = getattr(self, "_sklearn_output_config", {}).get("transform", "default")
        if library == "default":
            return embedding
        frame = importlib.import_module(library).DataFrame(
            dict(zip(self.get_feature_names_out(), embedding.T, strict=True))
        )
        return frame.set_axis(X.index) if hasattr(frame, "iloc") and hasattr(X, "iloc") else frame

    def _threads(self) -> AbstractContextManager[None]:
        prefer_fork_safe_threads()
        return at_most_threads(max_threads(self.get_params()["n_jobs"], thread_count()))

    @cached_property
    def _map(self) -> FittedMap:
        return FittedMap(self._data, Params.from_document(self.params_), self.embedding_)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_map"}

    def __repr__(self) -> str:
        changed = {name: value for name, value in self.get_params().items() if value is not DEFAULTS[name]}
        return f"TSNE({', '.join(f'{name}={value!r}' for name, value in changed.items())})"

    def __sklearn_tags__(self) -> Any:
        """Describe this estimator to scikit-learn, which is the only caller."""
        utils = importlib.import_module("sklearn.utils")
        return utils.Tags(
            estimator_type=None,
            target_tags=utils.TargetTags(required=False),
            transformer_tags=utils.TransformerTags(preserves_dtype=["float32"]),
            input_tags=utils.InputTags(sparse=True, pairwise=self.get_params()["metric"] == "precomputed"),
        )


def _stage_printer() -> Report:
    begun: set[str] = set()

    def report(progress: Progress) -> None:
        if progress.stage not in begun:
            begun.add(progress.stage)
            print(f"[t-SNE] {progress.stage}")

    return report


def _as_data(X: Any) -> Matrix:
    if sparse.issparse(X):
        return sparse.csr_array(X)
    try:
        array = np.asarray(X)
        return array.astype(float) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The data must be a matrix of numbers: {error}", code="invalid_data", field="data"
        ) from None


def _column_names(X: Any) -> list[str] | None:
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None
