"""What one API process takes on at once, so that no number of callers can exhaust its memory or disk."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Literal, get_args

from tsne_api.http.problems import Problem
from tsne_jobs.settings import Settings

Work = Literal["reading", "writing", "drawing"]


class Capacity:
    def __init__(self, settings: Settings) -> None:
        self._lock = threading.Lock()
        self._spool_limit = settings.max_concurrent_uploads * settings.max_body_bytes
        self._spooled = 0
        self._patience = settings.max_read_seconds
        # Each kind has turns of its own, so that small work never waits for large.
        self._turns = {
            kind: threading.Semaphore(settings.max_concurrent_uploads)
            for kind in product(get_args(Work), (False, True))
        }

    @contextmanager
    def spool_space(self, size: int) -> Iterator[None]:
        """Reserve disk for a body that is still arriving, or refuse it at once."""
        with self._lock:
            if self._spooled + size > self._spool_limit:
                detail = (
                    f"Uploads in progress fill the {self._spool_limit:,} bytes set aside for them "
                    "(TSNE_MAX_CONCURRENT_UPLOADS times TSNE_MAX_BODY_BYTES). Try again shortly."
                )
                raise Problem(503, "too_many_uploads", detail)
            self._spooled += size
        try:
            yield
        finally:
            with self._lock:
                self._spooled -= size

    @contextmanager
    def turn(self, work: Work, *, large: bool) -> Iterator[None]:
        """Wait for a turn at work that holds a whole data set in memory."""
        if not self._turns[work, large].acquire(timeout=self._patience):
            detail = f"The service is busy {work} other files (TSNE_MAX_CONCURRENT_UPLOADS). Try again."
            raise Problem(503, "busy", detail)
        try:
            yield
        finally:
            self._turns[work, large].release()
