"""What callers ask of the store, on a real Redis."""

from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np
import pytest
from prometheus_client import CollectorRegistry

from tests.jobs.helpers import DIGITS, job_keys
from tsne_base.errors import InputError
from tsne_jobs.errors import ConflictError, NotFoundError, TooManyError, UnavailableError
from tsne_jobs.monitoring.metrics import JobsCollector
from tsne_jobs.record import FORMAT_VERSION, Lane, Status, WorkerState
from tsne_jobs.settings import MIB
from tsne_jobs.waiting import Waiters

FOUR_MIB = np.random.default_rng(0).normal(size=(64, 8192))


def test_another_owner_finds_nothing(bench):
    job = bench.finished()
    for attempt in (
        lambda: bench.store.get(job.id, "eve"),
        lambda: bench.store.wait(job.id, "eve", 1),
        lambda: bench.store.cancel(job.id, "eve"),
        lambda: bench.store.delete(job.id, "eve"),
        lambda: bench.submit(owner="eve", data_from=job.id),
        lambda: bench.submit(owner="eve", align_to=job.id),
    ):
        with pytest.raises(NotFoundError):
            attempt()
    assert bench.store.list_jobs("eve").jobs == []
    assert bench.get(job) == job


def test_the_list_is_paged_newest_first_and_filtered(bench):
    ids = [bench.submit().id for _ in range(5)][::-1]
    bench.store.cancel(ids[1], "ada")
    pages = [bench.store.list_jobs("ada", limit=2)]
    bench.store.delete(ids[1], "ada")
    while pages[-1].next_cursor:
        pages.append(bench.store.list_jobs("ada", limit=2, cursor=pages[-1].next_cursor))
    assert [[job.id for job in page.jobs] for page in pages] == [ids[:2], ids[2:4], ids[4:]]

    bench.store.cancel(ids[3], "ada")
    assert [job.id for job in bench.store.list_jobs("ada", Status.CANCELED).jobs] == [ids[3]]
    assert [job.id for job in bench.store.list_jobs("ada", Status.QUEUED).jobs] == ids[::2]


def test_racing_repeats_of_a_request_make_one_job(bench):
    with ThreadPoolExecutor(8) as pool:
        ids = {job.id for job in pool.map(lambda _: bench.submit(FOUR_MIB, key="once"), range(8))}
    assert len(ids) == 1
    assert len(bench.redis.keys("tsne:blob:*")) == len(["data", "labels"])
    assert bench.submit(FOUR_MIB, owner="eve", key="once").id not in ids


@pytest.mark.parametrize("change", [{"data": DIGITS[1:51]}, {"random_state": 1}, {"name": "b"}])
def test_a_key_cannot_be_reused_for_another_request(bench, change):
    bench.submit(key="once")
    with pytest.raises(InputError, match="different request"):
        bench.submit(key="once", **change)


def test_the_queue_limit_is_each_owners_own(bench):
    limited = bench.with_settings(max_queued_jobs=1)
    first = limited.submit(key="first")
    with pytest.raises(TooManyError, match="TSNE_MAX_QUEUED_JOBS"):
        limited.submit()
    assert limited.submit(key="first").id == first.id
    assert limited.submit(owner="eve").status == "queued"


def test_too_many_rows_are_refused(bench):
    with pytest.raises(InputError, match="TSNE_MAX_ROWS"):
        bench.with_settings(max_rows=49).submit()


def test_a_job_is_refused_unless_some_worker_could_hold_it(bench):
    small = bench.worker(worker_memory=1000)
    small.heartbeat(WorkerState.WARM)
    small.retire()
    with pytest.raises(InputError, match="TSNE_WORKER_MEMORY"):
        bench.submit()
    assert job_keys(bench.redis) == []

    bench.worker().heartbeat(WorkerState.WARM)
    small.heartbeat(WorkerState.WARM)
    assert bench.submit().status == "queued"


def test_a_full_redis_says_what_to_delete_and_that_helps(bench):
    bench.finished()
    large = bench.finished(FOUR_MIB)
    bench.store.connection.redis.connection_pool.disconnect()
    bench.redis.config_set("maxmemory", bench.store.connection.memory().used_bytes + 4 * MIB)
    before = job_keys(bench.redis)
    with pytest.raises(UnavailableError, match=f"your largest are {large.id} \\(4.0 MiB\\)"):
        bench.submit(FOUR_MIB)
    assert job_keys(bench.redis) == before
    bench.store.delete(large.id, "ada")
    assert bench.submit(FOUR_MIB[:32]).status == "queued"


def test_a_job_larger_than_redis_is_not_told_to_retry(bench):
    bench.redis.config_set("maxmemory", 4 * MIB)
    with pytest.raises(InputError, match="maxmemory") as refusal:
        bench.submit(FOUR_MIB)
    assert refusal.value.code == "too_large"


def test_a_job_in_a_later_format_is_neither_misread_nor_run(bench):
    job = bench.submit()
    assert bench.redis.hincrby(f"tsne:job:{job.id}", "format", 1) == FORMAT_VERSION + 1
    with pytest.raises(ConflictError, match=f"format {FORMAT_VERSION + 1}"):
        bench.get(job)
    assert bench.claim(bench.worker()) is None
    bench.store.delete(job.id, "ada")
    assert job_keys(bench.redis) == []


def test_the_list_is_paged_past_jobs_of_a_later_format(bench):
    ids = [bench.submit().id for _ in range(6)][::-1]
    for job_id in ids[1:4]:
        bench.redis.hincrby(f"tsne:job:{job_id}", "format", 1)
    first = bench.store.list_jobs("ada", limit=2)
    second = bench.store.list_jobs("ada", limit=2, cursor=first.next_cursor)
    assert [job.id for job in first.jobs + second.jobs] == [ids[0], *ids[4:]]


def test_waiters_are_capped_and_woken(bench):
    job, store = bench.submit(), bench.with_settings(max_waiters=1).store
    assert store.wait(job.id, "ada", 0.01).status == "queued"
    with ThreadPoolExecutor(2) as pool:
        waits = [pool.submit(store.wait, job.id, "ada", 60) for _ in range(2)]
        refused = next(as_completed(waits))
        assert isinstance(refused.exception(), TooManyError)
        bench.store.cancel(job.id, "ada")
        waits.remove(refused)
        assert waits[0].result(timeout=30).status == "canceled"


def test_the_end_of_a_job_is_heard_without_rereading(bench):
    job = bench.submit()
    with Waiters(bench.store.connection, 1).watching(job.id) as ended:
        assert ended.wait(30), "the subscription is confirmed"
        ended.clear()
        bench.store.cancel(job.id, "ada")
        assert ended.wait(30)


def test_metrics_are_read_from_redis(bench):
    bench.finished()
    bench.store.cancel(bench.submit().id, "ada")
    bench.submit()
    bench.worker(Lane.SMALL).heartbeat(WorkerState.WARM)
    bench.worker(Lane.LARGE).heartbeat(WorkerState.COMPILING)
    registry = CollectorRegistry()
    registry.register(JobsCollector(bench.store.connection, bench.store.blobs))
    value = registry.get_sample_value

    assert value("tsne_queue_depth", {"lane": "small"}) == 1
    assert 0 <= value("tsne_queue_age_seconds", {"lane": "small"}) < 60
    assert [value("tsne_live_workers", {"lane": lane}) for lane in Lane] == [0, 1, 0]
    assert value("tsne_jobs_submitted_total", {"kind": "fit"}) == 3
    assert value("tsne_jobs_ended_total", {"kind": "fit", "status": "canceled"}) == 1
    buckets = [
        value("tsne_stage_seconds_bucket", {"stage": "optimizing", "le": le}) for le in ("0.1", "0.3", "+Inf")
    ]
    assert buckets == [0, 1, 1]
    assert not bench.store.statistics().is_ready
