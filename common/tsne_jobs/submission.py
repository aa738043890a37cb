"""A request checked against its data and the jobs that it names, ready to be queued."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from tsne_base import machine
from tsne_base.errors import Notice
from tsne_base.machine import Estimate
from tsne_jobs.arrays.interface import Arrays, size_of
from tsne_jobs.arrays.room import Need
from tsne_jobs.options import JobOptions
from tsne_jobs.record import FORMAT_VERSION, Kind, StoredPlan
from tsne_jobs.settings import MIB, Settings

# Loading a map is most of what so few rows cost, and a worker of their lane does it only once.
FEW_ROWS = 100
# Transforms up to this size are still taken when there is no room for fits.
SMALL_TRANSFORM_BYTES = 8 * MIB
# A job leaves the small lane once it has run this many times as long as a small job should.
OVERRUN_FACTOR = 3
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
    def result_bytes(self) -> int:
        return self.input["n_rows"] * RESULT_BYTES_PER_ROW

    @property
    def core_seconds(self) -> float:
        """The time that one core would take. `estimate` is for this host, which may not be a worker's."""
        if self.plan:
            return float(sum(self.plan.stage_seconds.values()))
        return self.estimate.seconds * machine.speedup(machine.available_cores())

    @property
    def is_lookup(self) -> bool:
        return self.kind == Kind.TRANSFORM and self.input["n_rows"] <= FEW_ROWS

    @property
    def need(self) -> Need:
        is_small = sum(map(size_of, self.new_blobs.values())) <= SMALL_TRANSFORM_BYTES
        return Need.PLACING if self.kind == Kind.TRANSFORM and is_small else Need.FIT

    def stored_fields(self, settings: Settings) -> dict[str, Any]:
        """Return the new job's hash, but for its id, its lane and the blobs that are still to be written."""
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
            "request": msgspec.json.encode(request).decode(),
            "core_seconds": self.core_seconds,
            "result_bytes": self.result_bytes,
            "memory_bytes": int(self.estimate.memory_bytes),
            "deadline_seconds": settings.deadline_seconds,
            "deadline_factor": settings.deadline_factor,
            "overrun_seconds": OVERRUN_FACTOR * settings.small_job_seconds,
            "max_attempts": settings.max_attempts,
            "ttl": None if ttl == "forever" else ttl or settings.default_ttl,
            "renews": 1 if ttl is None else None,
            "keep_data": 1 if self.job_options.keep_data else None,
            **self.shared_blobs,
        }
        return {name: value for name, value in fields.items() if value is not None}
