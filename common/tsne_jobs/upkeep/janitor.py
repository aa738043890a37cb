"""Clears away what has expired or was left half done. Each API process runs one, and they may overlap."""

import logging
import threading
import time
from typing import NoReturn

from tsne_jobs.arrays.room import Where
from tsne_jobs.arrays.store import ArrayStore
from tsne_jobs.connection import Connection
from tsne_jobs.errors import UnavailableError
from tsne_jobs.settings import MIB, Settings

log = logging.getLogger(__name__)

ROUND_SECONDS = 1
ORPHAN_SEARCH_SECONDS = 3600
# A rewrite copies all that Redis holds, so a large one is rewritten less often.
PURGED_BYTES_PER_SECOND = 5 * MIB


class Janitor:
    def __init__(self, settings: Settings) -> None:
        self._purge_seconds = settings.purge_seconds
        self._connection = Connection(settings)
        self._blobs = ArrayStore(self._connection, settings)
        self._next_orphan_search = 0.0

    def start(self) -> None:
        threading.Thread(target=self._run, name="janitor", daemon=True).start()

    def _run(self) -> NoReturn:
        while True:
            for chore in (self._blobs.collect, self._blobs.relieve, self._remove_orphans, self._purge_log):
                try:
                    chore()
                except UnavailableError:
                    continue
                except Exception:
                    log.exception("The janitor failed")
            time.sleep(ROUND_SECONDS)

    def _remove_orphans(self) -> None:
        if time.monotonic() >= self._next_orphan_search:
            self._blobs.remove_orphans()
            self._next_orphan_search = time.monotonic() + ORPHAN_SEARCH_SECONDS

    def _purge_log(self) -> None:
        """Have Redis rewrite its append-only file, which still holds whatever was deleted from it."""
        state = self._connection.if_allowed("INFO", "persistence", "memory") or {}
        if not state.get("aof_enabled") or state.get("aof_rewrite_in_progress"):
            return
        # The new file is written beside the old one.
        disk = self._blobs.room(places=[Where.REDIS]).spaces[Where.REDIS].disk
        if disk and disk.free - disk.floor < state["used_memory"]:
            return
        seconds = max(self._purge_seconds, state["used_memory"] / PURGED_BYTES_PER_SECOND)
        if self._connection.run("take_purge", seconds=seconds):
            self._connection.if_allowed("BGREWRITEAOF")
