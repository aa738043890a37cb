"""`tsne embed`: make a map, on a service or in this process."""

import atexit
import gc
from pathlib import Path
from typing import Any

import click

from tsne_base.errors import InputError
from tsne_cli.failures import explained
from tsne_cli.flags import Command, flag_name, flags_for, given
from tsne_cli.inputs import SOURCE, metadata_flag, on_disk
from tsne_cli.outputs import Outputs, output_flags
from tsne_cli.remote import connect, deliver, no_wait_flag, service_flags
from tsne_core.planning.options import Options
from tsne_formats.options import ReadOptions
from tsne_jobs.options import FitJobOptions

NEED_A_SERVICE = ("ttl", "keep_data", "data_from", "align_to", "no_wait")


@click.command(cls=Command)
@click.argument("file", type=SOURCE, required=False)
@metadata_flag
@output_flags
@service_flags
@no_wait_flag
@flags_for(Options, "The map")
@flags_for(ReadOptions, "Reading the file")
@flags_for(FitJobOptions, "The job")
@explained()
def embed(
    file: Path | None, metadata: Path | None, url: str | None, api_key: str | None, **flags: Any
) -> None:
    """Make a map of FILE's rows; - is standard input.

    It runs on the service at --url or TSNE_URL, or else in this process. Ctrl-C cancels it.
    """
    if file is None and flags["data_from"] is None:
        raise click.UsageError("Name a FILE, or - for standard input.")
    outputs = Outputs.from_flags(flags, file, metadata)
    params = given(flags, Options, ReadOptions, FitJobOptions)
    if url is None and (names := [name for name in NEED_A_SERVICE if flags[name] is not None]):
        raise InputError(f"{flag_name(names[0])} needs a service: add --url, or set TSNE_URL.")
    with on_disk(file) as data, on_disk(metadata) as annotations:
        if url is None and data is not None:
            _collect_garbage_seldom()
            from tsne_cli.in_process import embed_in_process

            embed_in_process(data, annotations, params, outputs)
        else:
            with connect(url, api_key) as client:
                deliver(client, lambda: client.submit(data, metadata=annotations, **params), outputs, flags)


def _collect_garbage_seldom() -> None:
    """Scanning numba's and SciPy's objects, as they load and again at exit, takes longer than a small fit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
