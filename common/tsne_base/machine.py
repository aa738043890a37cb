"""The machine's cores and memory, from which the default limits follow."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path("/")
# Some work is serial, and cores share the memory's bandwidth: two are 2^0.85 = 1.8 times as fast as one.
PARALLEL_EXPONENT = 0.85


@dataclass(frozen=True)
class Estimate:
    """What a piece of work is expected to take of a machine."""

    seconds: float
    memory_bytes: int


def available_cores(root: Path = ROOT) -> int:
    """Count the cores that this process may use: its affinity mask, capped by its cgroups' quotas."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_core_quotas(root)])


def thread_count() -> int:
    return int(os.environ.get("NUMBA_NUM_THREADS") or available_cores())


def speedup(cores: int) -> float:
    """Return how many times as fast as one core so many are."""
    return cores**PARALLEL_EXPONENT


def memory_bytes(root: Path = ROOT) -> int:
    """Return the machine's memory, capped by the limits of this process's cgroups."""
    import psutil  # slow to load, and a fit has no use for it

    limits = [psutil.virtual_memory().total]
    for folder in _cgroups("memory", root):
        for name in ("memory.max", "memory.limit_in_bytes"):
            limits += _numbers_in(folder / name)
    return min(limits)


@cache
def _core_quotas(root: Path) -> list[int]:
    quotas = []
    for folder in _cgroups("cpu", root):
        figures = _numbers_in(folder / "cpu.max") or [
            *_numbers_in(folder / "cpu.cfs_quota_us"),
            *_numbers_in(folder / "cpu.cfs_period_us"),
        ]
        if len(figures) == 2 and figures[0] > 0:  # version 1 has -1 for no quota
            quotas.append(math.ceil(figures[0] / figures[1]))
    return quotas


def _cgroups(controller: str, root: Path) -> Iterator[Path]:
    """Yield the folders of this process's cgroup and of all above it, under either version of cgroups.

    systemd and Slurm set their limits part of the way down. A container sees its own cgroup at the top.
    """
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                for level in (group, *group.parents):
                    yield root / "sys/fs/cgroup" / controllers / level


def _numbers_in(file: Path) -> list[int]:
    with suppress(OSError, ValueError):  # no such file, or a limit of "max"
        return list(map(int, file.read_text().split()))
    return []
