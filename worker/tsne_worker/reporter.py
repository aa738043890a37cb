"""Passes the core's progress on to Redis, whose answer is also how a job learns to stop."""

import time
from contextlib import suppress
from itertools import islice

import numpy as np

from tsne_core.progress import Preview as CorePreview
from tsne_core.progress import Progress
from tsne_formats.table import Table
from tsne_jobs.errors import UnavailableError
from tsne_jobs.leases import Lease, Leases
from tsne_jobs.record import PREVIEW_ROWS, Preview

REPORT_SECONDS = 0.1
PREVIEW_SECONDS = 0.4
PREVIEW_LABEL_COLUMNS = 10


class Reporter:
    """Raises LeaseLostError once the job is no longer this worker's. Work goes on while Redis is away."""

    def __init__(self, leases: Leases, lease: Lease) -> None:
        self._leases = leases
        self._lease = lease
        self._next_report = time.monotonic() + REPORT_SECONDS
        self._next_preview = 0.0
        self._latest = Progress("loading", 0)
        self.stage_began = time.monotonic()

    def report(self, progress: Progress, table: Table | None = None) -> None:
        """Write the progress unless that was just done; with the job's table, a preview too."""
        now = time.monotonic()
        if progress.stage != self._latest.stage:
            self.stage_began = now
        self._latest = Progress(progress.stage, progress.fraction)
        if now < self._next_report:
            return
        preview = None
        if progress.preview and table and now >= self._next_preview:
            preview = _labelled(progress.preview, table)
            self._next_preview = now + PREVIEW_SECONDS
        with suppress(UnavailableError):
            self._leases.report(self._lease, progress.stage, progress.fraction, preview)
        self._next_report = time.monotonic() + REPORT_SECONDS

    def pulse(self) -> None:
        """Show that the job is alive while it reads, writes or waits."""
        self.report(self._latest)


def _labelled(take_preview: CorePreview, table: Table) -> Preview | None:
    kept_rows, coordinates = take_preview(PREVIEW_ROWS)
    if not np.isfinite(coordinates).all():
        return None
    rows = table.annotations.input_rows(table.features.shape[0])[kept_rows].tolist()
    columns = islice(table.annotations.labels.items(), PREVIEW_LABEL_COLUMNS)
    labels = {name: [column[row] for row in rows] for name, column in columns}
    return Preview(rows, coordinates.astype(float).round(3).tolist(), labels)
