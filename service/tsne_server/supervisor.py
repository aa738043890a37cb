"""Keeps child processes running, and leaves none behind."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, NoReturn, Self

from click import ClickException

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
# A part that keeps dying is started no more often than this.
RESTART_SECONDS = 1.0
PR_SET_PDEATHSIG = 1


def tsne_command(*arguments: str) -> list[str]:
    # -P keeps the current folder, and whatever modules lie in it, off the import path.
    return [sys.executable, "-P", "-m", "tsne_cli", *arguments]


@dataclass
class Part:
    name: str
    command: Sequence[str]
    pass_fds: Sequence[int] = ()
    where_to_look: str = "The lines above say why."
    stop_seconds: float = 5
    before_start: Callable[[], None] = lambda: None
    process: subprocess.Popen[bytes] = field(init=False)
    started: float = field(init=False)

    def start(self) -> None:
        """Start it in a process group of its own, so that Ctrl-C reaches the supervisor alone."""
        self.before_start()
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            pass_fds=self.pass_fds,
            process_group=0,
            preexec_fn=_end_with_parent,
        )
        self.started = time.monotonic()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run it for the length of the block, without a supervisor."""
        self.start()
        try:
            yield
        finally:
            self.process.terminate()
            self.finish()

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        while not is_ready():
            self.check_starting()
            time.sleep(POLL_SECONDS)

    def check_starting(self) -> None:
        """A part that dies as it starts would only die again, so that is the end."""
        if self.process.poll() is not None:
            raise ClickException(f"Could not start {self.name}. {self.where_to_look}")

    def finish(self) -> None:
        """Give it time to exit, then kill what is left of its group."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(self.stop_seconds)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class StopRequestedError(Exception):
    """A signal asked the supervisor to stop."""


class Supervisor:
    """A context that SIGINT, SIGTERM or SIGHUP ends quietly. Parts stop in the reverse of their order."""

    def __init__(self) -> None:
        self._groups: list[list[Part]] = []
        self._stop_requested = False
        self.chores: list[Callable[[], None]] = []  # done at every pause

    def __enter__(self) -> Self:
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under nohup, SIGHUP is ignored and has to stay so.
            if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:
                signal.signal(stop, self._request_stop)
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        for group in reversed(self._groups):
            for part in group:
                part.process.terminate()
            for part in group:
                part.finish()
        return kind is StopRequestedError

    def start(self, *parts: Part) -> None:
        self._groups.append([])
        for part in parts:
            part.start()
            self._groups[-1].append(part)

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        while not is_ready():
            for part in self._dead_parts():
                part.check_starting()
            self._pause()

    def keep_running(self) -> NoReturn:
        while True:
            self._pause()
            for part in self._dead_parts():
                if time.monotonic() - part.started >= RESTART_SECONDS:
                    log.warning("Restarting %s", part.name, extra={"exit_status": part.process.returncode})
                    part.finish()
                    part.start()

    def _dead_parts(self) -> list[Part]:
        return [part for group in self._groups for part in group if part.process.poll() is not None]

    def _pause(self) -> None:
        time.sleep(POLL_SECONDS)
        for chore in self.chores:
            chore()
        if self._stop_requested:
            raise StopRequestedError

    def _request_stop(self, *_: Any) -> None:
        self._stop_requested = True


def _end_with_parent() -> None:
    """Have Linux stop this process even if the supervisor is killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
