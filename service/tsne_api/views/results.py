"""Fetch a job's map."""

from typing import Any

from flask import Blueprint, Response, g, jsonify, request
from werkzeug.datastructures import MIMEAccept

from tsne_api import exports
from tsne_api.arguments import NO_ARGUMENTS, PLOT_ARGUMENTS, RESULT_ARGUMENTS, Waiting
from tsne_api.context import current_store
from tsne_api.http.problems import Problem
from tsne_api.views.jobs import wait_for
from tsne_base.parameters import pick
from tsne_formats.options import RESULT_MEDIA_TYPES, ResultOptions
from tsne_jobs.record import Job
from tsne_jobs.store import require_success
from tsne_plots.options import PLOT_MEDIA_TYPES, PlotOptions

FORMATS_BY_MEDIA_TYPE = {media_type: name for name, media_type in RESULT_MEDIA_TYPES.items()}
# An SVG is a document of this origin, and holds callers' labels.
PICTURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"

blueprint = Blueprint("results", __name__, url_prefix="/v1/jobs/<job_id>")


@blueprint.get("/result")
def get_result(job_id: str) -> Response:
    values = RESULT_ARGUMENTS.parse(request.args)
    options = pick(ResultOptions, values if "format" in values else {**values, "format": _accepted_format()})
    job = _succeeded_job(job_id, values)
    response = Response(exports.result_file(job, options), mimetype=RESULT_MEDIA_TYPES[options.format])
    response.vary.add("Accept")
    return _named(response, job, options.format, "inline" if options.format == "json" else "attachment")


@blueprint.get("/plot")
def get_plot(job_id: str) -> Response:
    values = PLOT_ARGUMENTS.parse(request.args)
    options = pick(PlotOptions, values)
    job = _succeeded_job(job_id, values)
    response = Response(exports.picture(job, options), mimetype=PLOT_MEDIA_TYPES[options.format])
    response.headers["Content-Security-Policy"] = PICTURE_POLICY
    return _named(response, job, options.format, "inline")


@blueprint.get("/preview")
def get_preview(job_id: str) -> Response:
    NO_ARGUMENTS.parse(request.args)
    return jsonify(exports.preview(current_store().get(job_id, g.owner)))


def _succeeded_job(job_id: str, values: dict[str, Any]) -> Job:
    job = wait_for(job_id, pick(Waiting, values))
    require_success(job)
    return job


def _accepted_format() -> str:
    # werkzeug would find no match for `text/csv; charset=utf-8`.
    accepted = MIMEAccept((kind.partition(";")[0], weight) for kind, weight in request.accept_mimetypes)
    media_type = accepted.best_match(FORMATS_BY_MEDIA_TYPE)
    if media_type is None and accepted:
        detail = f"A result comes as {', '.join(FORMATS_BY_MEDIA_TYPE)}. Accept one of them, or give format."
        raise Problem(406, "not_acceptable", detail)
    return FORMATS_BY_MEDIA_TYPE[media_type] if media_type else "json"


def _named(response: Response, job: Job, extension: str, disposition: str) -> Response:
    response.headers.set("Content-Disposition", disposition, filename=f"map-{job.id[:8]}.{extension}")
    return response
