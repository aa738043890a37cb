"""A folder for each API process's temporary files, so that those of a killed one can be told and removed."""

import atexit
import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

PREFIX = "tsne-api-"


def use_own_scratch_folder() -> None:
    """The process holds a lock on its folder for as long as it lives."""
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        _remove_if_orphaned(folder)
    # Named only once it is locked, or a process that starts alongside could take it for an orphan.
    unnamed = Path(tempfile.mkdtemp())
    fcntl.flock(os.open(unnamed, os.O_DIRECTORY), fcntl.LOCK_EX)
    folder = unnamed.rename(unnamed.with_name(PREFIX + unnamed.name))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    tempfile.tempdir = str(folder)


def _remove_if_orphaned(folder: Path) -> None:
    with suppress(OSError):  # in use, or another user's
        descriptor = os.open(folder, os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)
        finally:
            os.close(descriptor)
