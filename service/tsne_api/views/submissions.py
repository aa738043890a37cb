"""The two routes that make a job."""

from contextlib import suppress
from typing import Any, NamedTuple

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from tsne_api.arguments import FIT_ARGUMENTS, TRANSFORM_ARGUMENTS, Submitting, Waiting, prefers_minimal
from tsne_api.context import current_store
from tsne_api.documents import DRY_RUN, JOB, path_of
from tsne_api.exports import writing_turn
from tsne_api.http.problems import Problem
from tsne_api.http.request_log import log_job_id
from tsne_api.intake.planning import plan_fit_job, plan_transform_job, require_map
from tsne_api.intake.repeats import or_earlier_job, repeatable
from tsne_api.intake.uploads import received_upload, warn_of_lost_line_ends
from tsne_api.views.jobs import wait_for
from tsne_base.parameters import pick
from tsne_formats.output.writing import result_document
from tsne_jobs.errors import JobError
from tsne_jobs.record import Job, Status
from tsne_jobs.submission import Submission

blueprint = Blueprint("submissions", __name__, url_prefix="/v1/jobs")

DryRun = dict[str, Any]


class Accepted(NamedTuple):
    job: Job
    waiting: Waiting


@blueprint.post("")
def submit_job() -> ResponseReturnValue:
    return _answer(or_earlier_job(_hand_in_fit))


@blueprint.post("/<job_id>/transform")
def transform(job_id: str) -> ResponseReturnValue:
    return _answer(or_earlier_job(lambda: _hand_in_transform(job_id)))


def _hand_in_fit() -> Accepted | DryRun:
    with received_upload(FIT_ARGUMENTS) as received:
        received.table = received.table and warn_of_lost_line_ends(received.table)
        return _hand_in(
            plan_fit_job(current_store(), g.owner, received.table, received.values), received.values
        )


def _hand_in_transform(job_id: str) -> Accepted | DryRun:
    parent = current_store().get(job_id, g.owner)
    require_map(parent)
    with received_upload(TRANSFORM_ARGUMENTS, parent) as received:
        assert received.table is not None, "only data_from can stand in for data"
        submission = plan_transform_job(current_store(), g.owner, parent, received.table, received.values)
        return _hand_in(submission, received.values)


def _hand_in(submission: Submission, values: dict[str, Any]) -> Accepted | DryRun:
    submitting = pick(Submitting, values)
    if submitting.dry_run:
        return DRY_RUN.dump(current_store().rehearse(submission))
    return Accepted(current_store().submit(submission, repeatable(submission)), submitting)


def _answer(outcome: Accepted | DryRun | Job) -> ResponseReturnValue:
    if isinstance(outcome, dict):
        return outcome
    job, waiting = Accepted(outcome, _waiting_in_query()) if isinstance(outcome, Job) else outcome
    headers = {"Location": path_of(job)}
    log_job_id(job.id)
    # The job is accepted, and its caller has to learn of it even if waiting fails.
    with suppress(JobError, Problem):
        latest = wait_for(job.id, waiting) if waiting.seconds else job
        if latest.status.is_final:
            return _with_result(latest), 201, headers
        job = latest
    return JOB.dump(job), 202, headers


def _waiting_in_query() -> Waiting:
    return pick(Waiting, FIT_ARGUMENTS.parse(request.args))


def _with_result(job: Job) -> dict[str, Any]:
    if job.status != Status.SUCCEEDED or prefers_minimal():
        return JOB.dump(job)
    with writing_turn(job):
        return {**JOB.dump(job), "result": result_document(current_store().result(job))}
