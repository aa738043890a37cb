"""What the pool's process does: warm up once, then claim a job at each wake-up and see it to its end."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TypeVar

from tsne_base.errors import InputError
from tsne_core.errors import DivergedError
from tsne_core.warmup import warm_up
from tsne_jobs.errors import ConflictError, LeaseLostError, UnavailableError
from tsne_jobs.leases import Lease, Leases
from tsne_jobs.monitoring.logs import log_context
from tsne_jobs.record import Failure, Job, Kind, Lane, WorkerState
from tsne_jobs.settings import Settings
from tsne_worker.broker import RETRY_SECONDS
from tsne_worker.checkpoints import Checkpoints
from tsne_worker.compute import Work, run_fit, run_transform
from tsne_worker.maps import MapCache
from tsne_worker.reporter import Reporter
from tsne_worker.slot import PULSE_SECONDS, Slot

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")

# A job has every core while it is alone, and gives way to smaller ones and to the API.
NICENESS = {Lane.LOOKUP: 0, Lane.SMALL: 3, Lane.LARGE: 7}
FORGETTING_SECONDS = 2


class Runner:
    def __init__(self, settings: Settings, lane: Lane, leases: Leases, slot: Slot) -> None:
        self._lane = lane
        self._leases = leases
        self._slot = slot
        self._maps = MapCache(settings.map_cache_bytes)

    def start(self) -> None:
        self._slot.occupy()
        # Before the warm-up starts the threads, which inherit it.
        os.nice(NICENESS[self._lane])
        warm_up(on_compile=self._note_compiling)
        # Loading boto3 takes long enough to make the first job overrun its lane.
        with suppress(UnavailableError):
            self._leases.blobs.check_reachable()
        _in_background(self._slot.pulse, PULSE_SECONDS)
        _in_background(self._forget_deleted_maps, FORGETTING_SECONDS)
        self._slot.state = WorkerState.WARM
        log.info("Worker is warm", extra={"worker_id": self._leases.worker_id})

    def run_next_job(self) -> None:
        with self._slot.working() as token:
            job = _patiently(lambda: self._leases.claim(token))
            if job is None:
                return
            log_context.set({"job_id": job.id, "attempt": job.attempt, "worker_id": self._leases.worker_id})
            work = self._run(job, Lease(job.id, token, job.owner))
        if work and work.new_search:
            self._leases.blobs.keep_search(job.blobs["data"], work.new_search)

    def _run(self, job: Job, lease: Lease) -> Work | None:
        """End the job one way or another, and return its work if that was committed."""
        log.info("Job started", extra={"kind": job.kind})
        reporter = Reporter(self._leases, lease)
        try:
            work = _patiently(lambda: self._compute(job, lease, reporter), reporter.pulse)
            _patiently(lambda: self._leases.succeed(lease, work.result, work.outcome), reporter.pulse)
        except LeaseLostError:
            log.info("Job dropped: it has ended, or is another worker's")
        except Exception as error:
            self._fail(lease, error)
        else:
            log.info("Job succeeded", extra={"timings": work.outcome["timings"]})
            return work
        return None

    def _compute(self, job: Job, lease: Lease, reporter: Reporter) -> Work:
        self._maps.make_way_for(job.memory_bytes, job.blobs.get("map_result"))
        if job.kind == Kind.TRANSFORM:
            return run_transform(job, self._leases, reporter, self._maps)
        return run_fit(job, self._leases, reporter, Checkpoints(job, self._leases, lease, reporter))

    def _fail(self, lease: Lease, error: Exception) -> None:
        failure = _failure_of(error)
        with suppress(LeaseLostError):
            _patiently(lambda: self._leases.fail(lease, failure))
            log.error("Job failed", extra={"code": failure.code}, exc_info=error)

    def _forget_deleted_maps(self) -> None:
        """A loaded map holds its data in memory, and keeps the file's room on the disk."""
        with suppress(UnavailableError):
            self._maps.drop(lambda blob, _: not self._leases.blobs.has(blob))

    def _note_compiling(self) -> None:
        self._slot.state = WorkerState.COMPILING
        log.info("Compiling the kernels, which happens only once")


def _in_background(chore: Callable[[], None], seconds: float) -> None:
    def repeat() -> NoReturn:
        while True:
            chore()
            time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()


def _patiently(action: Callable[[], Answer], pulse: Callable[[], None] = lambda: None) -> Answer:
    """Repeat the action for as long as Redis or the store is away, or full."""
    reason = None
    while True:
        try:
            return action()
        except UnavailableError as error:
            if error.detail != reason:
                log.warning("Waiting: %s", reason := error.detail)
        pulse()
        time.sleep(RETRY_SECONDS)


def _failure_of(error: Exception) -> Failure:
    match error:
        case InputError() | ConflictError():
            return Failure(error.code, error.detail)
        case DivergedError():
            return Failure("diverged", str(error))
        case MemoryError():
            return Failure("out_of_memory", "The worker ran out of memory. Try fewer rows or columns.")
    return Failure(
        "internal_error", "The job met a fault in the service. The worker's log has it, by job id."
    )
