"""Read, list, cancel and delete jobs."""

from flask import Blueprint, Response, g, request
from flask.typing import ResponseReturnValue

from tsne_api.arguments import LIST_ARGUMENTS, NO_ARGUMENTS, STATUS_ARGUMENTS, Listing, Waiting
from tsne_api.context import current_store
from tsne_api.documents import JOB, JOB_LIST
from tsne_api.http.hanging_up import caller_has_left
from tsne_base.parameters import pick
from tsne_jobs.record import Job, Status

blueprint = Blueprint("jobs", __name__, url_prefix="/v1/jobs")


@blueprint.get("")
def list_jobs() -> ResponseReturnValue:
    listing = pick(Listing, LIST_ARGUMENTS.parse(request.args))
    status = Status(listing.status) if listing.status else None
    return JOB_LIST.dump(current_store().list_jobs(g.owner, status, listing.limit, listing.cursor))


@blueprint.get("/<job_id>")
def get_job(job_id: str) -> ResponseReturnValue:
    waiting = pick(Waiting, STATUS_ARGUMENTS.parse(request.args))
    return JOB.dump(wait_for(job_id, waiting))


@blueprint.post("/<job_id>/cancel")
def cancel_job(job_id: str) -> ResponseReturnValue:
    NO_ARGUMENTS.parse(request.args)
    return JOB.dump(current_store().cancel(job_id, g.owner))


@blueprint.delete("/<job_id>")
def delete_job(job_id: str) -> ResponseReturnValue:
    NO_ARGUMENTS.parse(request.args)
    current_store().delete(job_id, g.owner)
    return Response(status=204)


def wait_for(job_id: str, waiting: Waiting) -> Job:
    """A caller who has left gives up its place among the waiters."""
    return current_store().wait(job_id, g.owner, waiting.seconds, caller_has_left)
