"""The store as callers use it: submit, read, wait, list, cancel and delete. Workers use `leases.py`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import msgspec

from tsne_base.errors import InputError
from tsne_formats.output.result import Result
from tsne_formats.table import Annotations
from tsne_jobs.admission import Admission
from tsne_jobs.arrays.opening import open_array_store
from tsne_jobs.arrays.packing import unpack_annotations
from tsne_jobs.connection import Connection, key, redis_errors
from tsne_jobs.errors import ConflictError, NotFoundError, StorageFullError
from tsne_jobs.monitoring.metrics import Statistics, read_statistics
from tsne_jobs.record import FORMAT_VERSION, Job, Preview, Status
from tsne_jobs.settings import MIB, Settings
from tsne_jobs.submission import Submission
from tsne_jobs.waiting import Waiters

# Pub/sub drops messages when a connection breaks, so a waiter also looks for itself this often.
REREAD_SECONDS = 1.0


@dataclass(frozen=True)
class Page:
    jobs: list[Job]
    next_cursor: str | None


class Store:
    """Safe to share between threads. Any method may raise UnavailableError."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.connection = Connection(settings)
        self.blobs = open_array_store(self.connection)
        self._waiters = Waiters(self.connection, settings.max_waiters)

    def submit(self, submission: Submission, idempotency_key: str | None = None) -> Job:
        """Store and queue the job; or return the one that this key has already made."""
        admission = Admission(self.connection, self.blobs, self.settings, submission, idempotency_key)
        with self._advice_if_full(submission.owner):
            return admission.check() or admission.queue()

    def check_room(self, submission: Submission) -> None:
        """Refuse as `submit` would, but store nothing."""
        with self._advice_if_full(submission.owner):
            Admission(self.connection, self.blobs, self.settings, submission, None).check()

    def get(self, job_id: str, owner: str, *, field: str | None = None) -> Job:
        """Return the owner's job. `field` is the parameter that named it, for the error."""
        return Job.from_stored(self._run_on_job("get", job_id, owner, field))

    def wait(self, job_id: str, owner: str, seconds: float) -> Job:
        """Return the job as soon as it has ended, or as it stands when the time is up."""
        deadline = time.monotonic() + seconds
        if seconds <= 0:
            return self.get(job_id, owner)
        with self._waiters.watching(job_id) as ended:
            while True:
                ended.clear()
                job = self.get(job_id, owner)
                left = deadline - time.monotonic()
                if job.status.is_final or left <= 0:
                    return job
                ended.wait(min(left, REREAD_SECONDS))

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

    def result(self, job: Job, *, coordinates_only: bool = False) -> Result:
        """Return all that a job made; `coordinates_only` spares reading its ids, labels and scores."""
        require_success(job)
        needs_annotations = not coordinates_only or job.input.get("n_dropped_rows")
        arrays = self.blobs.read(job.blobs["result"], None if needs_annotations else ["embedding"])
        annotations = unpack_annotations(arrays) if needs_annotations else Annotations()
        arrays.pop("annotations", None)
        return Result.of(annotations, **arrays)

    def preview(self, job: Job) -> Preview | None:
        """Return a running job's latest preview, if it has one yet."""
        with redis_errors():
            stored: Any = self.connection.redis.get(key("preview", job.id))
        return stored and msgspec.json.decode(stored, type=Preview)

    def statistics(self) -> Statistics:
        return read_statistics(self.connection)

    def _run_on_job(self, script: str, job_id: str, owner: str, field: str | None = None) -> Any:
        is_id = job_id.isascii() and job_id.isalnum()
        answer = is_id and self.connection.run(script, id=job_id, owner=owner)
        if not answer:
            raise NotFoundError(field)
        return answer

    def _list(self, owner: str, name: str, limit: int, below: str = "+inf") -> list[Job]:
        stored = self.connection.run("list", owner=owner, list=name, limit=limit, below=below)
        return [Job.from_stored(job) for job in stored if int(job["format"]) <= FORMAT_VERSION]

    @contextmanager
    def _advice_if_full(self, owner: str) -> Iterator[None]:
        try:
            yield
        except StorageFullError as error:
            largest = self._list(owner, "by_size", 3)
            listed = ", ".join(f"{job.id} ({job.stored_bytes / MIB:,.1f} MiB)" for job in largest)
            advice = f"Delete finished jobs, with DELETE /v1/jobs/{{id}}: your largest are {listed}. "
            raise StorageFullError(advice if largest else "") from error


def require_success(job: Job, field: str | None = None) -> None:
    if job.status != Status.SUCCEEDED:
        advice = "It has no result." if job.status.is_final else "Wait for it, with `Prefer: wait=60`."
        reason = f" {job.error.detail}" if job.error else ""
        raise ConflictError(
            f"Job {job.id} is {job.status}.{reason} {advice}", code=f"job_{job.status}", field=field
        )
