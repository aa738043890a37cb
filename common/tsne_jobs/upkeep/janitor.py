"""Clears away what has expired or was left half done. Each API process runs one, and they may overlap."""

import logging
import threading
import time
from typing import NoReturn

from tsne_jobs.arrays.chunks import batches
from tsne_jobs.arrays.interface import Files, is_blob_id
from tsne_jobs.arrays.room import Where
from tsne_jobs.arrays.store import ArrayStore
from tsne_jobs.connection import Connection, key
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
            remove_orphans(self._connection, self._blobs.files)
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


def remove_orphans(connection: Connection, files: Files | None) -> None:
    """Remove blobs that the ledger lacks: a frozen writer's, or those of jobs that Redis has lost."""
    if files is None:
        return
    for batch in batches(filter(is_blob_id, files.blobs()), 1000):
        with connection.errors(), connection.redis.pipeline() as transaction:
            transaction.hget(key("store"), "id")
            transaction.hmget(key("ledger"), batch)
            service_id, entries = transaction.execute()
        # The ledger of a Redis that was emptied, or swapped for another, says nothing of these files.
        if service_id is None or service_id.decode() != files.read_mark():
            return
        for blob, entry in zip(batch, entries, strict=True):
            if entry is None:
                files.remove(blob)
