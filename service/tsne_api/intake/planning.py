"""From a caller's request to a Submission. Whatever is wrong is refused here, before anything is stored."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tsne_base.errors import InputError
from tsne_base.parameters import pick, values_for
from tsne_core.planning.matching import previous_positions
from tsne_core.planning.options import Options
from tsne_core.planning.params import Params
from tsne_core.planning.plan import plan_fit, plan_placement
from tsne_formats.columns.alignment import match_columns
from tsne_formats.table import Table
from tsne_jobs.arrays.packing import (
    MATRIX_ARRAYS,
    pack_table,
    unpack_annotations,
    unpack_json,
    unpack_matrix,
    unpack_table,
)
from tsne_jobs.errors import ConflictError
from tsne_jobs.options import FitJobOptions, JobOptions
from tsne_jobs.record import Job, Kind, StoredPlan, shown_params
from tsne_jobs.store import Store, require_success
from tsne_jobs.submission import Submission


def plan_fit_job(store: Store, owner: str, upload: Table | None, values: Mapping[str, Any]) -> Submission:
    """Plan a fit of the upload or, with `data_from`, of another job's data. `values` are the parameters."""
    job_options, sent = pick(FitJobOptions, values), values_for(Options, values)
    if (upload is None) == (job_options.data_from is None):
        raise InputError("Send data, or name a job with data_from: one of the two.", field="data_from")
    shared = {}
    if job_options.data_from:
        shared["data"] = _data_of(store.get(job_options.data_from, owner, field="data_from"))
    table = upload or unpack_table(store.blobs.read(shared["data"], spool=True))
    _check_rows(store, table)

    options = Options(**sent)
    start = {"init": options.init} if isinstance(options.init, np.ndarray) else {}
    if job_options.align_to:
        old_map = store.get(job_options.align_to, owner, field="align_to")
        start["previous"] = _positions_on(store, old_map, table)
    plan = plan_fit(table.features, options, previous=start.get("previous"))

    new_blobs = {"data": upload and pack_table(upload), "start": start}
    return Submission(
        owner=owner,
        kind=Kind.FIT,
        input=table.description,
        sent=_shown(sent),
        given=_shown(sent),
        params=shown_params(plan.params.to_document()),
        plan=StoredPlan(plan.n_distinct_rows, plan.stage_seconds),
        warnings=[*table.warnings, *plan.warnings],
        estimate=plan.estimate,
        job_options=job_options,
        parent_id=job_options.align_to or job_options.data_from,
        new_blobs={role: arrays for role, arrays in new_blobs.items() if arrays},
        shared_blobs=shared,
        uses=[job_id for job_id in (job_options.data_from, job_options.align_to) if job_id],
    )


def plan_transform_job(
    store: Store, owner: str, parent: Job, upload: Table, values: Mapping[str, Any]
) -> Submission:
    """Plan the placing of the upload's rows on the parent's map."""
    require_map(parent)
    _check_rows(store, upload)
    names = store.blobs.read(_data_of(parent), ["feature_names"])["feature_names"]
    table = match_columns(upload, unpack_json(names))
    # Where the map started is of no use in placing, and `init` may have a point for every row of it.
    params = {name: value for name, value in parent.params.items() if name not in ("init", "align_to")}
    map_shape = parent.input["n_rows"], parent.input["n_features"]
    return Submission(
        owner=owner,
        kind=Kind.TRANSFORM,
        input=table.description,
        params=params,
        warnings=table.warnings,
        estimate=plan_placement(table.features, *map_shape, Params.from_document(params)),
        job_options=pick(JobOptions, values),
        parent_id=parent.id,
        new_blobs={"data": pack_table(table)},
        shared_blobs={"map_data": parent.blobs["data"], "map_result": parent.blobs["result"]},
        uses=[parent.id],
    )


def require_map(job: Job, field: str | None = None) -> None:
    if job.kind != Kind.FIT:
        detail = f"Job {job.id} is a transform. Use the fit that made its map, {job.parent_id}."
        raise ConflictError(detail, code="not_a_map", field=field)
    require_success(job, field)


def _shown(options: Mapping[str, Any]) -> dict[str, Any]:
    return shown_params({name: np.asarray(value).tolist() for name, value in options.items()})


def _data_of(job: Job) -> str:
    if "data" not in job.blobs:
        detail = f"Job {job.id} was run with keep_data=false, so its data is gone. Upload it again."
        raise ConflictError(detail, code="data_not_kept")
    return job.blobs["data"]


def _check_rows(store: Store, table: Table) -> None:
    n_rows, limit = table.features.shape[0], store.settings.max_rows
    if n_rows > limit:
        detail = f"The data has {n_rows:,} rows, and the limit is {limit:,} (TSNE_MAX_ROWS)."
        raise InputError(detail, code="too_many_rows", field="data")


def _positions_on(store: Store, old_map: Job, table: Table) -> np.ndarray:
    """Return where each row lay on the old map. Its data is needed only where ids cannot match them."""
    require_map(old_map, "align_to")
    old_result = store.blobs.read(old_map.blobs["result"], ["embedding", "annotations"])
    old_annotations = unpack_annotations(old_result)
    ids, old_ids = table.annotations.kept_ids(), old_annotations.kept_ids()
    old_data = None
    if (ids is None or old_ids is None) and "data" in old_map.blobs:
        old_data = unpack_matrix(store.blobs.read(old_map.blobs["data"], MATRIX_ARRAYS, spool=True))
        table = match_columns(table, old_annotations.feature_names)
    return previous_positions(table.features, ids, old_data, old_ids, old_result["embedding"])
