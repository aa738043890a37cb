"""The files in which the embedded Redis keeps its data: who can read them, and mending their end."""

import logging
import os
import shlex
from pathlib import Path
from typing import NamedTuple

log = logging.getLogger(__name__)

BLOCK_BYTES = 1 << 16
# The last version of snapshots that Redis and Valkey share. Redis 7.4 brought the next.
SHARED_SNAPSHOT_VERSION = 11


class Server(NamedTuple):
    path: str
    is_valkey: bool
    version: tuple[int, ...]


class Snapshot(NamedTuple):
    """The start of the data, where that is in the binary form on which Redis and Valkey no longer agree."""

    by_valkey: bool
    version: int

    @property
    def reader(self) -> str:
        return "Valkey 9 or later" if self.by_valkey else "the Redis that wrote it, or a later one"

    def can_be_read_by(self, server: Server) -> bool:
        if self.by_valkey:
            return server.is_valkey and server.version >= (9,)
        return self.version <= SHARED_SNAPSHOT_VERSION or (not server.is_valkey and server.version >= (7, 4))


def snapshot_in(folder: Path) -> Snapshot | None:
    for path in _listed_files(folder, "b"):
        with path.open("rb") as file:
            magic = file.read(9)
        name = magic.rstrip(b"0123456789")
        if name in (b"REDIS", b"VALKEY"):
            return Snapshot(name == b"VALKEY", int(magic.removeprefix(name)))
    return None


def trim_zeros(folder: Path) -> None:
    """After a power cut, the space of a write that was never confirmed may read as zeros.

    Redis takes them for damage, although it does accept a last command that is merely cut short.
    """
    for path in _listed_files(folder, "i")[-1:]:
        size = end = path.stat().st_size
        with path.open("rb") as file:
            while end:
                start = max(0, end - BLOCK_BYTES)
                file.seek(start)
                end = start + len(file.read(end - start).rstrip(b"\0"))
                if end > start:
                    break
        if end < size:
            log.warning("Removing %s zeros from the end of %s", f"{size - end:,}", path)
            os.truncate(path, end)


def _listed_files(folder: Path, kind: str) -> list[Path]:
    """Each line of the manifest is `file NAME seq N type KIND`, where b is the base and i an increment."""
    manifest = folder / "appendonlydir" / "appendonly.aof.manifest"
    lines = map(shlex.split, manifest.read_text().splitlines() if manifest.exists() else ())
    entries = [dict(zip(words[::2], words[1::2], strict=False)) for words in lines]
    paths = [manifest.with_name(entry["file"]) for entry in entries if entry.get("type") == kind]
    return [path for path in paths if path.exists()]
