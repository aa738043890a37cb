"""The compiler's settings, named once."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numba
from threadpoolctl import ThreadpoolController

from tsne_base.machine import thread_count

# Idle threads spin for about 50 µs, which bridges the gap between two kernels, and then sleep.
# OpenMP's default spin is a hundred times longer, and starves a busy neighbour.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")

# Reordered sums and fused multiply-adds let loops vectorise. NaN and infinity keep their meaning.
SETTINGS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "no_cfunc_wrapper": True}
ONLY_PRANGE = dict.fromkeys(
    ("comprehension", "reduction", "inplace_binop", "setitem", "numpy", "stencil", "fusion"), False
)
# Parallel loops split their work into this many chunks at any thread count, so their sums never change.
CHUNKS = 64
PARALLEL_FROM_SECONDS = 0.02

_one_fit_at_a_time = threading.RLock()


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper into its callers. It cannot allocate, and so pays for no reference counts."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, _nrt=False, **SETTINGS)


def kernel(function: Callable[..., Any], **settings: Any) -> Any:
    """Compile a function that Python calls, and keep it on disk."""
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder())
    try:
        return numba.njit(function, cache=True, nogil=True, **SETTINGS, **settings)
    finally:
        numba.config.CACHE_DIR = users_folder


def parallel_kernel(function: Callable[..., Any]) -> Any:
    return kernel(function, parallel=dict(ONLY_PRANGE))


@inlined
def chunk_range(chunk: int, count: int) -> range:
    """Return one chunk's part of `count` items."""
    return range(numba.int64(chunk) * count // CHUNKS, (numba.int64(chunk) + 1) * count // CHUNKS)


@contextmanager
def threads_for(seconds: float) -> Iterator[None]:
    """Give work of this length every core, unless it is too short to gain from them.

    BLAS gets one thread, since its sums would otherwise depend on their number.
    """
    count = thread_count() if seconds > PARALLEL_FROM_SECONDS else 1
    with at_most_threads(count), _thread_pools().limit(limits=1, user_api="blas"):
        yield


@contextmanager
def at_most_threads(count: int) -> Iterator[None]:
    # The lock is for numba's own thread pool, which aborts if two threads enter it at once.
    with _one_fit_at_a_time:
        before = numba.get_num_threads()
        numba.set_num_threads(min(count, before))
        try:
            yield
        finally:
            numba.set_num_threads(before)


def prefer_fork_safe_threads() -> None:
    """Pass over OpenMP, which aborts in a forked child, unless the program has chosen or started a pool."""
    if numba.config.THREADING_LAYER == "default":
        numba.config.THREADING_LAYER = "forksafe"


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def cache_folder() -> Path:
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or caches / "tsne-service")
    return root / hashlib.sha256(source).hexdigest()[:16]
