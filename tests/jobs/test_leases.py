"""The changes of state, one step at a time, on a real Redis."""

import time

import pytest

from tests.jobs.helpers import DIGITS, job_keys
from tsne_jobs.errors import LeaseLostError
from tsne_jobs.record import Failure, Lane, Preview, WorkerState


def test_jobs_are_claimed_oldest_first_and_only_once(bench):
    first, second = bench.submit(), bench.submit()
    assert bench.claim(bench.worker()).job_id == first.id
    assert bench.claim(bench.worker()).job_id == second.id
    assert bench.claim(bench.worker()) is None


def test_a_claim_whose_reply_was_lost_can_be_repeated(bench):
    job, _, worker = bench.submit(), bench.submit(), bench.worker()
    assert worker.claim("token").id == worker.claim("token").id == job.id
    assert bench.get(job).attempt == 1


def test_each_lane_has_its_own_queue(bench):
    large, small = bench.submit(DIGITS, max_iter=100_000), bench.submit()
    assert (large.queue_position, small.queue_position) == (1, 1)
    assert bench.claim(bench.worker(Lane.SMALL)).job_id == small.id
    assert bench.claim(bench.worker(Lane.LARGE)).job_id == large.id


def test_a_worker_leaves_a_job_that_its_memory_cannot_hold(bench):
    job = bench.submit()
    assert bench.claim(bench.worker(worker_memory=1)) is None
    assert bench.claim(bench.worker()).job_id == job.id


def test_an_expired_lease_is_fenced_off(bench):
    job, frozen, other = bench.submit(), bench.worker(lease_seconds=0.01), bench.worker()
    stale = bench.claim(frozen)
    time.sleep(0.02)
    other.sweep(reap=False)
    assert bench.get(job).status == "running"
    other.sweep(reap=True)
    fresh = bench.claim(other)

    for late_write in (
        lambda: frozen.report(stale, "optimizing", 0.5),
        lambda: frozen.fail(stale, Failure("late", "Too late.")),
        lambda: bench.commit(frozen, stale, value=1),
    ):
        with pytest.raises(LeaseLostError):
            late_write()
    bench.commit(other, fresh, value=2)
    assert bench.get(job).attempt == 2
    assert (bench.store.result(bench.get(job)).embedding == 2).all()
    bench.store.delete(job.id, "ada")
    assert job_keys(bench.redis) == []


def test_a_heartbeat_renews_the_lease(bench):
    job, worker = bench.submit(), bench.worker(lease_seconds=0.01)
    lease = bench.claim(worker)
    before = bench.redis.zscore("tsne:leases", job.id)
    time.sleep(0.02)
    assert worker.heartbeat(WorkerState.WARM) == lease
    assert bench.redis.zscore("tsne:leases", job.id) >= before + 19


def test_an_outage_does_not_count_towards_the_deadline(bench):
    job, worker = bench.with_settings(deadline_seconds=60, deadline_factor=0).submit(), bench.worker()
    lease = bench.claim(worker)

    def move_an_hour_back(*, lease_too):
        bench.redis.hincrby(f"tsne:job:{job.id}", "deadline", -3_600_000)
        bench.redis.zincrby("tsne:leases", -3_600_000 * lease_too, job.id)

    move_an_hour_back(lease_too=True)
    assert worker.heartbeat(WorkerState.WARM) == lease
    move_an_hour_back(lease_too=False)
    assert worker.heartbeat(WorkerState.WARM) is None
    assert bench.get(job).error.code == "deadline_exceeded"


def test_a_repeated_commit_changes_nothing(bench):
    job, worker = bench.submit(ttl="forever"), bench.worker()
    lease = bench.claim(worker)
    bench.commit(worker, lease, value=1)
    with pytest.raises(LeaseLostError):
        bench.commit(worker, lease, value=2)
    assert (bench.store.result(bench.get(job)).embedding == 1).all()
    assert {bench.redis.ttl(name) for name in job_keys(bench.redis)} == {-1}
    assert bench.store.statistics().counters["outcome:fit:succeeded"] == 1


def test_a_result_cannot_overwrite_a_cancellation_nor_the_reverse(bench):
    done = bench.finished()
    assert bench.store.cancel(done.id, "ada") == done

    job, worker = bench.submit(), bench.worker()
    lease = bench.claim(worker)
    assert bench.store.cancel(job.id, "ada").status == "canceled"
    with pytest.raises(LeaseLostError):
        bench.commit(worker, lease)
    assert bench.get(job).status == "canceled"


def test_a_cancellation_holds_when_no_worker_is_up(bench):
    job = bench.submit()
    assert bench.store.cancel(job.id, "ada").status == "canceled"
    assert bench.claim(bench.worker()) is None


def test_a_handed_over_job_keeps_its_place_and_its_attempt(bench):
    job, _, worker = bench.submit(), bench.submit(), bench.worker()
    bench.claim(worker)
    worker.retire()
    job = bench.get(job)
    assert (job.status, job.attempt, job.queue_position, job.started_at) == ("queued", 1, 1, None)


def test_the_sweep_replaces_lost_wakeups(bench):
    bench.submit(), bench.submit()
    bench.redis.delete("tsne:wakeups:small")
    for _ in range(2):
        bench.worker().sweep(reap=False)
        assert bench.redis.llen("tsne:wakeups:small") == 2


def test_progress_and_the_preview_show_while_the_job_runs(bench):
    job, worker = bench.submit(), bench.worker()
    lease = bench.claim(worker)
    assert bench.store.preview(job) is None
    preview = Preview([3], [[0.5, 1.5]], {"kind": ["cat"]})
    worker.report(lease, "optimizing", 0.5, preview)
    progress = bench.get(job).progress
    assert (progress.stage, progress.fraction) == ("optimizing", 0.5)
    assert progress.eta_seconds > 0
    assert bench.store.preview(job) == preview
    bench.commit(worker, lease)
    assert bench.store.preview(job) is None


def test_the_eta_counts_the_jobs_ahead_and_needs_a_worker(bench):
    jobs = [bench.submit() for _ in range(3)]
    assert [job.queue_position for job in jobs] == [1, 2, 3]
    assert jobs[0].progress.eta_seconds is None
    bench.worker().heartbeat(WorkerState.WARM)
    etas = [bench.get(job).progress.eta_seconds for job in jobs]
    assert etas[0] > 0
    assert etas == pytest.approx([etas[0], 2 * etas[0], 3 * etas[0]])
