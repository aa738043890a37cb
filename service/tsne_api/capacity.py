"""What one API process takes on at once, so that no number of callers can exhaust its memory or disk."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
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
        self._canvas = threading.Semaphore(1)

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

    def turn(self, work: Work, *, large: bool) -> AbstractContextManager[None]:
        """Wait for a turn at work that holds a whole data set in memory."""
        return self._held(self._turns[work, large], f"{work} other files (TSNE_MAX_CONCURRENT_UPLOADS)")

    def canvas(self) -> AbstractContextManager[None]:
        """Wait for matplotlib, which draws one picture at a time in a process."""
        return self._held(self._canvas, "drawing another picture (TSNE_API_PROCESSES)")

    @contextmanager
    def _held(self, turns: threading.Semaphore, other_work: str) -> Iterator[None]:
        if not turns.acquire(timeout=self._patience):
            raise Problem(503, "busy", f"The service is busy {other_work}. Try again.")
        try:
            yield
        finally:
            turns.release()
