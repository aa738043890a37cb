"""The values that a fit uses: what was asked for in `Options`, with every `auto` settled."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from tsne_core.planning.algorithms import ALGORITHMS, Algorithm

SCORED_NEIGHBORS = 10
# Beyond three times the perplexity, a row's Gaussian has almost no weight left (van der Maaten, 2014).
NEIGHBORS_PER_PERPLEXITY = 3
DEFAULT_PERPLEXITY = 30


@dataclass(frozen=True)
class Geometry:
    """All that decides which rows are neighbours.

    Preparing and searching are given nothing else, and a stored search is keyed by all of it.
    """

    metric: str = "euclidean"
    standardize: bool = False
    pca_components: int | None = None

    @property
    def is_precomputed(self) -> bool:
        return self.metric == "precomputed"

    @property
    def is_angular(self) -> bool:
        """Whether only a row's direction counts, and not its length."""
        return self.metric in ("cosine", "correlation")

    @property
    def counts_differences(self) -> bool:
        """Whether the metric counts the columns in which rows differ, so that values have no scale."""
        return self.metric in ("hamming", "jaccard")


@dataclass(frozen=True)
class DescentParams:
    perplexity: float | tuple[float, ...]
    init: str | np.ndarray  # "auto" stays only where the fit starts from an earlier map
    method: str
    max_iter: int
    learning_rate: float | str  # "auto" names the tuned schedule, which has no single rate
    early_exaggeration: float
    exaggeration: float
    dof: float = 1

    @property
    def perplexities(self) -> tuple[float, ...]:
        """One for each scale."""
        return self.perplexity if isinstance(self.perplexity, tuple) else (self.perplexity,)

    @property
    def constant_rate(self) -> float | None:
        """The rate of the classic descent, or None for the tuned schedule."""
        return None if isinstance(self.learning_rate, str) else self.learning_rate


@dataclass(frozen=True)
class Params:
    algorithm: Algorithm
    n_components: int
    geometry: Geometry
    descent: DescentParams | None  # None for a linear algorithm
    random_state: int

    def neighbors_used(self, n_rows: int) -> int:
        perplexity = max(self.descent.perplexities) if self.descent else 0
        wanted = max(math.ceil(NEIGHBORS_PER_PERPLEXITY * perplexity), SCORED_NEIGHBORS)
        return min(wanted, n_rows - 1)

    def neighbors_searched(self, n_rows: int) -> int:
        """One search serves the default perplexity and every lower one."""
        at_least = NEIGHBORS_PER_PERPLEXITY * DEFAULT_PERPLEXITY if self.descent else 0
        return max(self.neighbors_used(n_rows), min(at_least, n_rows - 1))

    def to_document(self) -> dict[str, Any]:
        """Return a job's `params`, ready for JSON. Asked for again, they yield the same map."""
        values = {
            "algorithm": self.algorithm.name,
            "n_components": self.n_components,
            **vars(self.geometry),
            **(vars(self.descent) if self.descent else {}),
            "random_state": self.random_state,
        }
        unused = self.algorithm.unused_options
        return {name: np.asarray(value).tolist() for name, value in values.items() if name not in unused}

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> "Params":
        """Read what `to_document` wrote, in this release or an earlier one."""
        algorithm = ALGORITHMS[document["algorithm"]]
        geometry = _fields_of(Geometry, document)
        if geometry["pca_components"] == "none":
            geometry["pca_components"] = None
        descent = None
        if not algorithm.is_linear:
            values = {"init": "auto", **_fields_of(DescentParams, document)}  # a transform's have no init
            if isinstance(values["perplexity"], list):
                values["perplexity"] = tuple(values["perplexity"])
            if isinstance(values["init"], list):
                values["init"] = np.array(values["init"], float)
            descent = DescentParams(**values)
        return cls(
            algorithm, document["n_components"], Geometry(**geometry), descent, document["random_state"]
        )


def _fields_of(kind: Any, document: Mapping[str, Any]) -> dict[str, Any]:
    return {field.name: document[field.name] for field in fields(kind) if field.name in document}
