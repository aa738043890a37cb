"""The machine's cores and memory, from which the default limits follow."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")
CGROUP_QUOTA = Path("/sys/fs/cgroup/cpu.max")


@dataclass(frozen=True)
class Estimate:
    """What a piece of work is expected to take of a machine."""

    seconds: float
    memory_bytes: int


def available_cores() -> int:
    """Count the cores that this process may use: its affinity mask, capped by its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no cgroup, or a quota of "max"
        quota, period = map(int, CGROUP_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def thread_count() -> int:
    return int(os.environ.get("NUMBA_NUM_THREADS") or available_cores())


def memory_bytes() -> int:
    """Return the machine's memory, capped by the container's limit."""
    import psutil  # slow to load, and a fit has no use for it

    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # no cgroup, or a limit of "max"
        total = min(total, int(CGROUP_LIMIT.read_text()))
    return total
