"""A line of log for each request, under an id that the caller sees too."""

import logging
import re
import time
import uuid

from flask import Flask, Response, g, request

from tsne_api.http.access import PROBES
from tsne_jobs.monitoring.logs import log_context

CALLERS_ID = re.compile(r"[A-Za-z0-9._:-]{1,100}")

log = logging.getLogger(__name__)


def log_requests(app: Flask) -> None:
    app.before_request(_begin)
    app.after_request(_finish)


def log_job_id(job_id: str) -> None:
    """Put this job's id on the request's remaining lines."""
    log_context.set({**log_context.get(), "job_id": job_id})


def _begin() -> None:
    given = request.headers.get("X-Request-Id", "")
    g.request_id = given if CALLERS_ID.fullmatch(given) else uuid.uuid4().hex
    g.started = time.perf_counter()
    log_context.set({"request_id": g.request_id})
    if request.view_args and "job_id" in request.view_args:
        log_job_id(request.view_args["job_id"][:64])


def _finish(response: Response) -> Response:
    """The route stands for the URL and the code for the detail, since those can quote a caller's data."""
    response.headers["X-Request-Id"] = g.request_id
    if request.path not in PROBES:
        facts = {
            "method": request.method,
            "route": request.url_rule and request.url_rule.rule,
            "status": response.status_code,
            "code": g.get("problem_code"),
            "owner": g.get("owner"),
            "milliseconds": round(1000 * (time.perf_counter() - g.started), 1),
        }
        log.info("request", extra=facts)
    log_context.set({})
    return response
