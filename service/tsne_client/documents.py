"""The service's answers, as typed records. Fields that a newer service adds are ignored."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float
    eta_seconds: float | None = None


@dataclass(frozen=True)
class Notice:
    """A warning: the map may mislead. The message gives the remedy."""

    code: str
    message: str


@dataclass(frozen=True)
class Job:
    """A job as it stood when it was fetched."""

    id: str
    kind: str
    status: str
    name: str | None
    parent_id: str | None
    attempt: int = field(repr=False)
    queue_position: int | None = field(repr=False)
    progress: Progress = field(repr=False)
    params: dict[str, Any] = field(repr=False)
    input: dict[str, Any] = field(repr=False)
    quality: dict[str, Any] | None = field(repr=False)
    timings: dict[str, float] = field(repr=False)
    warnings: list[Notice] = field(repr=False)
    error: dict[str, Any] | None = field(repr=False)
    stored_bytes: int = field(repr=False)
    created_at: datetime = field(repr=False)
    started_at: datetime | None = field(repr=False)
    finished_at: datetime | None = field(repr=False)
    expires_at: datetime | None = field(repr=False)
    given: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def has_ended(self) -> bool:
        return self.status not in ("queued", "running")


@dataclass(frozen=True)
class JobPage:
    jobs: list[Job]
    next_cursor: str | None


@dataclass(frozen=True, eq=False)
class Map:
    """Coordinates in the input's row order, NaN for a dropped row. `np.asarray(map)` gives them too.

    `point_quality` and `pca` are there if they were included; `novelty` and `is_outlier` for placed rows.
    """

    job: Job
    embedding: np.ndarray
    ids: list[str | int] | None = field(default=None, repr=False)
    labels: dict[str, list[Any]] = field(default_factory=dict, repr=False)
    point_quality: np.ndarray | None = field(default=None, repr=False)
    pca: np.ndarray | None = field(default=None, repr=False)
    novelty: np.ndarray | None = field(default=None, repr=False)
    is_outlier: np.ndarray | None = field(default=None, repr=False)

    @classmethod
    def from_document(cls, job: Job, result: dict[str, Any]) -> "Map":
        arrays: dict[str, Any] = {
            name: np.array(result[name], bool if name == "is_outlier" else np.float32)
            for name in ("embedding", "point_quality", "pca", "novelty", "is_outlier")
            if result.get(name) is not None
        }
        return cls(job, ids=result["ids"], labels=result["labels"], **arrays)

    @property
    def quality(self) -> dict[str, Any] | None:
        """The map's scores, with PCA's under "pca"."""
        return self.job.quality

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.embedding, dtype, copy=copy)
