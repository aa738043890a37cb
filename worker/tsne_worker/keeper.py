"""The keeper of leases: a thread of the worker's main process, which no job's hold on the GIL can delay."""

import logging
import threading
import time
from contextlib import suppress

from tsne_jobs.errors import UnavailableError
from tsne_jobs.leases import Leases
from tsne_jobs.record import WorkerState
from tsne_worker.slot import PULSE_SECONDS, Slot

log = logging.getLogger(__name__)

BEATS_PER_LEASE = 10
# Until the worker is warm, beats are quick, so that it is known to be ready as soon as it is.
STARTING_BEAT_SECONDS = 0.1
LEAST_SILENCE_SECONDS = 10 * PULSE_SECONDS


class Keeper:
    def __init__(self, leases: Leases, slot: Slot, lease_seconds: float) -> None:
        self._leases = leases
        self._slot = slot
        self._beat_seconds = lease_seconds / BEATS_PER_LEASE
        self._grace_seconds = lease_seconds / 2
        self._in_touch_since: float | None = None
        self._last_beat = 0.0
        self._unleased_since: dict[str, float] = {}
        self._pulses = self._silent_beats = 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="keeper", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def hand_over(self) -> None:
        """Stop the work and give the job back. If Redis is away, the lease runs out instead."""
        self._stopping.set()
        self._slot.kill()
        if self._thread.is_alive():
            self._thread.join(self._grace_seconds)
        with suppress(UnavailableError):
            self._leases.retire()

    def _run(self) -> None:
        was_in_touch = True
        while not self._stopping.is_set():
            state = self._slot.state
            try:
                self._beat(state)
                was_in_touch = True
            except UnavailableError as error:
                if was_in_touch:
                    log.warning(error.detail)
                was_in_touch, self._in_touch_since = False, None
            except Exception:
                log.exception("A heartbeat failed")
            self._stopping.wait(self._beat_seconds if state == WorkerState.WARM else STARTING_BEAT_SECONDS)

    def _beat(self, state: WorkerState) -> None:
        lease = self._leases.heartbeat(state)
        # Read after the heartbeat: a token is shown before its claim and until after its commit.
        token = self._slot.token
        if lease and lease.token != token:
            self._leases.abandon(lease)
        self._kill_if_stuck(None if lease and lease.token == token else token)
        self._kill_if_frozen(is_idle=state == WorkerState.WARM and token is None)
        self._leases.sweep(reap=self._others_had_time_to_renew())

    def _kill_if_stuck(self, unleased_token: str | None) -> None:
        """A process stops at its next report once its lease is gone. One that does not is hung."""
        now = time.monotonic()
        since = self._unleased_since.get(unleased_token or "", now)
        self._unleased_since = {unleased_token: since} if unleased_token else {}
        if now - since > self._grace_seconds:
            log.warning("Killing a process that did not stop")
            self._slot.kill()
            self._unleased_since = {}

    def _kill_if_frozen(self, *, is_idle: bool) -> None:
        """An idle process has no deadline to miss. Beats are counted, since the keeper may be frozen too."""
        pulses = self._slot.pulses
        self._silent_beats = self._silent_beats + 1 if is_idle and pulses == self._pulses else 0
        self._pulses = pulses
        if self._silent_beats * self._beat_seconds > max(self._grace_seconds, LEAST_SILENCE_SECONDS):
            log.warning("Killing an idle process that is frozen")
            self._slot.kill()

    def _others_had_time_to_renew(self) -> bool:
        """After a gap, expired leases may only show that nobody could reach Redis."""
        now = time.monotonic()
        if self._in_touch_since is None or now - self._last_beat > self._grace_seconds:
            self._in_touch_since = now
        self._last_beat = now
        return now - self._in_touch_since > self._grace_seconds
