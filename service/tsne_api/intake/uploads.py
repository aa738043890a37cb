"""From a POST of any shape to its table and its parameters."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from flask import g, request

from tsne_api.arguments import Arguments
from tsne_api.context import current_capacity, current_settings, current_store
from tsne_api.http.problems import Problem
from tsne_api.intake.bodies import CURLS_TYPE, Body, received_body
from tsne_base.errors import InputError, Notice
from tsne_base.parameters import pick
from tsne_formats.columns.alignment import fill_from_map, may_need_filling
from tsne_formats.options import Limits, ReadOptions
from tsne_formats.reading import implied_parameters, read_upload
from tsne_formats.table import Table, Upload
from tsne_jobs.arrays.packing import MATRIX_ARRAYS, unpack_json, unpack_matrix
from tsne_jobs.record import Job
from tsne_jobs.settings import GIB

LARGE_VALUES = 1_000_000
READING_DEFAULTS = asdict(ReadOptions())


@dataclass
class Received:
    table: Table | None  # None with `data_from`
    values: dict[str, Any]  # every parameter, parsed


@contextmanager
def received_upload(arguments: Arguments, map_job: Job | None = None) -> Iterator[Received]:
    """Yield the request's table and parameters. Large data is held in turns, and only for the block.

    `map_job` is the map that the rows are for. Its columns keep their roles.
    """
    # A slip in the query is refused before the upload, not after it.
    values = arguments.parse(request.args)
    like = map_job.input if map_job else None
    turn = current_capacity().turn("reading", large=True)
    with received_body() as body, ExitStack() as held:
        if body.is_large:
            held.enter_context(turn)
        received = _read(body, arguments, values, like)
        if received.table is None:
            _check_reuse(body, received.values)
        needs_map = bool(like and received.table and may_need_filling(received.table, like["n_features"]))
        if not body.is_large and (needs_map or _may_be_large(received.table, received.values)):
            held.enter_context(turn)
        if needs_map and received.table and map_job:
            received.table = _filled(received.table, map_job)
        received.values = implied_parameters(_description(received)) | received.values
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
    file = body.file

    def read(map_id: str | None) -> Upload:
        earlier = _job(map_id, "align_to") if map_id else None
        inherited = earlier.given if earlier else {}
        return read_upload(
            file,
            pick(ReadOptions, values),
            metadata=body.metadata,
            like=like,
            earlier=earlier.input if earlier else None,
            sent={"metric": inherited.get("metric")} | values,
            parameter_names=arguments.fields,
            limits=_limits(),
        )

    upload = read(values.get("align_to"))
    if upload.table is None and upload.parameters.keys() == {"align_to"}:
        upload = read(arguments.parse(upload.parameters, values).get("align_to"))
    if upload.table is None and "data_from" not in {*values, *upload.parameters}:
        raise _no_data()
    return Received(upload.table, arguments.parse(upload.parameters, values))


def _job(job_id: str, field: str) -> Job:
    return current_store().get(job_id, g.owner, field=field)


def _filled(table: Table, map_job: Job) -> Table:
    if "data" not in map_job.blobs:
        return table  # planning refuses a map whose data is gone
    stored = current_store().blobs.read(map_job.blobs["data"], [*MATRIX_ARRAYS, "feature_names"], spool=True)
    return fill_from_map(table, unpack_json(stored["feature_names"]), unpack_matrix(stored))


def _description(received: Received) -> Mapping[str, Any]:
    if received.table is not None:
        return received.table.description
    return _job(received.values["data_from"], "data_from").input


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
