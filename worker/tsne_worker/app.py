"""One lane's Celery worker."""

import logging
import multiprocessing
import os
import signal
import traceback
from typing import Any, NoReturn

from celery import Celery, bootsteps, signals

from tsne_jobs.leases import Leases
from tsne_jobs.record import Lane
from tsne_jobs.settings import Settings
from tsne_worker.broker import RETRY_SECONDS, celery_config, drop_inherited_sockets
from tsne_worker.keeper import Keeper
from tsne_worker.runner import Runner
from tsne_worker.slot import Slot

log = logging.getLogger(__name__)


def run_worker(settings: Settings, lane: Lane) -> None:
    """Serve the lane until SIGTERM or SIGINT."""
    # Under Python 3.14's default, numba makes a named semaphore, which a killed process would leak.
    multiprocessing.set_start_method("fork")
    # Celery lets these override its configuration, and they can only be meant for another application.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    leases, slot, main_pid = Leases(settings, lane), Slot(), os.getpid()
    runner, keeper = Runner(settings, lane, leases, slot), Keeper(leases, slot, settings.lease_seconds)

    class KeeperStep(bootsteps.StartStopStep):
        requires = ("celery.worker.components:Pool",)

        def start(self, parent: Any) -> None:
            keeper.start()

        def register_with_event_loop(self, parent: Any, hub: Any) -> None:
            # By itself, Celery can take five seconds to replace a process that has died.
            hub.call_repeatedly(RETRY_SECONDS, parent.pool.maintain_pool)

    def start_pool_process(**_: Any) -> None:
        try:
            drop_inherited_sockets()
            runner.start()
        except Exception:
            # Celery would carry on with a process that can never be warm.
            traceback.print_exc()
            os.kill(main_pid, signal.SIGKILL)

    def leave(*_: Any) -> NoReturn:
        # Celery's own shutdown would wait for the job. All state is in Redis, so nothing needs closing.
        keeper.hand_over()
        log.info("Worker stopped", extra={"worker_id": leases.worker_id})
        os._exit(0)

    app = Celery("tsne", config_source=celery_config(settings, lane))

    @app.task(name="run_next_job")
    def run_next_job() -> None:
        runner.run_next_job()

    app.steps["worker"].add(KeeperStep)
    signals.worker_process_init.connect(start_pool_process, weak=False)
    # With a receiver on this signal, Celery leaves the logging as it is.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, leave)
    app.WorkController(
        hostname=leases.worker_id, without_gossip=True, without_mingle=True, without_heartbeat=True
    ).start()
