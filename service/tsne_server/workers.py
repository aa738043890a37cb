"""The workers of one host: a Celery worker for each lane."""

import socket

from click import ClickException

from tsne_jobs.connection import Connection
from tsne_jobs.monitoring.metrics import LiveWorker, read_statistics
from tsne_jobs.record import Lane, WorkerState
from tsne_jobs.settings import Settings
from tsne_jobs.upkeep.inspection import inspect
from tsne_server.supervisor import Part, Supervisor, tsne_command


def worker_part(lane: Lane) -> Part:
    return Part(f"the {lane} lane's worker", tsne_command("worker", "--lane", lane))


def run_workers(settings: Settings, lanes: list[Lane]) -> None:
    inspect(settings)
    if len(lanes) == 1:
        from tsne_worker.app import run_worker

        run_worker(settings, lanes[0])
        return
    with Supervisor() as supervisor:
        supervisor.start(*map(worker_part, lanes))
        supervisor.keep_running()


def check_workers(settings: Settings, lanes: list[Lane]) -> None:
    statistics = read_statistics(Connection(settings))
    for lane in lanes:
        if LiveWorker(socket.gethostname(), WorkerState.WARM) not in statistics.lanes[lane].workers.values():
            raise ClickException(f"This host has no warm worker in the {lane} lane.")
