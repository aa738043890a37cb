"""Every error, whoever raised it, as one kind of document: RFC 9457's problem details."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from flask import Flask, Response, g, jsonify, request
from marshmallow import Schema, fields
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from tsne_api.http.hanging_up import hang_up
from tsne_base.errors import InputError
from tsne_jobs.arrays.disk import OUT_OF_SPACE
from tsne_jobs.errors import (
    ConflictError,
    DiskFullError,
    JobError,
    NotFoundError,
    OutcomeUnknownError,
    ShareFullError,
    TooManyError,
    UnavailableError,
)

PROBLEM_TYPE = "application/problem+json"
RETRY_SOON = {"Retry-After": "1"}
STORE_STATUSES = {
    NotFoundError: 404,
    ConflictError: 409,
    TooManyError: 429,
    ShareFullError: 429,
    UnavailableError: 503,
}

log = logging.getLogger(__name__)


class FieldErrorSchema(Schema):
    field = fields.String(allow_none=True, required=True, metadata={"description": "The parameter or part."})
    code = fields.String(required=True)
    detail = fields.String(required=True)
    row = fields.Integer(allow_none=True)
    column = fields.Raw(allow_none=True, metadata={"description": "The column's name, or its number."})


class ProblemSchema(Schema):
    type = fields.String(required=True, dump_default="about:blank")
    title = fields.String(required=True)
    status = fields.Integer(required=True)
    code = fields.String(required=True, metadata={"description": "Stable: branch on this."})
    detail = fields.String(required=True, metadata={"description": "What is wrong, where, and what to do."})
    errors = fields.List(fields.Nested(FieldErrorSchema), required=True)
    request_id = fields.String(required=True, metadata={"description": "Finds the request in the log."})


class Problem(Exception):
    """A refusal. `code` is for programs and never changes; `detail` tells a person what to do."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        *,
        errors: Sequence[InputError | JobError] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.errors = errors
        self.headers = {**(RETRY_SOON if status in (429, 503) else {}), **(headers or {})}

    @classmethod
    def of_inputs(cls, errors: Sequence[InputError]) -> "Problem":
        code = errors[0].code
        detail = " ".join(error.detail for error in errors)
        return cls(413 if code == "too_large" else 422, code, detail, errors=errors)

    def document(self, request_id: str) -> dict[str, Any]:
        return ProblemSchema().dump(
            {**vars(self), "title": HTTPStatus(self.status).phrase, "request_id": request_id}
        )

    def to_response(self) -> Response:
        g.problem_code = self.code
        response = jsonify(self.document(g.request_id))
        response.status_code = self.status
        response.mimetype = PROBLEM_TYPE
        response.headers.update(self.headers)
        return response


def answer_errors_with_problems(app: Flask) -> None:
    app.register_error_handler(Exception, lambda error: _as_problem(error).to_response())


def _as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case InputError():
            return Problem.of_inputs([error])
        case JobError():
            errors = [error] if error.field else []
            status = next(status for kind, status in STORE_STATUSES.items() if isinstance(error, kind))
            headers = {"Retry-After": str(error.retry_after)} if status in (429, 503) else {}
            return Problem(status, error.code, error.detail, errors=errors, headers=headers)
        case OutcomeUnknownError():
            hang_up()
            return Problem(503, "outcome_unknown", "This is only logged.")
        case TimeoutError():
            return Problem(503, "busy", "The service is busy reading other files. Try again.")
        case OSError() if error.errno in OUT_OF_SPACE:
            return _as_problem(DiskFullError())
        case NotFound():
            return Problem(404, "not_found", "There is nothing at this path. /docs lists the routes.")
        case MethodNotAllowed():
            allowed = ", ".join(sorted(error.valid_methods or ()))
            detail = f"This path does not take {request.method}. It takes {allowed}."
            return Problem(405, "method_not_allowed", detail, headers={"Allow": allowed})
        case HTTPException(code=int(status)):
            return Problem(status, HTTPStatus(status).name.lower(), str(error.description))
    log.error("request failed", exc_info=error)
    detail = "The service failed, through no fault of the request. Its log has the cause, under request_id."
    return Problem(500, "internal_error", detail)
