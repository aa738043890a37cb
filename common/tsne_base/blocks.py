"""NumPy work cut into blocks of rows, and spread over the cores."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from tsne_base.machine import thread_count

Outcome = TypeVar("Outcome")

AHEAD_PER_THREAD = 2


def blocks(n_rows: int, size: float) -> list[slice]:
    """Cut the rows into blocks. The cuts never depend on the thread count, so neither do sums over them."""
    step = max(1, int(size))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def map_blocks(work: Callable[[slice], Outcome], parts: list[slice]) -> Iterator[Outcome]:
    """Run NumPy work, which releases the GIL, on every core; yield the outcomes in order."""
    if len(parts) <= 2:
        yield from map(work, parts)
        return
    n_threads = thread_count()
    with ThreadPoolExecutor(n_threads) as pool:
        # Only a few run ahead of the consumer, or a slow one would let the outcomes pile up.
        ahead: deque[Future[Outcome]] = deque()
        for part in parts:
            ahead.append(pool.submit(work, part))
            if len(ahead) >= AHEAD_PER_THREAD * n_threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
