"""The documents that the API answers with."""

from typing import Any

from marshmallow import INCLUDE, Schema, fields, validate

from tsne_api.arguments import Arguments
from tsne_core.planning.options import Options
from tsne_jobs.record import Job, Kind, Status

LINKS = ("result", "preview", "plot", "cancel", "transform")
PARAMS = Arguments.of("Params", Options)


def always(description: str | None = None) -> dict[str, Any]:
    """Describe a field that is present and not null."""
    return {"required": True, "metadata": {"description": description} if description else {}}


def or_null(description: str | None = None) -> dict[str, Any]:
    """Describe a field that is present, but may be null."""
    return {**always(description), "allow_none": True}


def sometimes(description: str | None = None) -> dict[str, Any]:
    """Describe a field that may be null or absent."""
    return {**or_null(description), "required": False}


class Verbatim(fields.Nested):
    """Documented by a schema, and sent as it is: it is ready for JSON already, and may be large."""

    def _serialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        return value


class MetadataMatchSchema(Schema):
    by = fields.String(validate=validate.OneOf(["column", "position"]), **always())
    data_column = fields.String(**or_null("Null by position, or if the ids are a transposed header."))
    metadata_column = fields.String(**or_null("Null by position."))


class InputSchema(Schema):
    """How the data was read. It also holds the reading parameters that applied, such as `delimiter`."""

    class Meta:
        unknown = INCLUDE

    n_rows = fields.Integer(**always())
    n_features = fields.Integer(**always())
    input_format = fields.String(**always())
    sparse = fields.Boolean(**always())
    has_metadata = fields.Boolean(**always())
    metadata_match = fields.Nested(
        MetadataMatchSchema,
        **sometimes("How the metadata's rows were matched to the data's."),
    )
    distances = fields.Boolean(**sometimes("Whether the data was read as distances between its rows."))
    given = fields.Dict(**always("The reading parameters that the caller gave, or that align_to passed on."))
    id_column = fields.String(**or_null())
    label_columns = fields.List(fields.String(), **always())
    color_column = fields.String(**sometimes("The label that colours the map by default."))
    scale_columns = fields.List(fields.String(), **sometimes("The labels whose numbers lie on a scale."))
    feature_columns = fields.List(fields.String(), **or_null("The first 1,000; null if they have no names."))
    excluded_columns = fields.List(fields.String(), **always())
    n_dropped_rows = fields.Integer(**always())
    dropped_rows = fields.List(fields.Integer(), **always("The first 1,000 that missing=drop left out."))


class ScoresSchema(Schema):
    neighbor_recall = fields.Float(**sometimes("The share of each row's 10 nearest neighbours that is kept."))
    trustworthiness = fields.Float(**sometimes("Near 1 if neighbours on the map are near in the data."))
    global_correlation = fields.Float(**sometimes("The rank correlation of distances, in the data and here."))


class AlignmentSchema(Schema):
    shared_rows = fields.Integer(**always())
    median_shift = fields.Float(**or_null("How far the shared rows moved, as a share of the map's width."))
    p90_shift = fields.Float(**or_null())


class QualitySchema(ScoresSchema):
    kl_divergence = fields.Float(**sometimes())
    search_recall = fields.Float(**sometimes("The share of the ten nearest that the search found."))
    search_weight = fields.Float(**sometimes("The share of the true affinities that lies on what it found."))
    pca = fields.Nested(ScoresSchema, **sometimes("The scores of PCA on the same data."))
    alignment = fields.Nested(AlignmentSchema, **sometimes("With align_to."))


class NoticeSchema(Schema):
    code = fields.String(**always())
    message = fields.String(**always())


class FailureSchema(Schema):
    code = fields.String(**always())
    detail = fields.String(**always())


class ProgressSchema(Schema):
    stage = fields.String(**always())
    fraction = fields.Float(**always("Of the whole job, from 0 to 1."))
    eta_seconds = fields.Float(**or_null())


class PlannedSchema(Schema):
    input = Verbatim(InputSchema, **always())
    given = Verbatim(
        PARAMS, **always("The fit's parameters as they were asked for. The rest were left to us.")
    )
    params = Verbatim(PARAMS, **always("Every value in effect, with each `auto` settled."))
    warnings = fields.List(fields.Nested(NoticeSchema), **always())


class EstimateSchema(Schema):
    seconds = fields.Float(**always())
    memory_bytes = fields.Integer(**always())


class DryRunSchema(PlannedSchema):
    estimate = fields.Nested(EstimateSchema, **always())


def points(**options: Any) -> fields.Field:
    return fields.List(fields.List(fields.Float(allow_none=True)), **options)


def labels() -> fields.Field:
    return fields.Dict(values=fields.List(fields.Raw()), **always("A list for each label column."))


class ResultSchema(Schema):
    """Every list has an item for each row of the input, in its order. A dropped row's numbers are null."""

    embedding = points(**always())
    ids = fields.List(fields.Raw(), **or_null())
    labels = labels()
    point_quality = fields.List(fields.Float(allow_none=True), **sometimes("With include=point_quality."))
    pca = points(**sometimes("With include=pca."))
    novelty = fields.List(fields.Float(allow_none=True), **sometimes("Of a transform, from 0 to 1."))
    is_outlier = fields.List(fields.Boolean(allow_none=True), **sometimes("Of a transform."))


class Links(fields.Dict):
    """Paths rather than URLs, which would be wrong behind a proxy."""

    def get_value(self, obj: Job, *args: Any, **kwargs: Any) -> dict[str, str]:
        return {"self": path_of(obj), **{name: f"{path_of(obj)}/{name}" for name in LINKS}}


class IdentitySchema(Schema):
    id = fields.String(**always())
    kind = fields.String(validate=validate.OneOf(list(map(str, Kind))), **always())
    status = fields.String(validate=validate.OneOf(list(map(str, Status))), **always())
    name = fields.String(**or_null())
    parent_id = fields.String(**or_null("The map of a transform, or the job in align_to or data_from."))


class JobSchema(PlannedSchema, IdentitySchema):
    attempt = fields.Integer(**always("Rises when a worker is lost and another takes over."))
    queue_position = fields.Integer(**or_null("From 1, while the job is queued."))
    progress = fields.Nested(ProgressSchema, **always())
    quality = Verbatim(QualitySchema, **or_null("Once a fit has succeeded."))
    timings = fields.Dict(values=fields.Float(), **always("Seconds in each stage."))
    error = fields.Nested(FailureSchema, **or_null("Why the job failed."))
    stored_bytes = fields.Integer(**always())
    created_at = fields.DateTime(**always())
    started_at = fields.DateTime(**or_null())
    finished_at = fields.DateTime(**or_null())
    expires_at = fields.DateTime(**or_null("Null until the job ends, and with ttl=forever."))
    links = Links(values=fields.String(), **always(f"The paths of self, {', '.join(LINKS)}."))
    result = Verbatim(ResultSchema, **sometimes("Only in a 201, and only if the job succeeded."))


class JobListSchema(Schema):
    jobs = fields.List(fields.Nested(JobSchema), **always())
    next_cursor = fields.String(**or_null("Null on the last page."))


class PreviewSchema(Schema):
    rows = fields.List(fields.Integer(), **always("Up to 5,000 rows of the input, from 0; none at first."))
    embedding = points(**always())
    labels = labels()


class HealthSchema(Schema):
    status = fields.String(**always())


def path_of(job: Job) -> str:
    return f"/v1/jobs/{job.id}"


JOB = JobSchema()
JOB_LIST = JobListSchema()
DRY_RUN = DryRunSchema()
