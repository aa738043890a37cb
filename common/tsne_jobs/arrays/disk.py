"""How much of a disk jobs may take. Redis often shares it, and dies at a write that finds no room."""

import errno
import os
from dataclasses import dataclass
from pathlib import Path

from tsne_jobs.errors import DiskFullError
from tsne_jobs.settings import GIB, MIB

OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True)
class Disk:
    total: int
    free: int

    @classmethod
    def of(cls, file: Path | str | int) -> "Disk":
        figures = os.statvfs(file)
        return cls(figures.f_blocks * figures.f_frsize, figures.f_bavail * figures.f_frsize)

    @property
    def reserve(self) -> int:
        """New fits leave this much, for results and transforms."""
        return min(self.total // 8, GIB)

    @property
    def floor(self) -> int:
        """Everything leaves this much, so that Redis can still log a DELETE."""
        return min(self.total // 64, 16 * MIB)

    def require(self, n_bytes: int) -> None:
        if n_bytes > self.free - self.floor:
            raise DiskFullError


def claim_space(descriptor: int, n_bytes: int) -> None:
    """Take all of a file's room at once, so that writers who start together cannot overfill the disk."""
    Disk.of(descriptor).require(n_bytes)
    if n_bytes and hasattr(os, "posix_fallocate"):
        os.posix_fallocate(descriptor, 0, n_bytes)
