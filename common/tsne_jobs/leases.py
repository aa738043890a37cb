"""The store as workers use it. A job is held under a lease, and written to only with that lease's token."""

import secrets
import socket
from dataclasses import asdict, dataclass
from typing import Any

import msgspec

from tsne_base import machine
from tsne_jobs.arrays.interface import Arrays, Pulse, new_blob_id
from tsne_jobs.arrays.room import Need
from tsne_jobs.arrays.store import ArrayStore
from tsne_jobs.connection import Connection
from tsne_jobs.errors import LeaseLostError
from tsne_jobs.monitoring.metrics import stage_counts
from tsne_jobs.record import FORMAT_VERSION, Failure, Job, Lane, Preview, WorkerState
from tsne_jobs.settings import Settings

CHECKPOINT = "checkpoint_"  # with a stage's name, the role of a blob


@dataclass(frozen=True)
class Lease:
    job_id: str
    token: str
    owner: str


class Leases:
    """One worker's dealings with Redis. Any method may raise UnavailableError, and may then be repeated."""

    def __init__(self, settings: Settings, lane: Lane) -> None:
        self.worker_id = f"{lane}-{secrets.token_hex(6)}"
        self.connection = Connection(settings)
        self.blobs = ArrayStore(self.connection, settings)
        self._worker = {
            "worker": self.worker_id,
            "host": socket.gethostname(),
            "lane": lane,
            "memory_bytes": settings.worker_memory or machine.memory_bytes() * 3 // 4,
            "speedup": machine.speedup(machine.thread_count()),
            "lease_seconds": settings.lease_seconds,
            "stranded_seconds": settings.stranded_seconds,
        }

    def claim(self, token: str) -> Job | None:
        """Take the lane's next job that fits this worker's memory."""
        stored = self.connection.run("claim", **self._worker, token=token, format=FORMAT_VERSION)
        return stored and Job.from_stored(stored)

    def report(self, lease: Lease, stage: str, fraction: float, preview: Preview | None = None) -> None:
        attached = [msgspec.json.encode(preview)] if preview else []
        self._run_fenced("report", lease, *attached, stage=stage, fraction=float(fraction))

    def checkpoint(self, lease: Lease, stage: str, arrays: Arrays, pulse: Pulse) -> bool:
        """Keep what a stage made, for whoever takes the job over, if there is room to spare."""
        if (blob := self.blobs.stage_spare(arrays, pulse)) is None:
            return False
        self._hand_in("checkpoint", lease, blob, role=CHECKPOINT + stage)
        return True

    def succeed(self, lease: Lease, result: Arrays, outcome: dict[str, Any]) -> None:
        """Commit the result. `outcome` holds the fields of the record that the run has settled."""
        blob = new_blob_id()
        self.blobs.stage({blob: result}, lease.owner, Need.RESULT)
        encoded, counts = msgspec.json.encode(outcome).decode(), stage_counts(outcome["timings"])
        self._hand_in("succeed", lease, blob, outcome=encoded, counts=counts)

    def fail(self, lease: Lease, failure: Failure) -> None:
        self._run_fenced("fail", lease, **asdict(failure))

    def heartbeat(self, state: WorkerState) -> Lease | None:
        """Renew and return the lease that this worker holds, unless its job is hung or has changed lanes."""
        held = self.connection.run("heartbeat", **self._worker, state=state)
        return held and Lease(**held)

    def abandon(self, lease: Lease) -> None:
        """Put the job back in the queue at the cost of an attempt."""
        self.connection.run("abandon", **asdict(lease))

    def sweep(self, *, reap: bool) -> None:
        """Replace lost wake-ups and, with `reap`, requeue the jobs whose leases have run out."""
        self.connection.run("sweep", **self._worker, reap=reap)

    def retire(self) -> None:
        """Sign off, and hand any job over at no cost."""
        self.connection.run("retire", **self._worker)

    def _hand_in(self, script: str, lease: Lease, blob: str, **arguments: Any) -> None:
        try:
            self._run_fenced(script, lease, blob=blob, **arguments)
        except LeaseLostError:
            self.blobs.discard([blob])
            raise

    def _run_fenced(self, script: str, lease: Lease, *binary: bytes, **arguments: Any) -> None:
        if not self.connection.run(script, *binary, **asdict(lease), **arguments):
            raise LeaseLostError
