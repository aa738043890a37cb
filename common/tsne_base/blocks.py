"""NumPy work cut into blocks of rows, and spread over the cores."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tsne_base.machine import thread_count

Outcome = TypeVar("Outcome")


def blocks(n_rows: int, size: float) -> list[slice]:
    """Cut the rows into blocks. The cuts never depend on the thread count, so neither do sums over them."""
    step = max(1, int(size))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def map_blocks(work: Callable[[slice], Outcome], parts: list[slice]) -> Iterator[Outcome]:
    """Run NumPy work, which releases the GIL, on every core; yield the outcomes in order."""
    if len(parts) <= 2:
        yield from map(work, parts)
        return
    with ThreadPoolExecutor(thread_count()) as pool:
        yield from pool.map(work, parts)
