"""The job as callers see it. `lua/` holds the changes of state."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum, StrEnum
from typing import Any

import msgspec

from tsne_base.errors import Notice
from tsne_jobs import format_1
from tsne_jobs.errors import ConflictError

# Raise it whenever a stored job or blob changes its meaning, and go on reading the earlier ones.
FORMAT_VERSION = 2

MAX_SHOWN_POINTS = 2000
TIMES = ("created_at", "started_at", "finished_at", "expires_at")
PREVIEW_ROWS = 5000


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELED = "canceled"

    @property
    def is_final(self) -> bool:
        return self not in (Status.QUEUED, Status.RUNNING)


class Kind(StrEnum):
    FIT = "fit"
    TRANSFORM = "transform"


class Lane(StrEnum):
    """Each lane has its own queue and workers, so that a small job never waits for a large one."""

    LOOKUP = "lookup"  # transforms of a few rows
    SMALL = "small"
    LARGE = "large"


class WorkerState(IntEnum):
    STARTING = 0
    COMPILING = 1
    WARM = 2


@dataclass(frozen=True)
class JobProgress:
    stage: str
    fraction: float
    eta_seconds: float | None = None


@dataclass(frozen=True)
class Failure:
    code: str
    detail: str


@dataclass(frozen=True)
class Preview:
    """Some of the input's rows, by number, and where they lie just now."""

    rows: list[int]
    embedding: list[list[float]]
    labels: dict[str, list[Any]]


@dataclass(frozen=True)
class StoredPlan:
    """What a worker needs of a fit's plan, beside the job's `params`."""

    n_distinct_rows: int
    stage_seconds: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Job:
    id: str
    kind: Kind
    parent_id: str | None
    name: str | None
    status: Status
    attempt: int
    queue_position: int | None = None
    progress: JobProgress
    given: dict[str, Any]
    params: dict[str, Any]
    input: dict[str, Any]
    quality: dict[str, Any] | None = None
    timings: dict[str, float] = field(default_factory=dict)
    warnings: list[Notice]
    error: Failure | None
    stored_bytes: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None

    # The rest is for the service itself.
    owner: str
    lane: Lane
    format: int
    plan: StoredPlan | None  # a transform has none, nor has a fit of format 1
    ttl: int | str | None  # as it was asked for
    keep_data: bool
    memory_bytes: int
    blobs: dict[str, str]
    cursor: str

    @property
    def labels_blob(self) -> str:
        """The blob that has the rows' ids and labels. Format 1 kept them with the data, and the result."""
        return self.blobs.get("labels") or self.blobs.get("result") or self.blobs["data"]

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Job":
        """Build the record from a job's hash: its state, what was asked, and what came of it."""
        if int(stored["format"]) > FORMAT_VERSION:
            raise ConflictError(
                f"Job {stored['id']} is stored in format {stored['format']}, and this release reads "
                f"formats up to {FORMAT_VERSION}. Read it with the release that made it, or delete it.",
                code="unsupported_format",
            )
        document = {
            **stored,
            **msgspec.json.decode(stored["request"]),
            **msgspec.json.decode(stored.get("outcome", "{}")),
            **{name: _time(stored.get(name)) for name in TIMES},
            "error": msgspec.json.decode(stored.get("error", "null")),
            "progress": stored,
            "ttl": _asked_ttl(stored),
            "keep_data": "keep_data" in stored,
            "cursor": stored["order"],
        }
        if int(stored["format"]) == 1:
            document = format_1.upgraded(document)
        return msgspec.convert(document, cls, strict=False)


def shown_params(params: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters as the record holds them. It is read at every poll, so it has to stay small."""
    init = params.get("init")
    return {**params, "init": "given"} if isinstance(init, list) and len(init) > MAX_SHOWN_POINTS else params


def _asked_ttl(stored: dict[str, Any]) -> int | str | None:
    if "renews" in stored:
        return None
    return int(stored["ttl"]) if "ttl" in stored else "forever"


def _time(milliseconds: str | None) -> datetime | None:
    return datetime.fromtimestamp(int(milliseconds) / 1000, UTC) if milliseconds else None
