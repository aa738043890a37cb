"""The whole service under one supervisor."""

import os
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache
from http.client import HTTPConnection

import click

from tsne_jobs.connection import Connection
from tsne_jobs.errors import UnavailableError
from tsne_jobs.monitoring.metrics import read_statistics
from tsne_jobs.record import Lane, WorkerState
from tsne_jobs.settings import Settings, variable_for
from tsne_server.address import listen, local_url
from tsne_server.embedded_redis import embedded_redis
from tsne_server.supervisor import Part, Supervisor, tsne_command
from tsne_server.workers import worker_part


def run_service(settings: Settings, workers: int, *, demo: bool) -> None:
    listen(settings).close()
    with ExitStack() as stack:
        redis = None if settings.redis_url else stack.enter_context(embedded_redis(settings))
        supervisor = stack.enter_context(Supervisor())
        if redis:
            server, url = redis
            os.environ[variable_for("redis_url")] = url
            settings = replace(settings, redis_url=url)
            supervisor.start(server)
        connection = Connection(settings)
        if redis:
            supervisor.wait_until(lambda: _redis_answers(connection))
        else:
            read_statistics(connection)

        supervisor.start(Part("the API", tsne_command("api")), *map(worker_part, [*Lane] * workers))
        supervisor.wait_until(lambda: _api_answers(settings))
        supervisor.wait_until(lambda: not workers or _workers_are_warm(connection))
        click.echo(f"Serving at {local_url(settings)} (the API is described at /docs). Ctrl-C stops it.")
        if demo:
            from tsne_server.demo import run_demo

            run_demo(settings)
        supervisor.keep_running()


def _redis_answers(connection: Connection) -> bool:
    with suppress(UnavailableError):
        read_statistics(connection)
        return True
    return False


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
        return statistics.is_ready
    return False


@cache
def _say_once(line: str) -> None:
    click.echo(line)
