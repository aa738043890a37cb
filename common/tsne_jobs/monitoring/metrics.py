"""Figures about the jobs. They are kept in Redis, so every process reports the same ones."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, product

import msgspec
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from tsne_jobs.arrays.room import Need, Room
from tsne_jobs.arrays.store import ArrayStore
from tsne_jobs.connection import Connection, Memory
from tsne_jobs.record import Kind, Lane, Status, WorkerState

STAGE_BUCKETS = (
    "0.01",
    "0.03",
    "0.1",
    "0.3",
    "1.0",
    "3.0",
    "10.0",
    "30.0",
    "100.0",
    "300.0",
    "1000.0",
    "+Inf",
)


@dataclass(frozen=True)
class LiveWorker:
    host: str
    state: WorkerState


@dataclass(frozen=True)
class LaneStatistics:
    queued: int
    oldest_seconds: float
    workers: dict[str, LiveWorker]

    @property
    def warm_workers(self) -> int:
        return sum(worker.state == WorkerState.WARM for worker in self.workers.values())


@dataclass(frozen=True)
class Statistics:
    lanes: dict[Lane, LaneStatistics]
    running: int
    counters: dict[str, float]

    @property
    def is_ready(self) -> bool:
        """Whether a job of any size would find a worker with its kernels loaded."""
        # Lookups can do without workers of their own.
        return all(self.lanes[lane].warm_workers for lane in (Lane.SMALL, Lane.LARGE))


def read_statistics(connection: Connection) -> Statistics:
    return msgspec.convert(connection.run("statistics", lanes=list(Lane)), Statistics, strict=False)


def stage_counts(timings: Mapping[str, float]) -> dict[str, float]:
    """Return what a job's timings add to the counters behind the histogram of stage times."""
    counts: dict[str, float] = {}
    for stage, seconds in timings.items():
        bucket = next(bound for bound in STAGE_BUCKETS if seconds <= float(bound))
        counts |= {f"stage_bucket:{stage}:{bucket}": 1, f"stage_seconds:{stage}": seconds}
    return counts


class JobsCollector(Collector):
    """Register it with a prometheus-client registry."""

    def __init__(self, connection: Connection, blobs: ArrayStore) -> None:
        self._connection = connection
        self._blobs = blobs

    def describe(self) -> list[Metric]:
        """Spare the registry a trial `collect`, which would need Redis at start-up."""
        return []

    def collect(self) -> Iterator[Metric]:
        statistics = read_statistics(self._connection)
        yield from _gauges(statistics)
        yield from _storage_gauges(self._connection.memory(), self._blobs.room())
        yield from _counters(statistics.counters)
        yield _stage_histogram(statistics.counters)


def _gauges(statistics: Statistics) -> Iterator[Metric]:
    for name, attribute, meaning in (
        ("tsne_queue_depth", "queued", "Jobs waiting."),
        ("tsne_queue_age_seconds", "oldest_seconds", "Age of the oldest waiting job."),
        ("tsne_live_workers", "warm_workers", "Workers that are alive and warm."),
    ):
        gauge = GaugeMetricFamily(name, meaning, labels=["lane"])
        for lane, figures in statistics.lanes.items():
            gauge.add_metric([lane], getattr(figures, attribute))
        yield gauge
    yield GaugeMetricFamily("tsne_running_jobs", "Jobs running.", statistics.running)


def _storage_gauges(memory: Memory, room: Room) -> Iterator[Metric]:
    yield GaugeMetricFamily("tsne_redis_used_bytes", "Redis's used_memory.", memory.used_bytes)
    yield GaugeMetricFamily("tsne_redis_max_bytes", "Redis's maxmemory; 0 is none.", memory.max_bytes)
    held = GaugeMetricFamily("tsne_storage_held_bytes", "What jobs hold.", labels=["place"])
    free = GaugeMetricFamily(
        "tsne_storage_free_bytes", "The room that is left for new fits.", labels=["place"]
    )
    for where, space in room.spaces.items():
        held.add_metric([where], space.held - space.spare)
        free.add_metric([where], max(0, space.capacity(Need.FIT) - space.held + space.spare))
    yield from (held, free)


def _counters(counters: Mapping[str, float]) -> Iterator[Metric]:
    submitted = CounterMetricFamily("tsne_jobs_submitted", "Jobs accepted.", labels=["kind"])
    for kind in Kind:
        submitted.add_metric([kind], counters.get(f"submitted:{kind}", 0))
    ended = CounterMetricFamily("tsne_jobs_ended", "Jobs ended.", labels=["kind", "status"])
    for kind, status in product(Kind, Status):
        if status.is_final:
            ended.add_metric([kind, status], counters.get(f"outcome:{kind}:{status}", 0))
    yield from (submitted, ended)
    yield CounterMetricFamily(
        "tsne_job_retries", "Attempts lost with their worker.", counters.get("retries", 0)
    )
    yield CounterMetricFamily(
        "tsne_job_overruns", "Jobs that overran the small lane.", counters.get("overruns", 0)
    )


def _stage_histogram(counters: Mapping[str, float]) -> Metric:
    histogram = HistogramMetricFamily(
        "tsne_stage_seconds", "Stage times of succeeded jobs.", labels=["stage"]
    )
    for name, total in sorted(counters.items()):
        family, _, stage = name.partition(":")
        if family == "stage_seconds":
            counts = accumulate(counters.get(f"stage_bucket:{stage}:{bound}", 0) for bound in STAGE_BUCKETS)
            histogram.add_metric([stage], list(zip(STAGE_BUCKETS, counts, strict=True)), total)
    return histogram
