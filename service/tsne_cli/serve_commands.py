"""The commands that serve. Each imports what it needs as it runs, so that `--help` is quick."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from tsne_base.errors import InputError
from tsne_jobs.settings import Settings, variable_for

host_option = click.option("--host", help=f"The address to listen on.  [default: {Settings.host}]")
port_option = click.option("--port", type=int, help=f"The port to listen on.  [default: {Settings.port}]")
data_dir_option = click.option(
    "--data-dir", metavar="DIR", help=f"Where jobs are kept.  [default: {Settings.data_dir}]"
)


@click.command()
@host_option
@port_option
@data_dir_option
@click.option(
    "--workers", type=click.IntRange(0), default=1, show_default=True, help="Workers for each lane."
)
@click.option("--demo", is_flag=True, help="Embed the bundled digits once the service is ready.")
def up(workers: int, demo: bool, **flags: Any) -> None:
    """Run Redis, the API and workers, until Ctrl-C."""
    from tsne_server.up import run_service

    if demo and not workers:
        raise click.UsageError("--demo needs a worker.")
    with _settings(flags) as settings:
        run_service(settings, workers, demo=demo)


@click.command()
@host_option
@port_option
def api(**flags: Any) -> None:
    """Run the API alone, against TSNE_REDIS_URL."""
    from tsne_server.api import run_api

    with _settings(flags) as settings:
        run_api(settings)


@click.command()
@click.option(
    "--lane", type=click.Choice(["lookup", "small", "large"]), help="Serve this lane only.  [default: all]"
)
@click.option("--check", is_flag=True, help="Start nothing; exit with 0 if this host's workers are warm.")
def worker(lane: str | None, check: bool) -> None:
    """Run a worker alone, against TSNE_REDIS_URL."""
    from tsne_jobs.record import Lane
    from tsne_server.workers import check_workers, run_workers

    with _settings({}) as settings:
        (check_workers if check else run_workers)(settings, [Lane(lane)] if lane else list(Lane))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_dir_option
def backup(file: Path, **flags: Any) -> None:
    """Save every job to FILE, from the data folder or TSNE_REDIS_URL. The service may be running."""
    from tsne_server.backups import back_up

    with _settings(flags) as settings:
        back_up(settings, file)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_dir_option
def restore(file: Path, **flags: Any) -> None:
    """Add the jobs in FILE to the data folder, or to the service at TSNE_REDIS_URL."""
    from tsne_server.backups import restore_from

    with _settings(flags) as settings:
        restore_from(settings, file)


COMMANDS = [up, api, worker, backup, restore]


@contextmanager
def _settings(flags: dict[str, Any]) -> Iterator[Settings]:
    """Yield the settings, and turn a refusal to start into a plain message."""
    import logging.config

    from tsne_jobs.errors import JobError
    from tsne_jobs.monitoring.logs import log_config

    # Flags go by way of the environment, which is how child processes get them too.
    os.environ.update({variable_for(name): str(value) for name, value in flags.items() if value is not None})
    try:
        settings = Settings.from_environment()
        logging.config.dictConfig(log_config(settings.log_level))
        logging.captureWarnings(True)
        yield settings
    except (InputError, JobError) as error:
        raise click.ClickException(error.detail) from None
