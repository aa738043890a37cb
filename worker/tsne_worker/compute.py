"""The two kinds of job: load what each needs, call the core, and say what to store."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tsne_base.parameters import parse_parameters
from tsne_core.fit import fit
from tsne_core.layout.place import FittedMap
from tsne_core.planning.options import Options
from tsne_core.planning.params import Params
from tsne_core.planning.plan import Plan, plan_fit
from tsne_formats.table import Table
from tsne_jobs.arrays.interface import Arrays
from tsne_jobs.arrays.packing import MATRIX_ARRAYS, unpack_matrix, unpack_table
from tsne_jobs.leases import Leases
from tsne_jobs.record import Job, shown_params
from tsne_worker.checkpoints import Checkpoints
from tsne_worker.maps import MapCache
from tsne_worker.reporter import Reporter


@dataclass(frozen=True)
class Work:
    """`outcome` holds the fields of the job's record that the run has settled."""

    result: Arrays
    outcome: dict[str, Any]
    new_search: Arrays | None = None


def run_fit(job: Job, leases: Leases, reporter: Reporter, checkpoints: Checkpoints) -> Work:
    started = time.perf_counter()
    read = partial(leases.blobs.read, pulse=reporter.pulse)
    table = unpack_table(read(job.blobs["data"]), read(job.labels_blob, ["annotations"]))
    start = read(job.blobs["start"]) if "start" in job.blobs else {}
    resume = checkpoints.load()
    search = leases.blobs.load_search(job.blobs["data"], reporter.pulse) if job.parent_id else None
    plan = _plan_of(job, table, start)
    loading = _seconds_since(started)

    fitted = fit(
        table.features,
        plan,
        report=partial(reporter.report, table=table),
        previous=start.get("previous"),
        search=search,
        checkpoint=checkpoints.save,
        resume=resume,
        names=table.annotations.feature_names,
    )
    arrays = {"embedding": fitted.embedding, "point_quality": fitted.point_quality, "pca": fitted.pca}
    outcome = {
        "quality": fitted.quality,
        "warnings": fitted.warnings,
        "timings": {"loading": loading, **fitted.timings},
    }
    if job.plan is None:
        outcome["params"] = job.params | shown_params(plan.params.to_document())
    # A search that was saved as a checkpoint is kept without being written again.
    is_kept = "searching" in checkpoints.kept_stages or _is_same(fitted.search, search or {})
    return Work(
        result={name: array for name, array in arrays.items() if array is not None}
        | _own_labels(job, leases),
        outcome=outcome,
        new_search=fitted.search if job.keep_data and not is_kept else None,
    )


def _own_labels(job: Job, leases: Leases) -> dict[str, np.ndarray]:
    """A job of format 1 has no blob of labels, and so needs them in its result."""
    return {} if "labels" in job.blobs else leases.blobs.read(job.blobs["data"], ["annotations"])


def _plan_of(job: Job, table: Table, start: Arrays) -> Plan:
    """Return the plan that was made when the job was accepted. Format 1 stored none."""
    points = {"init": start["init"]} if "init" in start else {}
    if job.plan is None:
        options = parse_parameters(Options, job.given | points)
        plan = plan_fit(table.features, options, start.get("previous"))
        return replace(plan, warnings=[*table.warnings, *plan.warnings])
    params = Params.from_document(job.params | points)
    return Plan(params, job.plan.n_distinct_rows, job.warnings, job.plan.stage_seconds, job.memory_bytes)


def run_transform(job: Job, leases: Leases, reporter: Reporter, maps: MapCache) -> Work:
    def load_map() -> FittedMap:
        map_data = read(job.blobs["map_data"], MATRIX_ARRAYS)
        embedding = read(job.blobs["map_result"], ["embedding"])["embedding"]
        params = Params.from_document(job.params)
        return FittedMap(unpack_matrix(map_data), params, embedding, report=lambda _: reporter.pulse())

    started = time.perf_counter()
    read = partial(leases.blobs.read, pulse=reporter.pulse)
    data = read(job.blobs["data"], MATRIX_ARRAYS)
    fitted_map = maps.get(job.blobs["map_result"], load_map)
    loading, started = _seconds_since(started), time.perf_counter()

    placed = fitted_map.place(unpack_matrix(data), report=reporter.report)
    return Work(
        result={
            "embedding": placed.embedding,
            "novelty": placed.novelty,
            "is_outlier": placed.is_outlier,
            **_own_labels(job, leases),
        },
        outcome={"timings": {"loading": loading, "placing": _seconds_since(started)}},
    )


def _seconds_since(started: float) -> float:
    return round(time.perf_counter() - started, 4)


def _is_same(one: Arrays, other: Arrays) -> bool:
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)
