"""The two routes that make a job."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from tsne_api.arguments import FIT_ARGUMENTS, MAX_KEY_LENGTH, TRANSFORM_ARGUMENTS, Submitting, prefers_minimal
from tsne_api.context import current_store
from tsne_api.documents import DRY_RUN, JOB, path_of
from tsne_api.exports import writing_turn
from tsne_api.http.problems import Problem
from tsne_api.http.request_log import log_job_id
from tsne_api.intake.planning import plan_fit_job, plan_transform_job, require_map
from tsne_api.intake.uploads import received_upload, warn_of_lost_line_ends
from tsne_base.errors import InputError
from tsne_base.parameters import pick
from tsne_formats.output.writing import result_document
from tsne_jobs.errors import JobError
from tsne_jobs.record import Job, Status
from tsne_jobs.submission import Submission

blueprint = Blueprint("submissions", __name__, url_prefix="/v1/jobs")

DryRun = dict[str, Any]


@blueprint.post("")
def submit_job() -> ResponseReturnValue:
    key = _idempotency_key()
    with received_upload(FIT_ARGUMENTS) as received:
        received.table = received.table and warn_of_lost_line_ends(received.table)
        submitting = pick(Submitting, received.values)
        outcome = _hand_in(
            plan_fit_job(current_store(), g.owner, received.table, received.values), submitting, key
        )
    return _answer(outcome, submitting.seconds)


@blueprint.post("/<job_id>/transform")
def transform(job_id: str) -> ResponseReturnValue:
    parent = current_store().get(job_id, g.owner)
    require_map(parent)
    key = _idempotency_key()
    with received_upload(TRANSFORM_ARGUMENTS, like=parent.input) as received:
        assert received.table is not None, "only data_from can stand in for data"
        submitting = pick(Submitting, received.values)
        outcome = _hand_in(
            plan_transform_job(current_store(), g.owner, parent, received.table, received.values),
            submitting,
            key,
        )
    return _answer(outcome, submitting.seconds)


def _hand_in(submission: Submission, submitting: Submitting, key: str | None) -> Job | DryRun:
    if submitting.dry_run:
        current_store().check_room(submission)
        return DRY_RUN.dump(submission)
    return current_store().submit(submission, key)


def _answer(outcome: Job | DryRun, seconds: float) -> ResponseReturnValue:
    if not isinstance(outcome, Job):
        return outcome
    job, headers = outcome, {"Location": path_of(outcome)}
    log_job_id(job.id)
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
