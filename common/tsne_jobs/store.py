"""The store as callers use it: submit, read, wait, list, cancel and delete. Workers use `leases.py`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from tsne_base.errors import InputError
from tsne_formats.output.result import Result
from tsne_formats.table import Annotations
from tsne_jobs.admission import Admission
from tsne_jobs.arrays.packing import unpack_annotations
from tsne_jobs.arrays.room import Need
from tsne_jobs.arrays.store import ArrayStore
from tsne_jobs.connection import Connection, key
from tsne_jobs.errors import ConflictError, NotFoundError, StorageFullError, UnavailableError
from tsne_jobs.monitoring.metrics import Statistics, read_statistics
from tsne_jobs.record import FORMAT_VERSION, Job, Preview, Status
from tsne_jobs.repeats import Repeatable
from tsne_jobs.settings import MIB, Settings
from tsne_jobs.submission import Submission
from tsne_jobs.waiting import Waiters

# Deleting a smaller job makes no room worth the advice.
WORTH_DELETING_BYTES = MIB


@dataclass(frozen=True)
class Page:
    jobs: list[Job]
    next_cursor: str | None


class Store:
    """Safe to share between threads. Any method may raise UnavailableError."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.connection = Connection(settings)
        self.blobs = ArrayStore(self.connection, settings)
        self._waiters = Waiters(self.connection, settings.max_waiters)

    def submit(self, submission: Submission, repeatable: Repeatable | None = None) -> Job:
        """Store and queue the job; or return the one that this key has already made."""
        with self._advice_if_full(submission.owner):
            return Admission(self.connection, self.blobs, self.settings, submission, repeatable).submit()

    def rehearse(self, submission: Submission) -> Submission:
        """Refuse as `submit` would, but store nothing. Return the submission with the workers' estimate."""
        with self._advice_if_full(submission.owner):
            estimate = Admission(self.connection, self.blobs, self.settings, submission, None).rehearse()
        return replace(submission, estimate=estimate)

    def find_repeat(self, owner: str, repeatable: Repeatable) -> Job | None:
        stored = self.connection.run("find_repeat", **repeatable.fields(owner))
        return stored and Job.from_stored(stored)

    def get(self, job_id: str, owner: str, *, field: str | None = None) -> Job:
        """Return the owner's job. `field` is the parameter that named it, for the error."""
        return Job.from_stored(self._run_on_job("get", job_id, owner, field))

    def wait(
        self, job_id: str, owner: str, seconds: float, is_abandoned: Callable[[], bool] = lambda: False
    ) -> Job:
        """Return the job as soon as it has ended, or as it stands when the time is up or nobody waits."""
        deadline = time.monotonic() + seconds
        job = self.get(job_id, owner)
        if job.status.is_final or seconds <= 0:
            return job
        with self._waiters.watching(job_id) as ended:
            while True:
                ended.clear()
                job = self.get(job_id, owner)
                left = deadline - time.monotonic()
                if job.status.is_final or left <= 0 or is_abandoned():
                    return job
                ended.wait(min(left, self._waiters.reread_seconds))

    def list_jobs(
        self, owner: str, status: Status | None = None, limit: int = 50, cursor: str | None = None
    ) -> Page:
        """Return the owner's jobs, newest first."""
        if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 20):
            raise InputError("cursor must be the next_cursor of an earlier page.", field="cursor")
        jobs = self._list(owner, status or "all", limit + 1, below=f"({cursor}" if cursor else "+inf")
        return Page(jobs[:limit], jobs[limit - 1].cursor if len(jobs) > limit else None)

    def cancel(self, job_id: str, owner: str) -> Job:
        """End the job now. One that has already ended is returned as it is."""
        return Job.from_stored(self._run_on_job("cancel", job_id, owner))

    def delete(self, job_id: str, owner: str) -> None:
        self._run_on_job("delete", job_id, owner)
        with suppress(UnavailableError):  # the janitor tries again
            self.blobs.collect()

    def result(self, job: Job, *, coordinates_only: bool = False) -> Result:
        """Return all that a job made; `coordinates_only` spares reading its ids, labels and scores."""
        require_success(job)
        names = ["embedding"] if coordinates_only else None
        arrays = self.blobs.read(job.blobs["result"], names)
        arrays.pop("annotations", None)
        if coordinates_only and not job.input.get("n_dropped_rows"):
            return Result.of(Annotations(), **arrays)
        return Result.of(unpack_annotations(self.blobs.read(job.labels_blob, ["annotations"])), **arrays)

    def preview(self, job: Job) -> Preview | None:
        """Return a running job's latest preview, if it has one yet."""
        with self.connection.errors():
            stored: Any = self.connection.redis.get(key("preview", job.id))
        return stored and msgspec.json.decode(stored, type=Preview)

    def statistics(self) -> Statistics:
        return read_statistics(self.connection)

    def check_taking_jobs(self) -> None:
        """Refuse if not even the smallest fit would be taken."""
        self.connection.run("probe")
        self.blobs.check_reachable()
        room = self.blobs.room()
        room.shortfalls(dict.fromkeys(room.spaces, 1), Need.FIT)

    def _run_on_job(self, script: str, job_id: str, owner: str, field: str | None = None) -> Any:
        is_id = job_id.isascii() and job_id.isalnum()
        answer = is_id and self.connection.run(script, id=job_id, owner=owner)
        if not answer:
            raise NotFoundError(field)
        return answer

    def _list(self, owner: str, name: str, limit: int, below: str = "+inf") -> list[Job]:
        stored = self.connection.run(
            "list", owner=owner, list=name, limit=limit, below=below, format=FORMAT_VERSION
        )
        return [Job.from_stored(job) for job in stored]

    @contextmanager
    def _advice_if_full(self, owner: str) -> Iterator[None]:
        try:
            yield
        except StorageFullError as error:
            error.detail += f" {self._advice(owner)} Jobs take less room with keep_data=false or a short ttl."
            raise

    def _advice(self, owner: str) -> str:
        largest = [job for job in self._list(owner, "by_size", 3) if job.stored_bytes >= WORTH_DELETING_BYTES]
        if not largest:
            return "You have no finished job worth deleting: wait for room, or ask the operator for more."
        listed = ", ".join(f"{job.id} ({job.stored_bytes / MIB:,.1f} MiB)" for job in largest)
        return f"Delete finished jobs, with DELETE /v1/jobs/{{id}}: your largest are {listed}."


def require_success(job: Job, field: str | None = None) -> None:
    if job.status != Status.SUCCEEDED:
        advice = "It has no result." if job.status.is_final else "Wait for it, with `Prefer: wait=60`."
        reason = f" {job.error.detail}" if job.error else ""
        raise ConflictError(
            f"Job {job.id} is {job.status}.{reason} {advice}", code=f"job_{job.status}", field=field
        )
