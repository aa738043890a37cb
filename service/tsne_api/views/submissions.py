"""The two routes that make a job."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from tsne_api.arguments import (
    FIT_ARGUMENTS,
    MAX_KEY_LENGTH,
    TRANSFORM_ARGUMENTS,
    Arguments,
    Submitting,
    pick,
    prefers_minimal,
)
from tsne_api.context import current_store
from tsne_api.documents import DRY_RUN, JOB, path_of
from tsne_api.exports import writing_turn
from tsne_api.http.problems import Problem
from tsne_api.http.request_log import log_job_id
from tsne_api.intake.planning import prepare_fit, prepare_transform, require_map
from tsne_api.intake.uploads import received_upload, warn_of_lost_line_ends
from tsne_base.errors import InputError
from tsne_core.planning.options import Options
from tsne_formats.output.writing import result_document
from tsne_formats.table import Table
from tsne_jobs.errors import JobError
from tsne_jobs.options import FitJobOptions, JobOptions
from tsne_jobs.record import Job, Status
from tsne_jobs.submission import Submission

Prepare = Callable[[Table | None, dict[str, Any]], Submission]

blueprint = Blueprint("submissions", __name__, url_prefix="/v1/jobs")


@blueprint.post("")
def submit_job() -> ResponseReturnValue:
    def prepare(table: Table | None, values: dict[str, Any]) -> Submission:
        options = pick(Options, values), pick(FitJobOptions, values)
        return prepare_fit(current_store(), g.owner, table and warn_of_lost_line_ends(table), *options)

    return _submit(FIT_ARGUMENTS, prepare)


@blueprint.post("/<job_id>/transform")
def transform(job_id: str) -> ResponseReturnValue:
    parent = current_store().get(job_id, g.owner)
    require_map(parent)

    def prepare(table: Table | None, values: dict[str, Any]) -> Submission:
        assert table is not None, "only data_from can stand in for data"
        return prepare_transform(current_store(), g.owner, parent, table, pick(JobOptions, values))

    return _submit(TRANSFORM_ARGUMENTS, prepare, like=parent.input)


def _submit(
    arguments: Arguments, prepare: Prepare, like: dict[str, Any] | None = None
) -> ResponseReturnValue:
    key = _idempotency_key()
    with received_upload(arguments, like) as (table, values):
        submitting = pick(Submitting, values)
        submission = prepare(table, values)
        if submitting.dry_run:
            current_store().check_room(submission)
            return DRY_RUN.dump(submission)
        job = current_store().submit(submission, key)
    # Or every caller who waits would keep a matrix in memory.
    del table, values, submission
    log_job_id(job.id)
    return _answer(job, submitting.seconds)


def _answer(job: Job, seconds: float) -> ResponseReturnValue:
    headers = {"Location": path_of(job)}
    # The job is accepted, and its caller has to learn of it even if waiting fails.
    with suppress(JobError, Problem):
        latest = current_store().wait(job.id, g.owner, seconds) if seconds else job
        if latest.status.is_final:
            return _with_result(latest), 201, headers
        job = latest
    return JOB.dump(job), 202, headers


def _with_result(job: Job) -> dict[str, Any]:
    if job.status != Status.SUCCEEDED or prefers_minimal():
        return JOB.dump(job)
    with writing_turn(job):
        return {**JOB.dump(job), "result": result_document(current_store().result(job))}


def _idempotency_key() -> str | None:
    key = request.headers.get("Idempotency-Key")
    if key is not None and not 0 < len(key) <= MAX_KEY_LENGTH:
        detail = f"Idempotency-Key must have 1 to {MAX_KEY_LENGTH} characters. A UUID serves well."
        raise InputError(detail, field="Idempotency-Key")
    return key
