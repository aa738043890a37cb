"""Who waits for whom: owners' turns, lanes, deadlines, and jobs that are taken over."""

import socket
import time
import traceback
from contextlib import ExitStack

import numpy as np
import pytest

from tests.api.calls import ALICE, BOB, bearer
from tests.core.helpers import plan
from tests.jobs.helpers import (
    DIGITS,
    ENDLESS,
    Bench,
    coordinates,
    ended,
    has_exited,
    npy,
    pool_process,
    read,
    submit,
    wait_until_optimizing,
)
from tests.stack import Stack, wait_for
from tsne_base import machine
from tsne_core.fit import fit
from tsne_jobs.errors import LeaseLostError
from tsne_jobs.record import Lane, WorkerState
from tsne_worker.checkpoints import LEAST_SECONDS
from tsne_worker.compute import run_transform
from tsne_worker.maps import MapCache
from tsne_worker.reporter import REPORT_SECONDS, Reporter


def claims(bench, worker, count):
    for _ in range(count):
        lease = bench.claim(worker)
        bench.commit(worker, lease)
        yield lease.job_id


def test_owners_take_turns_in_the_order_that_their_positions_foretell(bench):
    worker = bench.worker()
    ada = [bench.submit() for _ in range(5)]
    assert list(claims(bench, worker, 1)) == [ada[0].id]
    eve, bob = [bench.submit(owner="eve") for _ in range(2)], bench.submit(owner="bob")
    expected = [eve[0], bob, ada[1], eve[1], *ada[2:]]
    assert [bench.get(job).queue_position for job in expected] == list(range(1, 8))
    assert list(claims(bench, worker, 7)) == [job.id for job in expected]


def test_an_owner_who_sends_one_job_at_a_time_gets_no_more_turns(bench):
    worker, ada = bench.worker(), [bench.submit().id for _ in range(3)]
    started = []
    for _ in range(6):
        if not bench.store.list_jobs("eve", "queued").jobs:
            bench.submit(owner="eve")
        started += claims(bench, worker, 1)
    assert started[::2] == ada


def test_jobs_that_a_worker_cannot_hold_hide_no_others(bench):
    first = bench.submit(DIGITS[:500])
    for _ in range(120):
        bench.submit(data_from=first.id)
    last = bench.submit()
    assert bench.claim(bench.worker(worker_memory=last.memory_bytes)).job_id == last.id


def test_a_job_that_the_small_lane_cannot_hold_goes_to_the_large(bench):
    early, small = bench.submit(), bench.worker(worker_memory=1000)
    for worker in (small, bench.worker(Lane.LARGE)):
        worker.heartbeat(WorkerState.WARM)
    small.sweep(reap=False)
    assert (bench.get(early).lane, bench.submit().lane) == (Lane.LARGE, Lane.LARGE)


def test_lane_and_deadline_follow_the_workers_cores(bench, monkeypatch):
    def run_on(cores):
        bench.redis.flushall()
        monkeypatch.setenv("NUMBA_NUM_THREADS", str(cores))
        workers = {lane: bench.worker(lane) for lane in Lane}
        for worker in workers.values():
            worker.heartbeat(WorkerState.WARM)
        job = bench.with_settings(deadline_seconds=1, deadline_factor=1).submit(DIGITS, max_iter=30_000)
        bench.claim(workers[job.lane])
        return job.lane, float(bench.redis.hget(f"tsne:job:{job.id}", "time_limit")) - 1

    (slow_lane, slow_limit), (fast_lane, fast_limit) = run_on(1), run_on(256)
    assert (slow_lane, fast_lane) == (Lane.LARGE, Lane.SMALL)
    assert slow_limit / fast_limit == pytest.approx(machine.speedup(256))


def test_small_workers_place_rows_first_while_lookups_have_no_worker_of_their_own(bench):
    parent, small = bench.finished(), bench.worker()
    job, first, second = bench.submit(), bench.transform(parent), bench.transform(parent)
    assert list(claims(bench, small, 1)) == [first.id]
    bench.worker(Lane.LOOKUP).heartbeat(WorkerState.WARM)
    assert list(claims(bench, small, 1)) == [job.id]
    assert bench.claim(bench.worker(Lane.LOOKUP)).job_id == second.id


def test_a_cancel_is_heard_while_a_map_is_being_indexed(bench):
    parent, worker, maps = bench.finished(), bench.worker(), MapCache(10**9)
    job = bench.transform(parent)
    lease = bench.claim(worker)

    class CanceledOnceLoaded(Reporter):
        def pulse(self):
            if "FittedMap.__init__" in (frame.f_code.co_qualname for frame, _ in traceback.walk_stack(None)):
                bench.store.cancel(job.id, "ada")
                time.sleep(REPORT_SECONDS)
            super().pulse()

    with pytest.raises(LeaseLostError):
        run_transform(job, worker, CanceledOnceLoaded(worker, lease), maps)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """Celery's own variables are set, as for another application on the same host."""
    folder = tmp_path_factory.mktemp("queue")
    with ExitStack() as running, pytest.MonkeyPatch.context() as patch:
        for name in ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_RESULT_BACKEND"):
            patch.setenv(name, f"redis+socket://{folder}/another.sock")
        patch.setenv("NUMBA_NUM_THREADS", "1")  # so that no stage is too quick to be caught
        keys = f"default:{ALICE},bob:{BOB}"
        stack = running.enter_context(
            Stack(folder, lease_seconds=2, max_waiters=4, api_keys=keys, map_cache_bytes=1000)
        )
        patch.undo()
        stack.http.headers.update(bearer(ALICE))
        yield stack


@pytest.fixture(autouse=True)
def _no_job_is_left(request):
    yield
    if "stack" in request.fixturenames:
        stack = request.getfixturevalue("stack")
        for job in stack.store.list_jobs("default", limit=200).jobs:
            stack.store.delete(job.id, "default")


def misjudged(stack, **settings):
    """Return a way in whose every job takes the small lane, and stays there."""
    return Bench(stack.redis_url, **{"small_job_seconds": 10**6, **settings})


def test_a_few_rows_are_placed_while_fits_fill_both_lanes(stack):
    parent = submit(stack, DIGITS[:200], wait=60)
    fits = [submit(stack, **ENDLESS), misjudged(stack).submit(DIGITS, owner="default", **ENDLESS).id]
    for job in fits:
        wait_until_optimizing(stack, job)
    assert (
        ended(stack, submit(stack, DIGITS[-1:], to=f"/v1/jobs/{parent}/transform"))["status"] == "succeeded"
    )
    assert [read(stack, job)["status"] for job in fits] == ["running"] * 2


def test_another_owners_job_passes_a_long_queue(stack):
    blocker = misjudged(stack).submit(DIGITS, owner="default", **ENDLESS).id
    wait_until_optimizing(stack, blocker)
    queued = [submit(stack, DIGITS[:50]) for _ in range(20)]
    bobs = stack.http.post("/v1/jobs", content=npy(DIGITS[:50]), headers=bearer(BOB)).json()
    assert bobs["queue_position"] == 1
    stack.http.delete(f"/v1/jobs/{blocker}")
    ended(stack, queued[0])
    assert stack.store.get(bobs["id"], "bob").finished_at <= stack.store.get(queued[0], "default").started_at


def test_a_map_above_the_cache_is_loaded_once(stack):
    rows = np.random.default_rng(0).normal(size=(20_000, 20))
    to = f"/v1/jobs/{submit(stack, rows, algorithm='pca', wait=60)}/transform"
    first = ended(stack, submit(stack, rows[:1] + 1, to=to))
    # To load it again, the worker would need these coordinates.
    stack.redis.hset(
        f"tsne:blob:{stack.store.get(first['parent_id'], 'default').blobs['result']}", "manifest", ""
    )
    assert ended(stack, submit(stack, rows[:1] + 2, to=to))["status"] == first["status"] == "succeeded"


def test_a_job_that_overruns_the_small_lane_moves_to_the_large(stack):
    worker = pool_process(stack.part("small"))
    worker.suspend()
    try:
        job = misjudged(stack).submit(DIGITS, owner="default", **ENDLESS).id
        stack.redis.hset(f"tsne:job:{job}", "overrun_seconds", 0.5)
    finally:
        worker.resume()
    assert ended(stack, submit(stack, DIGITS[:50]))["status"] == "succeeded"
    wait_until_optimizing(stack, job, attempt=1)
    assert stack.store.get(job, "default").lane == Lane.LARGE
    assert "tsne_job_overruns_total 1.0" in stack.http.get("/metrics").text


def test_a_job_that_makes_progress_is_not_taken_for_hung(stack):
    job = (
        misjudged(stack, deadline_seconds=1, deadline_factor=0).submit(DIGITS, owner="default", **ENDLESS).id
    )
    wait_until_optimizing(stack, job)
    assert read(stack, job, wait=2.5)["status"] == "running"


def test_an_idle_process_that_freezes_is_replaced(stack):
    frozen = pool_process(stack.part("small"))
    assert ended(stack, submit(stack, DIGITS[:50]))["status"] == "succeeded"
    frozen.suspend()
    job = submit(stack, DIGITS[:50])
    assert (ended(stack, job)["status"], read(stack, job)["attempt"]) == ("succeeded", 1)
    assert has_exited(frozen)


def test_callers_who_have_left_hold_no_place_among_the_waiters(stack):
    done, running = submit(stack, DIGITS[:50], wait=60), submit(stack, **ENDLESS)
    head = f"GET /v1/jobs/{running}?wait=60 HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {ALICE}\r\n\r\n"

    def poll():
        return stack.http.get(f"/v1/jobs/{running}?wait=0.01").status_code

    with ExitStack() as callers:
        for _ in range(4):
            callers.enter_context(socket.create_connection(("127.0.0.1", stack.settings["port"]))).sendall(
                head.encode()
            )
        time.sleep(0.3)
        wait_for(lambda: poll() == 429)
        assert coordinates(stack, done).shape == (50, 2)
    wait_for(lambda: poll() == 200, seconds=10)


def test_a_job_that_is_taken_over_resumes_after_its_search(stack):
    rows = np.random.default_rng(0).normal(size=(10_000, 300)).astype(np.float32)
    options = {"max_iter": 1500, "perplexity": 5}
    job = misjudged(stack).submit(rows, owner="default", **options).id
    wait_for(lambda: read(stack, job)["progress"]["stage"] == "searching")
    worker = pool_process(stack.part("small"))
    worker.suspend()  # for long enough that the search is worth saving
    time.sleep(LEAST_SECONDS + 0.5)
    worker.resume()
    search = wait_for(lambda: stack.store.get(job, "default").blobs.get("checkpoint_searching"))

    # Distances that a second search would not find.
    file, saved = stack.folder / "data" / "arrays" / search, stack.store.blobs.read(search)
    marked = {name: array.copy() for name, array in saved.items()} | {"distances": saved["distances"] ** 2}
    file.write_bytes(file.read_bytes().replace(saved["distances"].tobytes(), marked["distances"].tobytes()))
    stack.part("small").terminate()
    expected = fit(rows, plan(rows, **options), resume={"searching": marked})
    assert np.array_equal(coordinates(stack, job), expected.embedding)
    stored = stack.store.get(job, "default").blobs
    assert stack.redis.hget(f"tsne:blob:{stored['data']}", "search").decode() == search
    assert stored.keys() == {"data", "labels", "result"}


def test_a_job_that_no_worker_can_hold_has_no_eta_and_fails_in_the_end(start_stack):
    stack = start_stack(workers=0, lease_seconds=2, stranded_seconds=2)
    job = submit(stack, DIGITS[:50])
    stack.add_worker("small", worker_memory="1MiB", wait=False)
    wait_for(lambda: stack.store.statistics().lanes[Lane.SMALL].workers)
    assert read(stack, job)["progress"]["eta_seconds"] is None
    error = ended(stack, job)["error"]
    assert error["code"] == "too_large_for_workers"
    assert "TSNE_WORKER_MEMORY" in error["detail"]
