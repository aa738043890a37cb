"""Every operation: what it takes, and what it can answer."""

from collections.abc import Iterable, Sequence
from typing import Any

from tsne_api import arguments, documents
from tsne_api.spec.components import BINARY, PROBLEMS, TEXT, Json, header, query_parameter
from tsne_formats.options import RESULT_MEDIA_TYPES
from tsne_plots.options import PLOT_MEDIA_TYPES

ANY_REQUEST = (400, 401, 403, 414, 422, 503)
EXAMPLE = {"data": [[1, 2, 3], [4, 5, 6], [7, 8, 10]], "ids": ["a", "b", "c"], "labels": ["x", "x", "y"]}


def paths() -> dict[str, Json]:
    return {**_job_paths(), **_result_paths(), **_operating_paths()}


def _job_paths() -> dict[str, Json]:
    job = _json("The job.", documents.JobSchema)
    return {
        "/v1/jobs": {
            "post": _submission("submit_job", "Make a map", arguments.FIT_ARGUMENTS, "FitRequest"),
            "get": _operation(
                "list_jobs",
                "List your jobs, newest first",
                {200: _json("A page of jobs.", documents.JobListSchema)},
                query=arguments.LIST_ARGUMENTS,
            ),
        },
        "/v1/jobs/{id}": {
            "get": _operation(
                "get_job",
                "Read a job, or wait for its end",
                {200: job},
                query=arguments.STATUS_ARGUMENTS,
                shared=["id", "Prefer"],
                problems=[404, 429],
            ),
            "delete": _operation(
                "delete_job",
                "Stop a job, and remove it with its data",
                {204: {"description": "Removed."}},
                shared=["id"],
                problems=[404],
            ),
        },
        "/v1/jobs/{id}/cancel": {
            "post": _operation(
                "cancel_job", "Stop a job, unless it has ended", {200: job}, shared=["id"], problems=[404]
            )
        },
        "/v1/jobs/{id}/transform": {
            "post": _submission(
                "transform",
                "Place new rows on this job's map",
                arguments.TRANSFORM_ARGUMENTS,
                "TransformRequest",
                shared=["id"],
            )
        },
    }


def _result_paths() -> dict[str, Json]:
    result = _json("Coordinates in the input's row order.", documents.ResultSchema)
    result["content"] = _files(RESULT_MEDIA_TYPES.values()) | result["content"]
    return {
        "/v1/jobs/{id}/result": {
            "get": _operation(
                "get_result",
                "Fetch the coordinates",
                {200: result},
                tag="results",
                query=arguments.RESULT_ARGUMENTS,
                shared=["id", "Prefer"],
                problems=[404, 406, 409, 429],
            )
        },
        "/v1/jobs/{id}/preview": {
            "get": _operation(
                "get_preview",
                "Fetch a sample of the map as it stands",
                {200: _json("The sample.", documents.PreviewSchema)},
                tag="results",
                shared=["id"],
                problems=[404, 409],
            )
        },
        "/v1/jobs/{id}/plot": {
            "get": _operation(
                "get_plot",
                "Draw the map",
                {200: {"description": "The picture.", "content": _files(PLOT_MEDIA_TYPES.values())}},
                tag="results",
                query=arguments.PLOT_ARGUMENTS,
                shared=["id", "Prefer"],
                problems=[404, 409, 429],
            )
        },
    }


def _operating_paths() -> dict[str, Json]:
    metrics = {"description": "Prometheus's text format.", "content": {"text/plain": {"schema": TEXT}}}
    well = _json("It is.", documents.HealthSchema)
    return {
        "/healthz": _probe("get_health", "Ask whether the API is alive", {200: well}, security=[]),
        "/readyz": _probe(
            "get_readiness",
            "Ask whether Redis answers and a worker is warm",
            {200: well, **_problems([503])},
            security=[],
        ),
        "/metrics": _probe("get_metrics", "Read the metrics", {200: metrics, **_problems([401, 403, 503])}),
    }


def _operation(
    name: str,
    summary: str,
    answers: dict[int, Json],
    *,
    tag: str = "jobs",
    query: arguments.Arguments = arguments.NO_ARGUMENTS,
    shared: Sequence[str] = (),
    problems: Sequence[int] = (),
) -> Json:
    """`shared` names parameters among the components; `problems` adds to what any request can meet."""
    return {
        "operationId": name,
        "summary": summary,
        "tags": [tag],
        "parameters": [*shared, *map(query_parameter, query.fields.values())],
        "responses": {**answers, **_problems([*ANY_REQUEST, *problems])},
    }


def _submission(
    name: str, summary: str, query: arguments.Arguments, json_body: str, shared: Sequence[str] = ()
) -> Json:
    located = {"headers": header("Location", "The job's path.", TEXT)}
    answers = {
        200: _json("With dry_run: what would be done. Nothing is queued.", documents.DryRunSchema),
        201: _json("The job ended within the wait.", documents.JobSchema) | located,
        202: _json("The job is accepted.", documents.JobSchema) | located,
    }
    body = {
        "description": "JSON, a file of any format (recognised by its content), or a form with the file.",
        "content": {
            "application/json": {"schema": json_body, "example": EXAMPLE},
            "application/octet-stream": {"schema": BINARY},
            "multipart/form-data": {"schema": "Form"},
        },
    }
    shared = [*shared, "Prefer", "Idempotency-Key"]
    operation = _operation(name, summary, answers, query=query, shared=shared, problems=[404, 409, 413, 429])
    return {**operation, "requestBody": body}


def _probe(name: str, summary: str, answers: dict[int, Any], **further: Any) -> Json:
    return {
        "get": {
            "operationId": name,
            "summary": summary,
            "tags": ["operations"],
            "responses": answers,
            **further,
        }
    }


def _json(description: str, schema: type) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _files(media_types: Iterable[str]) -> Json:
    return {media_type: {"schema": BINARY} for media_type in media_types}


def _problems(statuses: Iterable[int]) -> dict[int, Any]:
    return {status: PROBLEMS[status][0] for status in sorted(statuses)}
