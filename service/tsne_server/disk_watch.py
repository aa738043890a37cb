"""Keeps the embedded Redis alive on a full disk, so that jobs can still be read and deleted."""

import logging
import time
from contextlib import suppress
from pathlib import Path

from tsne_jobs.arrays.disk import Disk, claim_space
from tsne_jobs.connection import Connection
from tsne_jobs.errors import UnavailableError

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.25
BALLAST_FLOORS = 4


class DiskWatch:
    """Call it often. It tells the parts how full the disk is, so that they stop writing in time."""

    def __init__(self, folder: Path, connection: Connection) -> None:
        self._folder = folder
        self._connection = connection
        self._next_look = 0.0

    def __call__(self) -> None:
        if time.monotonic() < self._next_look:
            return
        adjust_ballast(self._folder)
        with suppress(UnavailableError):
            self._connection.run("note_disk", disk=Disk.of(self._folder))
        self._next_look = time.monotonic() + WATCH_SECONDS


def adjust_ballast(folder: Path) -> None:
    """Hold some room in an empty file, and give it up to Redis when something else has filled the disk."""
    disk, ballast = Disk.of(folder), folder / "ballast"
    size = BALLAST_FLOORS * disk.floor
    if ballast.exists() and disk.free < disk.floor:
        ballast.unlink()
        log.error("The disk of %s is full. No fit is taken until jobs or other files are deleted.", folder)
    elif not ballast.exists() and disk.free > disk.reserve + size:
        with suppress(OSError, UnavailableError), ballast.open("wb") as file:
            claim_space(file.fileno(), size)
