"""Taking a job in: check that there is room for it, write its blobs, and queue it."""

import secrets
from typing import Any

from tsne_base.errors import InputError
from tsne_jobs.arrays.interface import ArrayStore, BlobGoneError, new_blob_id
from tsne_jobs.connection import Connection
from tsne_jobs.errors import StorageFullError, TooManyError
from tsne_jobs.record import Job
from tsne_jobs.repeats import idempotency_fields, repeats_format_1_job
from tsne_jobs.settings import MIB, Settings
from tsne_jobs.submission import Submission

# New jobs may fill this share of `maxmemory`. The rest is for results, and Redis's own buffers.
USABLE_SHARE = 0.9


class Admission:
    def __init__(
        self,
        connection: Connection,
        blobs: ArrayStore,
        settings: Settings,
        submission: Submission,
        key: str | None,
    ) -> None:
        self._connection = connection
        self._blobs = blobs
        self._max_queued_jobs = settings.max_queued_jobs
        self._submission = submission
        self._fields = submission.stored_fields(settings) | (
            idempotency_fields(submission, key) if key else {}
        )

    def check(self) -> Job | None:
        """Refuse a job that cannot be taken. Return the earlier job if this repeats one."""
        answer = self._run("admit", self._fields)
        if "job" in answer:
            return Job.from_stored(answer["job"])
        self._check_workers(answer.get("worker_bytes"))
        if answer["max_bytes"]:
            self._check_room(answer["used_bytes"], answer["max_bytes"] * USABLE_SHARE)
        return None

    def queue(self) -> Job:
        """Make the job. If Redis goes away meanwhile, the blobs written so far are left to expire."""
        job_id = secrets.token_hex(16)
        staged = {role: new_blob_id() for role in self._submission.new_blobs}
        try:
            for role, blob in staged.items():
                self._blobs.stage(blob, self._submission.new_blobs[role])
            answer = self._run("submit", {**self._fields, **staged, "id": job_id}, uses=self._submission.uses)
        except (InputError, TooManyError, BlobGoneError, StorageFullError):
            self._blobs.discard(staged.values())
            raise
        job = Job.from_stored(answer["job"])
        if job.id != job_id:  # A repeat of this request got there first.
            self._blobs.discard(staged.values())
        return job

    def _check_workers(self, largest_bytes: int | None) -> None:
        needed = self._submission.estimate.memory_bytes
        if largest_bytes and needed > largest_bytes:
            raise InputError(
                f"The job needs about {needed / MIB:,.0f} MiB of memory, and the largest worker has "
                f"{largest_bytes / MIB:,.0f} MiB (TSNE_WORKER_MEMORY). Send fewer rows or columns, "
                "or start a larger worker.",
                code="too_large_for_workers",
            )

    def _check_room(self, used_bytes: int, usable_bytes: float) -> None:
        needed = self._submission.bytes_to_store
        if needed > usable_bytes:
            raise InputError(
                f"The job needs {needed / MIB:,.0f} MiB in Redis, which has {usable_bytes / MIB:,.0f} MiB "
                "for jobs in all. Send less, or raise its maxmemory.",
                code="too_large",
            )
        if used_bytes + needed > usable_bytes:
            raise StorageFullError

    def _repeats(self, earlier: Job) -> bool:
        """Whether this is the earlier job's request, although their fingerprints differ."""
        return earlier.format == 1 and repeats_format_1_job(self._submission, earlier, self._blobs)

    def _run(self, script: str, job: dict[str, Any], **arguments: Any) -> dict[str, Any]:
        limit = self._max_queued_jobs
        answer = self._connection.run(script, job=job, max_queued_jobs=limit, **arguments)
        match answer.get("refusal"):
            case "key_reused" if not self._repeats(Job.from_stored(answer["job"])):
                detail = "This Idempotency-Key was used for a different request. Use a new key for a new job."
                raise InputError(detail, code="idempotency_key_reused", field="Idempotency-Key")
            case "queue_full":
                detail = f"You have {limit:,} jobs waiting, which is the limit (TSNE_MAX_QUEUED_JOBS)."
                raise TooManyError(f"{detail} Wait for some, or cancel them.", code="queue_full")
            case "data_gone":
                raise BlobGoneError
        return answer
