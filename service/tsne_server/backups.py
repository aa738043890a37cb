"""`tsne backup` and `tsne restore`, whether or not the service is running."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click

from tsne_jobs.connection import Connection
from tsne_jobs.settings import Settings
from tsne_jobs.upkeep.backup import Backup, Restore
from tsne_jobs.upkeep.inspection import inspect
from tsne_server.embedded_redis import data_folder, embedded_redis, redis_answers, running_at, with_embedded

# Redis has the whole of a large result to write, and nobody is waiting for a page.
PATIENCE_SECONDS = 60


def back_up(settings: Settings, path: Path) -> None:
    """An earlier file of that name is replaced only once the new one is whole, and on the disk."""
    if not settings.redis_url and not (data_folder(settings) / "appendonlydir").is_dir():
        raise click.ClickException(
            f"{data_folder(settings)} holds no jobs. Give the service's --data-dir, or set TSNE_REDIS_URL."
        )
    with (
        _reached(settings) as reached,
        _explained(path),
        tempfile.TemporaryDirectory(dir=path.parent) as folder,
    ):
        partial = Path(folder, path.name)
        partial.touch(0o600)
        with partial.open("wb") as file:
            tally = Backup(reached).write(file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    click.echo(f"Saved {_jobs(tally.n_copied)} to {path}.")
    if tally.left_out:
        raise click.ClickException(
            f"The store has lost the data of these, which are left out: {', '.join(tally.left_out)}."
        )


def restore_from(settings: Settings, path: Path) -> None:
    with _explained(path), zipfile.ZipFile(path) as archive, _reached(settings) as reached:
        tally = Restore(replace(reached, owner_share=1), archive).run()
    already = f" The service already had {_jobs(len(tally.left_out))}." if tally.left_out else ""
    click.echo(f"Restored {_jobs(tally.n_copied)}.{already}")


@contextmanager
def _reached(settings: Settings) -> Iterator[Settings]:
    """Yield settings that reach the service's Redis and store."""
    with _redis_of(replace(settings, redis_timeout_seconds=PATIENCE_SECONDS)) as reached:
        inspect(reached)
        yield reached


@contextmanager
def _redis_of(settings: Settings) -> Iterator[Settings]:
    if settings.redis_url:
        yield settings
    elif url := running_at(settings):
        yield replace(settings, redis_url=url)
    else:
        with embedded_redis(settings) as (server, url), server.running():
            settings = with_embedded(settings, url)
            server.wait_until(lambda: redis_answers(Connection(settings)))
            yield settings


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise click.ClickException(f"Cannot use {path}: {error.strerror}.") from None
    except zipfile.BadZipFile as error:
        raise click.ClickException(f"{path} is damaged, or is not a backup: {error}.") from None


def _jobs(count: int) -> str:
    return f"{count:,} {'job' if count == 1 else 'jobs'}"
