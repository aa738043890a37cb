"""The mathematics of t-SNE, a stage to a folder. `TSNE` is the estimator; `fit.fit` is what it calls."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the API can import the options without importing numba.
    if name == "TSNE":
        return import_module("tsne_core.estimator").TSNE
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
