"""gunicorn's threaded worker, made to refuse what is not valid HTTP as the API refuses all else."""

import logging
import socket
import uuid
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import msgspec
from gunicorn.http.errors import LimitRequestHeaders, LimitRequestLine, ParseException
from gunicorn.workers.gthread import ThreadWorker

from tsne_api.http.problems import PROBLEM_TYPE, Problem

log = logging.getLogger(__name__)


class ApiWorker(ThreadWorker):
    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: BaseException) -> None:
        """The stock method answers in HTML, and logs the offending line, which may hold a key."""
        if not isinstance(exc, ParseException):
            super().handle_error(req, client, addr, exc)
            return
        problem, request_id = _as_problem(exc), uuid.uuid4().hex
        log.info("request", extra={"request_id": request_id, "status": problem.status, "code": problem.code})
        body = msgspec.json.encode(problem.document(request_id))
        head = (
            f"HTTP/1.1 {problem.status} {HTTPStatus(problem.status).phrase}\r\nConnection: close\r\n"
            f"Content-Type: {PROBLEM_TYPE}\r\nContent-Length: {len(body)}\r\n"
            f"X-Request-Id: {request_id}\r\n\r\n"
        )
        with suppress(OSError):
            client.sendall(head.encode() + body)


def _as_problem(error: ParseException) -> Problem:
    if isinstance(error, LimitRequestLine):
        return Problem(414, "url_too_long", f"{error}. Send long parameters as JSON keys or form fields.")
    if isinstance(error, LimitRequestHeaders):
        return Problem(431, "headers_too_large", "The request has too many headers, or too long a one.")
    return Problem(400, "malformed_request", "The request is not valid HTTP/1.1.")
