"""Taking a job in: check that there is room and a worker for it, write its blobs, and queue it."""

import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from tsne_base import machine
from tsne_base.errors import InputError
from tsne_base.machine import Estimate
from tsne_jobs.arrays.in_redis import STAGING_SECONDS
from tsne_jobs.arrays.interface import BlobGoneError, new_blob_id
from tsne_jobs.arrays.room import Bound, Where
from tsne_jobs.arrays.store import ArrayStore
from tsne_jobs.connection import Connection
from tsne_jobs.errors import (
    JobError,
    NoAnswerError,
    OutcomeUnknownError,
    StorageFullError,
    TooManyError,
    UnavailableError,
)
from tsne_jobs.record import Job, Lane
from tsne_jobs.repeats import Repeatable, idempotency_fields, repeats_format_1_job
from tsne_jobs.settings import MIB, Settings
from tsne_jobs.submission import Submission

# How long to go on asking whether a job was made, in Redis's timeouts; and never until its blobs expire.
SETTLING_TIMEOUTS = 20
SETTLING_PAUSE_SECONDS = 0.1


@dataclass(frozen=True)
class LaneWorkers:
    memory_bytes: float  # of the largest
    speedup: float  # of the slowest, over one core


class Admission:
    def __init__(
        self,
        connection: Connection,
        blobs: ArrayStore,
        settings: Settings,
        submission: Submission,
        repeatable: Repeatable | None,
    ) -> None:
        self._connection = connection
        self._blobs = blobs
        self._settings = settings
        self._submission = submission
        self._fields = submission.stored_fields(settings)
        if repeatable:
            self._fields |= idempotency_fields(submission, repeatable)

    def submit(self) -> Job:
        """Make the job, or return the one that this repeats. If it raises JobError, it has made none."""
        answer = self._admit()
        if "job" in answer:
            return Job.from_stored(answer["job"])
        lane, estimate = self._assign(answer["lanes"])
        return self._queue(self._fields | {"lane": lane, "estimate_seconds": estimate.seconds})

    def rehearse(self) -> Estimate:
        """Refuse as `submit` would, but store nothing. Return the estimate for the workers that there are."""
        _, estimate = self._assign(self._admit()["lanes"])
        submission = self._submission
        self._blobs.check_room(
            submission.new_blobs.values(), submission.owner, submission.need, submission.result_bytes
        )
        return estimate

    def _assign(self, lanes: dict[str, Any]) -> tuple[Lane, Estimate]:
        """Choose the lane by its workers' cores and memory. Until one has been seen, this host stands in."""
        unseen = LaneWorkers(float("inf"), machine.speedup(machine.available_cores()))
        workers = dict.fromkeys(Lane, unseen) | msgspec.convert(lanes, dict[Lane, LaneWorkers])
        core_seconds, needed = self._submission.core_seconds, self._submission.estimate.memory_bytes
        if self._submission.is_lookup:
            lane = Lane.LOOKUP
        elif core_seconds / workers[Lane.SMALL].speedup <= self._settings.small_job_seconds:
            lane = Lane.SMALL
        else:
            lane = Lane.LARGE
        if needed > workers[lane].memory_bytes and Lane.LARGE in lanes:
            lane = Lane.LARGE
        if needed > (largest := workers[lane].memory_bytes):
            raise InputError(
                f"The job needs about {needed / MIB:,.0f} MiB of memory, and the largest worker has "
                f"{largest / MIB:,.0f} MiB (TSNE_WORKER_MEMORY). Send fewer rows or columns, "
                "or start a larger worker.",
                code="too_large_for_workers",
            )
        return lane, Estimate(round(core_seconds / workers[lane].speedup, 3), needed)

    def _queue(self, fields: dict[str, Any]) -> Job:
        submission, job_id = self._submission, secrets.token_hex(16)
        staged = {role: new_blob_id() for role in submission.new_blobs}
        room = self._blobs.stage(
            {blob: submission.new_blobs[role] for role, blob in staged.items()},
            submission.owner,
            submission.need,
            result_bytes=submission.result_bytes,
        )
        bounds = room.bounds({Where.REDIS: submission.result_bytes}, submission.need)
        try:
            answer = self._commit({**fields, **staged, "id": job_id}, bounds)
            job = Job.from_stored(self._unless_refused(answer)["job"])
        except (InputError, JobError):
            self._blobs.discard(staged.values())
            raise
        if job.id != job_id:  # A repeat of this request got there first.
            self._blobs.discard(staged.values())
        return job

    def _commit(self, job: dict[str, Any], bounds: list[Bound]) -> Any:
        """A script that got no answer may have run, or may yet. Repeating it is how to find out."""
        submit = partial(self._run, "submit", job, bounds=bounds, uses=self._submission.uses)
        with suppress(NoAnswerError):
            return submit()
        patience = min(SETTLING_TIMEOUTS * self._settings.redis_timeout_seconds, STAGING_SECONDS / 2)
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            with suppress(UnavailableError):
                return submit()
            time.sleep(SETTLING_PAUSE_SECONDS)
        raise OutcomeUnknownError

    def _run(self, script: str, job: dict[str, Any], **arguments: Any) -> Any:
        return self._connection.run(
            script, job=job, max_queued_jobs=self._settings.max_queued_jobs, **arguments
        )

    def _admit(self) -> dict[str, Any]:
        return self._unless_refused(self._run("admit", self._fields, lanes=list(Lane)))

    def _unless_refused(self, answer: dict[str, Any]) -> dict[str, Any]:
        match answer.get("refusal"):
            case "key_reused" if not self._repeats(Job.from_stored(answer["job"])):
                detail = "This Idempotency-Key was used for a different request. Use a new key for a new job."
                raise InputError(detail, code="idempotency_key_reused", field="Idempotency-Key")
            case "queue_full":
                limit = self._settings.max_queued_jobs
                detail = f"You have {limit:,} jobs waiting, which is the limit (TSNE_MAX_QUEUED_JOBS)."
                raise TooManyError(f"{detail} Wait for some, or cancel them.", code="queue_full")
            case "data_gone":
                raise BlobGoneError
            case "no_room":
                raise StorageFullError("Other jobs took the room for this one.")
        return answer

    def _repeats(self, earlier: Job) -> bool:
        """Whether this is the earlier job's request, although their fingerprints differ."""
        return earlier.format == 1 and repeats_format_1_job(self._submission, earlier, self._blobs)
