"""From a POST of any shape to its table and its parameters."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from flask import request

from tsne_api.arguments import Arguments
from tsne_api.context import current_capacity, current_settings
from tsne_api.http.problems import Problem
from tsne_api.intake.bodies import CURLS_TYPE, Body, received_body
from tsne_base.errors import InputError, Notice
from tsne_base.parameters import pick
from tsne_formats.options import Limits, ReadOptions
from tsne_formats.reading import read_upload
from tsne_formats.table import Table
from tsne_jobs.settings import GIB

LARGE_VALUES = 1_000_000
READING_DEFAULTS = asdict(ReadOptions())


@dataclass
class Received:
    table: Table | None  # None with `data_from`
    values: dict[str, Any]  # every parameter, parsed


@contextmanager
def received_upload(arguments: Arguments, like: Mapping[str, Any] | None = None) -> Iterator[Received]:
    """Yield the request's table and parameters. Large data is held in turns, and only for the block.

    `like` is the `input` of a map, whose columns keep their roles.
    """
    # A slip in the query is refused before the upload, not after it.
    values = arguments.parse(request.args)
    turn = current_capacity().turn("reading", large=True)
    with received_body() as body, ExitStack() as held:
        if body.is_large:
            held.enter_context(turn)
        received = _read(body, arguments, values, like)
        if received.table is None:
            _check_reuse(body, received.values)
        if not body.is_large and _may_be_large(received.table, received.values):
            held.enter_context(turn)
        yield received
    received.table = None  # or every caller who waits for a job would keep its matrix in memory


def warn_of_lost_line_ends(table: Table) -> Table:
    """`curl -d @file` joins a file's lines, and what is left may well read as one long row."""
    is_text = "delimiter" in table.description
    if not (is_text and table.features.shape[0] == 1 and request.mimetype == CURLS_TYPE):
        return table
    notice = Notice(
        "one_row", "The file has one row. If curl sent it, use --data-binary: -d strips line ends."
    )
    return replace(table, warnings=[*table.warnings, notice])


def _read(
    body: Body, arguments: Arguments, query: dict[str, Any], like: Mapping[str, Any] | None
) -> Received:
    # A lack of data is told before parameters are checked, or data under a wrong name would pass for one.
    if body.file is None:
        if "data_from" not in {*query, *(name for name, _ in body.fields)}:
            raise _no_data()
        return Received(None, arguments.parse(body.form, query))
    values = arguments.parse(body.form, query)
    options = pick(ReadOptions, values)
    upload = read_upload(body.file, options, metadata=body.metadata, limits=_limits(), like=like)
    if upload.table is None and "data_from" not in {*values, *upload.parameters}:
        raise _no_data()
    return Received(upload.table, arguments.parse(upload.parameters, values))


def _may_be_large(table: Table | None, values: Mapping[str, Any]) -> bool:
    """A small body can inflate, or name a job whose data has to be loaded."""
    return table is None or "align_to" in values or table.features.size > LARGE_VALUES


def _limits() -> Limits:
    settings = current_settings()
    # A reader holds the file and its matrix at once, beside its own libraries.
    memory = 2 * settings.max_decoded_bytes + GIB
    return Limits(settings.max_decoded_bytes, memory, settings.max_read_seconds)


def _check_reuse(body: Body, values: Mapping[str, Any]) -> None:
    """Stored data has been read already, so nothing that concerns reading could be honoured."""
    if "data_from" not in values:
        raise _no_data()
    unusable = [name for name, default in READING_DEFAULTS.items() if values.get(name, default) != default]
    unusable += ["metadata"] if body.metadata is not None else []
    if unusable:
        reason = "applies to an upload, and data_from uses data as it was read. Leave it out."
        raise Problem.of_inputs([InputError(f"{name} {reason}", field=name) for name in unusable])


def _no_data() -> InputError:
    detail = "There is no data. Send a file as the body or as the form's part `file`, or JSON with `data`."
    return InputError(detail, code="no_data", field="data")
