"""Load every kernel, compiling those that are not on disk yet, so that no job has to wait for one."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
from numba.core import event
from scipy import sparse

from tsne_base.matrices import Matrix
from tsne_core.fit import Fit, fit
from tsne_core.layout.place import FittedMap
from tsne_core.neighbors.approximate.nn_descent import Candidates, Compared, descend
from tsne_core.neighbors.approximate.recall import Recall, sample_size
from tsne_core.neighbors.ivf.quantizer import FROM_COLUMNS
from tsne_core.neighbors.panels import list_distances
from tsne_core.neighbors.sparse import SparseSpace
from tsne_core.planning.options import Options
from tsne_core.planning.plan import plan_fit
from tsne_core.planning.search_cost import EXACT_UP_TO
from tsne_core.primitives.jit import cache_folder, threads_for
from tsne_core.primitives.panels import SQUARED
from tsne_core.progress import unreported


def warm_up(on_compile: Callable[[], None] | None = None) -> None:
    """Run tiny fits that reach every kernel. `on_compile` is called once, if one has to be compiled."""
    rows = np.random.default_rng(0).random((EXACT_UP_TO + 1, FROM_COLUMNS))
    few = rows[:20]

    def take_turn() -> None:
        # Workers that start together then load what the first one compiles.
        if on_compile:
            on_compile()
        with suppress(OSError):  # a read-only cache, which nobody can share through
            fcntl.flock(held.enter_context((cache_folder() / "compiling.lock").open("w")), fcntl.LOCK_EX)

    with ExitStack() as held, announcing_compilation(take_turn):
        _one_step(rows, method="barnes_hut")
        _one_step(few, method="fft")
        _search_approximately(rows)
        _one_step(few, algorithm="sne")
        fitted = _one_step(sparse.csr_array(few))
        FittedMap(few, fitted.params, fitted.embedding).place(few)


def _search_approximately(rows: np.ndarray) -> None:
    """Reach the kernels that only large inputs need, without a large input."""
    some = rows[: sample_size(len(rows))].astype(np.float32)
    with threads_for(0):
        space = SparseSpace(sparse.csr_array(some), "euclidean")
        found = space.approximate_neighbors(10, unreported).nearest
        order = np.arange(len(some), dtype=np.int32)

        def measure(block: slice, candidates: Candidates) -> None:
            list_distances(SQUARED, some, order, block.start, *candidates)

        descend(found, Compared.nothing(len(some)), measure, lambda: Recall(0, 0), unreported)


def _one_step(rows: Matrix, **options: Any) -> Fit:
    return fit(rows, plan_fit(rows, Options(max_iter=1, **options)))


@contextmanager
def announcing_compilation(on_compile: Callable[[], None] | None) -> Iterator[None]:
    """Call `on_compile` once, if the enclosed work has to compile a kernel."""
    with event.install_listener("numba:compile", _FirstCompilation(on_compile)):
        yield


class _FirstCompilation(event.Listener):
    def __init__(self, announce: Callable[[], None] | None) -> None:
        self._announce = announce

    def on_start(self, _: event.Event) -> None:
        announce, self._announce = self._announce, None
        if announce:
            announce()

    def on_end(self, _: event.Event) -> None:
        """Nothing is left to say."""
