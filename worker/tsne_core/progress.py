"""Progress and cancellation, through one callback."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

Advance = Callable[[float], None]  # takes the fraction of some piece of work that is done
Preview = Callable[[int], tuple[np.ndarray, np.ndarray]]  # gives up to so many rows' numbers and coordinates


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float  # of the whole, by expected time
    preview: Preview | None = None


Report = Callable[[Progress], None]  # an exception raised from it stops the work


def within(advance: Advance, start: float, stop: float) -> Advance:
    """Report a piece of work as the part from `start` to `stop` of a larger one."""
    return lambda done: advance(start + (stop - start) * done)


def unreported(_: float) -> None:
    """Stand in for an `Advance` where the work is too short to report."""


class Tracker:
    """Times the stages, and turns progress within each into progress of the whole."""

    def __init__(self, expected_seconds: Mapping[str, float], report: Report | None) -> None:
        self._lap = time.perf_counter()
        self.timings: dict[str, float] = {}
        self.preview: Preview | None = None
        self._expected = expected_seconds
        self._report = report

    def skip(self, *names: str) -> None:
        """Count these stages as done, in no time."""
        self.timings |= dict.fromkeys(names, 0.0)

    @contextmanager
    def stage(self, name: str) -> Iterator[Advance]:
        total = sum(self._expected.values())
        behind = sum(self._expected[stage] for stage in self.timings)

        def advance(done: float) -> None:
            if self._report:
                fraction = min(1, (behind + done * self._expected[name]) / total)
                self._report(Progress(name, fraction, self.preview))

        advance(0)
        yield advance
        started, self._lap = self._lap, time.perf_counter()
        self.timings[name] = round(self._lap - started, 4)
