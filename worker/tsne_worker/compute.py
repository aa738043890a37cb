"""The two kinds of job: load what each needs, call the core, and say what to store."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tsne_base.parameters import parse_parameters
from tsne_core.fit import fit
from tsne_core.layout.place import FittedMap
from tsne_core.planning.options import Options
from tsne_jobs.arrays.blobs import Arrays
from tsne_jobs.arrays.packing import MATRIX_ARRAYS, unpack_matrix, unpack_table
from tsne_jobs.arrays.searches import load_search
from tsne_jobs.leases import Leases
from tsne_jobs.record import Job, shown_params
from tsne_worker.maps import MapCache
from tsne_worker.reporter import Reporter


@dataclass(frozen=True)
class Work:
    """`outcome` holds the fields of the job's record that the run has settled."""

    result: Arrays
    outcome: dict[str, Any]
    new_search: Arrays | None = None


def run_fit(job: Job, leases: Leases, reporter: Reporter) -> Work:
    started = time.perf_counter()
    data = leases.blobs.read(job.blobs["data"], between_batches=reporter.report_loading)
    start = leases.blobs.read(job.blobs["start"]) if "start" in job.blobs else {}
    previous = start.pop("previous", None)
    search = load_search(leases.connection, job.blobs["data"]) if job.parent_id else None
    table, options = unpack_table(data), parse_parameters(Options, {**job.given_options, **start})
    loading = _seconds_since(started)

    report = partial(reporter.report, table=table)
    names = table.annotations.feature_names
    fitted = fit(table.features, options, report=report, previous=previous, search=search, names=names)
    arrays = {"embedding": fitted.embedding, "point_quality": fitted.point_quality, "pca": fitted.pca}
    return Work(
        result={name: array for name, array in arrays.items() if array is not None}
        | {"annotations": data["annotations"]},
        outcome={
            "params": shown_params(fitted.params),
            "quality": fitted.quality,
            "warnings": [*table.warnings, *fitted.warnings],
            "timings": {"loading": loading, **fitted.timings},
        },
        new_search=None if _is_same(fitted.search, search or {}) else fitted.search,
    )


def run_transform(job: Job, leases: Leases, reporter: Reporter, maps: MapCache) -> Work:
    def load_map() -> FittedMap:
        map_data = read(job.blobs["map_data"], MATRIX_ARRAYS)
        embedding = read(job.blobs["map_result"], ["embedding"])["embedding"]
        return FittedMap(unpack_matrix(map_data), parse_parameters(Options, job.params), embedding)

    started = time.perf_counter()
    read = partial(leases.blobs.read, between_batches=reporter.report_loading)
    data = read(job.blobs["data"], [*MATRIX_ARRAYS, "annotations"])
    fitted_map = maps.get(job.blobs["map_result"], load_map)
    loading, started = _seconds_since(started), time.perf_counter()

    placed = fitted_map.place(unpack_matrix(data), report=reporter.report)
    return Work(
        result={
            "embedding": placed.embedding,
            "novelty": placed.novelty,
            "is_outlier": placed.is_outlier,
            "annotations": data["annotations"],
        },
        outcome={"timings": {"loading": loading, "placing": _seconds_since(started)}},
    )


def _seconds_since(started: float) -> float:
    return round(time.perf_counter() - started, 4)


def _is_same(one: Arrays, other: Arrays) -> bool:
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)
