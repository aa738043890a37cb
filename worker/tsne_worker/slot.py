"""What the pool's process tells the main process, through memory that they share."""

import ctypes
import os
import secrets
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.sharedctypes import RawValue

from tsne_jobs.record import WorkerState

PULSE_SECONDS = 0.2


class Slot:
    """Make it before the fork. Each value is one machine word, so it is never read half written."""

    def __init__(self) -> None:
        self._pid = RawValue(ctypes.c_int64)
        self._state = RawValue(ctypes.c_int64)
        self._token = RawValue(ctypes.c_uint64)
        self._pulses = RawValue(ctypes.c_uint64)

    @property
    def state(self) -> WorkerState:
        return WorkerState(self._state.value)

    @state.setter
    def state(self, state: WorkerState) -> None:
        self._state.value = state

    @property
    def token(self) -> str | None:
        """The token that the process is working under, if it is working."""
        token = self._token.value
        return f"{token:x}" if token else None

    @property
    def pulses(self) -> int:
        """A count that rises for as long as the process runs, unless a job holds the GIL."""
        return self._pulses.value

    def pulse(self) -> None:
        self._pulses.value += 1

    def occupy(self) -> None:
        """Take the slot for this process, and so disown whatever the last one was doing."""
        self._pid.value, self._token.value, self.state = os.getpid(), 0, WorkerState.STARTING

    @contextmanager
    def working(self) -> Iterator[str]:
        """Yield a new fencing token, and show it to the keeper for as long as it is in use."""
        self._token.value = token = secrets.randbits(64) | 1
        try:
            yield f"{token:x}"
        finally:
            self._token.value = 0

    def kill(self) -> None:
        self.state = WorkerState.STARTING
        if pid := self._pid.value:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
