"""From a caller's request to a Submission. Whatever is wrong is refused here, before anything is stored."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tsne_api.intake import refits
from tsne_base.errors import InputError
from tsne_base.parameters import pick, values_for
from tsne_core.planning.options import Options
from tsne_core.planning.params import Params
from tsne_core.planning.plan import plan_fit, plan_placement
from tsne_formats.columns.alignment import match_columns
from tsne_formats.table import Table
from tsne_jobs.arrays.interface import Arrays
from tsne_jobs.arrays.packing import (
    pack_table,
    unpack_json,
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
    shared: dict[str, str] = {}
    if upload is not None:
        table, new_blobs = upload, pack_table(upload)
    elif job_options.data_from:
        table, new_blobs, shared = _stored_table(
            store, store.get(job_options.data_from, owner, field="data_from")
        )
    _check_rows(store, table)

    old_map = None
    inherited: dict[str, Any] = {}
    start = {"init": sent["init"]} if isinstance(sent.get("init"), np.ndarray) else {}
    warnings = table.warnings
    if job_options.align_to:
        old_map = store.get(job_options.align_to, owner, field="align_to")
        require_map(old_map, "align_to")
        inherited = refits.inherited_options(old_map, sent)
        start["previous"], about_overlap = refits.positions_on(store.blobs, old_map, table)
        warnings = [*warnings, *about_overlap]
    with refits.naming_the_source(inherited):
        plan = plan_fit(table.features, Options(**inherited, **sent), previous=start.get("previous"))
    params = shown_params(plan.params.to_document())

    return Submission(
        owner=owner,
        kind=Kind.FIT,
        input=table.description,
        sent=_shown(sent),
        given=_shown(inherited | sent),
        params=refits.repeatable_params(params, old_map) if old_map else params,
        plan=StoredPlan(plan.n_distinct_rows, plan.stage_seconds),
        warnings=[*warnings, *plan.warnings],
        estimate=plan.estimate,
        job_options=job_options,
        inherited_ttl=old_map.ttl if old_map else None,
        parent_id=job_options.align_to or job_options.data_from,
        new_blobs=new_blobs | ({"start": start} if start else {}),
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
        new_blobs=pack_table(table),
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


def _stored_table(store: Store, job: Job) -> tuple[Table, dict[str, Arrays], dict[str, str]]:
    """Return the job's table and, by role, the blobs that a new job on it writes, and those it shares."""
    data = _data_of(job)
    labels = store.blobs.read(job.labels_blob, ["annotations"])
    table = unpack_table(store.blobs.read(data, spool=True), labels)
    if "labels" not in job.blobs:  # format 1
        return table, {"labels": labels}, {"data": data}
    return table, {}, {"data": data, "labels": job.blobs["labels"]}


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
