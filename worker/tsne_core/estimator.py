"""A thin estimator with scikit-learn's conventions. It does not need scikit-learn."""

import importlib
import inspect
import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from tsne_base.errors import InputError
from tsne_base.matrices import Matrix
from tsne_base.parameters import parameters_of, parse_parameters, unknown_parameter
from tsne_core.errors import MapWarning, NotFittedError
from tsne_core.fit import fit
from tsne_core.layout.place import FittedMap, Placement
from tsne_core.planning.options import Options
from tsne_core.planning.params import Params
from tsne_core.planning.plan import plan_fit, plan_placement

PARAMETERS = parameters_of(Options)


def _signature() -> inspect.Signature:
    """List every option for `help` and for scikit-learn, which takes only n_components by position."""
    first = inspect.Parameter("n_components", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=2)
    others = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=parameter.default)
        for name, parameter in PARAMETERS.items()
        if name != first.name
    ]
    return inspect.Signature([first, *others])


class TSNE:
    """t-SNE and its relatives, in this process. It takes the service's parameters, by the same names.

    After `fit`: `embedding_`, `kl_divergence_`, `quality_` (every score, and PCA's), `point_quality_`,
    `params_` (every value in effect), `n_iter_` and `n_features_in_`.
    """

    __signature__ = _signature()

    def __init__(self, n_components: int = Options.n_components, **params: Any) -> None:
        defaults = {name: parameter.default for name, parameter in PARAMETERS.items()}
        self.set_params(**{**defaults, "n_components": n_components, **params})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PARAMETERS}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in PARAMETERS:
                raise unknown_parameter(name, PARAMETERS)
            setattr(self, name, value)
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        """Map an array, a sparse matrix or a data frame. It is kept, uncopied, for `transform`."""
        data = _as_data(X)
        plan = plan_fit(data, parse_parameters(Options, self.get_params()))
        result = fit(data, plan, names=_column_names(X))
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

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).embedding_

    def transform(self, X: Any) -> np.ndarray:
        """Place new rows on the map, which does not move."""
        return self.place(X).embedding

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
        return self._map.place(rows)

    @cached_property
    def _map(self) -> FittedMap:
        return FittedMap(self._data, Params.from_document(self.params_), self.embedding_)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_map"}

    def __repr__(self) -> str:
        changed = {
            name: value for name, value in self.get_params().items() if value is not PARAMETERS[name].default
        }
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
