"""The whole service under one supervisor."""

import os
from contextlib import ExitStack, closing, suppress
from functools import cache
from http.client import HTTPConnection

import click

from tsne_jobs.connection import Connection
from tsne_jobs.errors import UnavailableError
from tsne_jobs.monitoring.metrics import read_statistics
from tsne_jobs.record import Lane, WorkerState
from tsne_jobs.settings import Settings, variable_for
from tsne_jobs.upkeep.inspection import inspect
from tsne_server.address import listen, local_url
from tsne_server.disk_watch import DiskWatch
from tsne_server.embedded_redis import data_folder, embedded_redis, redis_answers, with_embedded
from tsne_server.supervisor import Part, Supervisor, tsne_command
from tsne_server.workers import worker_part


def run_service(settings: Settings, workers: int, *, demo: bool) -> None:
    listen(settings).close()
    with ExitStack() as stack:
        redis = None if settings.redis_url else stack.enter_context(embedded_redis(settings))
        supervisor = stack.enter_context(Supervisor())
        if redis:
            settings = _start_redis(supervisor, settings, *redis)
        connection = Connection(settings)
        read_statistics(connection)
        inspect(settings)

        supervisor.start(Part("the API", tsne_command("api")), *map(worker_part, [*Lane] * workers))
        supervisor.wait_until(lambda: _api_answers(settings))
        supervisor.wait_until(lambda: not workers or _workers_are_warm(connection))
        click.echo(f"Serving at {local_url(settings)} (the API is described at /docs). Ctrl-C stops it.")
        if demo:
            from tsne_server.demo import run_demo

            run_demo(settings)
        supervisor.keep_running()


def _start_redis(supervisor: Supervisor, settings: Settings, server: Part, url: str) -> Settings:
    """Return the settings that the other parts will find in their environment."""
    settings = with_embedded(settings, url)
    os.environ.update({variable_for(name): getattr(settings, name) for name in ("redis_url", "storage_url")})
    connection = Connection(settings)
    supervisor.start(server)
    supervisor.wait_until(lambda: redis_answers(connection))
    supervisor.chores.append(DiskWatch(data_folder(settings), connection))
    return settings


def _api_answers(settings: Settings) -> bool:
    with (
        suppress(OSError),
        closing(HTTPConnection(local_url(settings).removeprefix("http://"), timeout=1)) as api,
    ):
        api.request("GET", "/healthz")
        return api.getresponse().status == 200
    return False


def _workers_are_warm(connection: Connection) -> bool:
    with suppress(UnavailableError):
        statistics = read_statistics(connection)
        states = {worker.state for lane in statistics.lanes.values() for worker in lane.workers.values()}
        if WorkerState.COMPILING in states:
            _say_once("Compiling the kernels. This takes a minute or two, and happens only once.")
        return all(lane.warm_workers for lane in statistics.lanes.values())
    return False


@cache
def _say_once(line: str) -> None:
    click.echo(line)
