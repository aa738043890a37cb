"""What a fit's finished stages made, kept so that a worker that takes the job over need not redo them."""

import time
from contextlib import suppress

import numpy as np

from tsne_jobs.arrays.interface import Arrays, size_of
from tsne_jobs.errors import UnavailableError
from tsne_jobs.leases import CHECKPOINT, Lease, Leases
from tsne_jobs.record import Job
from tsne_jobs.settings import MIB
from tsne_worker.reporter import Reporter

# A stage is saved if it took this long, and longer than even a slow store takes to write it.
LEAST_SECONDS = 1.0
SLOW_BYTES_PER_SECOND = 50 * MIB


class Checkpoints:
    def __init__(self, job: Job, leases: Leases, lease: Lease, reporter: Reporter) -> None:
        self._job = job
        self._leases = leases
        self._lease = lease
        self._reporter = reporter
        self.kept_stages: set[str] = set()

    def load(self) -> dict[str, dict[str, np.ndarray]]:
        """Return what earlier attempts saved, by stage, unless it has given way since."""
        saved = {
            role.removeprefix(CHECKPOINT): arrays
            for role, blob in self._job.blobs.items()
            if role.startswith(CHECKPOINT)
            and (arrays := self._leases.blobs.read_spare(blob, self._reporter.pulse))
        }
        self.kept_stages |= saved.keys()
        return saved

    def save(self, stage: str, arrays: Arrays) -> None:
        seconds = time.monotonic() - self._reporter.stage_began
        if not arrays or seconds < LEAST_SECONDS + size_of(arrays) / SLOW_BYTES_PER_SECOND:
            return
        with suppress(UnavailableError):
            if self._leases.checkpoint(self._lease, stage, arrays, self._reporter.pulse):
                self.kept_stages.add(stage)
