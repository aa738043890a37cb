"""Long polls: one listener to a process hears which jobs end, and wakes the threads that wait for them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import redis

from tsne_jobs.connection import Connection, key
from tsne_jobs.errors import TooManyError

RECONNECT_SECONDS = 0.5
# Messages are dropped when a connection breaks, and an ACL may allow none, so waiters also look again.
REREAD_SECONDS, REREAD_SECONDS_IF_DEAF = 1.0, 0.1


class Waiters:
    def __init__(self, connection: Connection, limit: int) -> None:
        self._connection = connection
        self._limit = limit
        self.reread_seconds = REREAD_SECONDS_IF_DEAF
        self._lock = threading.Lock()
        self._watched: dict[threading.Event, str] = {}
        self._listener = threading.Thread(target=self._listen, name="job-endings", daemon=True)

    @contextmanager
    def watching(self, job_id: str) -> Iterator[threading.Event]:
        """Yield an event that is set whenever the job may have ended."""
        event = threading.Event()
        with self._lock:
            if len(self._watched) >= self._limit:
                detail = f"{self._limit:,} requests are waiting, which is the limit (TSNE_MAX_WAITERS)."
                raise TooManyError(
                    f"{detail} Try again shortly, or ask without waiting.", code="too_many_waiters"
                )
            self._watched[event] = job_id
            # Started on first use, which is after any fork.
            if self._listener.ident is None:
                self._listener.start()
        try:
            yield event
        finally:
            with self._lock:
                del self._watched[event]

    def _listen(self) -> None:
        while True:
            with suppress(redis.RedisError, OSError), self._connection.redis.pubsub() as channel:
                channel.subscribe(key("ended"))
                while True:
                    if message := channel.get_message(timeout=60):
                        self.reread_seconds = REREAD_SECONDS
                        # Until the subscription was confirmed, any job's end may have gone unheard.
                        self._wake(message["data"].decode() if message["type"] == "message" else None)
                    else:
                        channel.ping()  # Only a write finds out that the other end has vanished.
            self.reread_seconds = REREAD_SECONDS_IF_DEAF
            time.sleep(RECONNECT_SECONDS)

    def _wake(self, job_id: str | None) -> None:
        with self._lock:
            for event, watched in self._watched.items():
                if job_id in (None, watched):
                    event.set()
