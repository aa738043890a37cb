"""A request checked against its data and the jobs that it names, ready to be queued."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from tsne_base.errors import Notice
from tsne_base.machine import Estimate
from tsne_jobs.arrays.interface import Arrays, size_of
from tsne_jobs.options import JobOptions
from tsne_jobs.record import FORMAT_VERSION, Kind, Lane, StoredPlan
from tsne_jobs.settings import Settings

# Loading a map is most of what so few rows cost, and a worker of the small lane does it only once.
FEW_ROWS = 100
# Coordinates and PCA's in three dimensions, and the quality of the point, all float32.
RESULT_BYTES_PER_ROW = 28


@dataclass(frozen=True, kw_only=True)
class Submission:
    """A dry run shows `input`, `given`, `params`, `warnings` and `estimate`."""

    owner: str
    kind: Kind
    input: dict[str, Any]
    params: dict[str, Any]
    warnings: list[Notice]
    estimate: Estimate
    job_options: JobOptions
    inherited_ttl: int | str | None = None  # from the map in `align_to`
    # The fit's options as the caller sent them; and with those that `align_to` took from the earlier map.
    sent: dict[str, Any] = field(default_factory=dict)
    given: dict[str, Any] = field(default_factory=dict)
    plan: StoredPlan | None = None
    parent_id: str | None = None
    # By role: arrays to store, and blobs of other jobs to share.
    new_blobs: dict[str, Arrays]
    shared_blobs: dict[str, str]
    # The jobs whose expiry this one renews.
    uses: list[str]

    @property
    def bytes_to_store(self) -> int:
        return sum(map(size_of, self.new_blobs.values())) + self.input["n_rows"] * RESULT_BYTES_PER_ROW

    def lane(self, settings: Settings) -> Lane:
        is_lookup = self.kind == Kind.TRANSFORM and self.input["n_rows"] <= FEW_ROWS
        return Lane.SMALL if is_lookup or self.estimate.seconds <= settings.small_job_seconds else Lane.LARGE

    def stored_fields(self, settings: Settings) -> dict[str, Any]:
        """Return the new job's hash, but for its id and the blobs that are still to be written."""
        ttl = self.job_options.ttl or self.inherited_ttl
        request = {
            "name": self.job_options.name,
            "parent_id": self.parent_id,
            "input": self.input,
            "params": self.params,
            "warnings": self.warnings,
            "given": self.given,
            "plan": self.plan,
        }
        fields = {
            "format": FORMAT_VERSION,
            "owner": self.owner,
            "kind": self.kind,
            "lane": self.lane(settings),
            "request": msgspec.json.encode(request).decode(),
            "estimate_seconds": float(self.estimate.seconds),
            "memory_bytes": int(self.estimate.memory_bytes),
            "time_limit": float(settings.deadline_seconds + settings.deadline_factor * self.estimate.seconds),
            "max_attempts": settings.max_attempts,
            "ttl": None if ttl == "forever" else ttl or settings.default_ttl,
            "renews": 1 if ttl is None else None,
            "keep_data": 1 if self.job_options.keep_data else None,
            **self.shared_blobs,
        }
        return {name: value for name, value in fields.items() if value is not None}
