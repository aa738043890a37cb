"""The parts of the spec that several operations share: request bodies, headers and refusals."""

from typing import Any

from apispec import APISpec
from apispec.core import Components
from marshmallow import Schema, fields

from tsne_api.arguments import FIT_ARGUMENTS, MAX_KEY_LENGTH, MAX_WAIT, TRANSFORM_ARGUMENTS, ParameterField
from tsne_api.documents import PARAMS
from tsne_api.http.problems import PROBLEM_TYPE, ProblemSchema
from tsne_jobs.record import MAX_SHOWN_POINTS

Json = dict[str, Any]

TEXT: Json = {"type": "string"}
BINARY: Json = {"type": "string", "format": "binary"}

PROBLEMS = {
    400: ("BadRequest", "The request is malformed, or its body was cut off."),
    401: ("Unauthorized", "Keys are set, and the request has none of them."),
    403: ("Forbidden", "No keys are set, and Host or Origin is foreign."),
    404: ("NotFound", "No such job: it has expired, was deleted, or is another owner's."),
    406: ("NotAcceptable", "Accept allows none of the formats."),
    409: ("Conflict", "The job has not succeeded, or no longer has what is needed."),
    413: ("TooLarge", "The body, or what it decodes to, is past a limit."),
    414: ("UrlTooLong", "The URL is too long: send long parameters in the body."),
    422: ("Invalid", "The data or a parameter cannot be used."),
    429: ("TooMany", "Too many jobs are queued, or too many requests are waiting."),
    503: ("Unavailable", "Redis is away or full, or the service is busy."),
}
HEADERS = {
    "Prefer": (
        f"`wait=N` holds the request until the job ends, for up to {MAX_WAIT} seconds. "
        "On a POST, `return=minimal` leaves the result out of the answer.",
        TEXT,
    ),
    "Idempotency-Key": (
        "Repeating a request under the same key returns the same job, for as long as that job is kept.",
        {**TEXT, "minLength": 1, "maxLength": MAX_KEY_LENGTH},
    ),
}


def list_of(*types: str) -> Json:
    return {"type": "array", "items": {"type": types[0] if len(types) == 1 else list(types)}}


CELLS = list_of("string", "number", "boolean", "null")
SPARSE_MATRIX: Json = {
    "type": "object",
    "description": "The parts of a CSR matrix, as SciPy names them.",
    "required": ["data", "indices", "indptr", "shape"],
    "properties": {
        "data": list_of("number"),
        "indices": list_of("integer"),
        "indptr": list_of("integer"),
        "shape": {**list_of("integer"), "minItems": 2, "maxItems": 2},
    },
}
# The reading layer parses these. They never pass through a schema, which would take twenty times as long.
TABLE_PROPERTIES: Json = {
    "data": {
        "description": "The rows: lists of numbers, records, or a sparse matrix.",
        "anyOf": [
            {"type": "array", "items": list_of("number", "null")},
            {"type": "array", "items": {"$ref": "#/components/schemas/Record"}},
            {"$ref": "#/components/schemas/SparseMatrix"},
        ],
    },
    "ids": {**list_of("string", "integer"), "description": "An id for each row."},
    "labels": {
        "description": "A label for each row, or an object of such lists by name.",
        "anyOf": [CELLS, {"type": "object", "additionalProperties": CELLS}],
    },
}
FORM: Json = {
    "type": "object",
    "description": "Any parameter may be a further field.",
    "properties": {
        "file": {**BINARY, "description": "The data, in any format."},
        "metadata": {**BINARY, "description": "A table of ids and labels, with a row for each row of data."},
    },
}


def add_components(spec: APISpec) -> None:
    spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    _add_schemas(spec.components)
    _add_parameters(spec.components)
    _add_problems(spec.components)


def _add_schemas(components: Components) -> None:
    components.schema("Params", schema=PARAMS)
    elided = {**TEXT, "enum": ["given"], "description": f"More than {MAX_SHOWN_POINTS:,} points were sent."}
    components.schemas["Params"]["properties"]["init"]["anyOf"].append(elided)
    aligned = {**TEXT, "description": "The map that a refit started from."}
    components.schemas["Params"]["properties"]["align_to"] = aligned
    components.schema("Record", {"type": "object", "additionalProperties": True})
    components.schema("SparseMatrix", SPARSE_MATRIX)
    components.schema("Form", FORM)
    for name, arguments in (("FitRequest", FIT_ARGUMENTS), ("TransformRequest", TRANSFORM_ARGUMENTS)):
        components.schema(name, schema=Schema.from_dict(dict(arguments.declared_fields), name=name))
        described = components.schemas[name]
        parameters = {key: _default_in_words(schema) for key, schema in described["properties"].items()}
        described["properties"] = TABLE_PROPERTIES | parameters


def _add_parameters(components: Components) -> None:
    components.parameter("id", "path", {"name": "id", "description": "The job's id.", "schema": TEXT})
    for name, (description, schema) in HEADERS.items():
        components.parameter(name, "header", {"name": name, "description": description, "schema": schema})


def _add_problems(components: Components) -> None:
    for status, (name, description) in PROBLEMS.items():
        response: Json = {"description": description, "content": {PROBLEM_TYPE: {"schema": ProblemSchema}}}
        if status in (429, 503):
            response["headers"] = header("Retry-After", "Seconds to wait.", {"type": "integer"})
        components.response(name, response)


def header(name: str, description: str, schema: Json) -> Json:
    return {name: {"description": description, "required": True, "schema": schema}}


def query_parameter(field: fields.Field) -> Json:
    assert isinstance(field, ParameterField)
    schema = _default_in_words(field.declared.json_schema())
    description = schema.pop("description")
    if "anyOf" in schema:
        # A query has no way to spell a list of lists.
        schema["anyOf"] = [form for form in schema["anyOf"] if form.get("items", {}).get("type") != "array"]
    return {"name": field.declared.name, "in": "query", "description": description, "schema": schema}


def _default_in_words(schema: Json) -> Json:
    """Generated clients send a schema's defaults, which would contradict values that are given elsewhere."""
    described = {key: value for key, value in schema.items() if key != "default"}
    if "default" in schema:
        described["description"] += f" Default: `{str(schema['default']).lower()}`."
    return described
