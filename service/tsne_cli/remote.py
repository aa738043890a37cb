"""What the commands that talk to a service have in common."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from tsne_base.errors import InputError
from tsne_cli.display import ShowProgress, progress_bar, say, summarize, warn
from tsne_cli.failures import explained_from_service
from tsne_cli.flags import Function, given
from tsne_cli.outputs import Outputs
from tsne_formats.options import ResultOptions

if TYPE_CHECKING:
    from tsne_client import Client, Job

no_wait_flag = click.option(
    "--no-wait", is_flag=True, default=None, help="Print the job's id as soon as it is queued, and leave."
)


def service_flags(command: Function) -> Function:
    url = click.option(
        "--url", envvar="TSNE_URL", show_envvar=True, metavar="URL", help="The service's address."
    )
    key = click.option("--api-key", envvar="TSNE_API_KEY", show_envvar=True, help="Its key, if it needs one.")
    return url(key(command))


@contextmanager
def connect(url: str | None, api_key: str | None) -> Iterator["Client"]:
    from tsne_client import Client

    try:
        client = Client(url, api_key)
    except ValueError as error:
        raise InputError(str(error)) from error
    with client, explained_from_service():
        yield client


def deliver(
    client: "Client", submit: Callable[[], "Job"], outputs: Outputs, flags: Mapping[str, Any]
) -> None:
    """Submit a job, follow it and save its result."""
    if flags["no_wait"]:
        if flags["output"] or flags["plot"] or given(flags, ResultOptions):
            raise InputError(
                "With --no-wait there is nothing to write yet. Fetch it later with `tsne result`."
            )
        click.echo(submit().id)
        return
    with progress_bar("uploading", quiet=outputs.quiet) as show:
        job = submit()
        show(job.progress.stage, 0)
        job = client.wait(job, showing(show), cancel_on_interrupt=True)
    save(client, job, outputs)


def showing(show: ShowProgress) -> Callable[["Job"], None]:
    return lambda job: show(job.progress.stage, job.progress.fraction)


def save(client: "Client", job: "Job", outputs: Outputs) -> None:
    if not outputs.quiet:
        summarize(job.input, job.params, job.quality)
        say(f"See it at {client.link(job)}")
    warn(job.warnings)
    outputs.write(
        lambda options: client.download(job, **asdict(options)),
        lambda options: client.plot(job, **asdict(options)),
    )
