"""Workers die, freeze and stop while the real core runs. Every job still ends, and ends once."""

import signal
import socket
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.jobs.helpers import (
    BRIEF,
    DIGITS,
    ENDLESS,
    Bench,
    coordinates,
    ended,
    has_exited,
    job_keys,
    npy,
    pool_process,
    read,
    submit,
    wait_until_optimizing,
)
from tests.stack import Stack, wait_for

LEASE_SECONDS = 1.5


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """All jobs take the small lane, so that one worker serves them."""
    settings = {"workers": 0, "lease_seconds": LEASE_SECONDS, "small_job_seconds": 10**6}
    with closing(Stack(tmp_path_factory.mktemp("faults"), **settings)) as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TMPDIR", str(stack.folder))
            stack.start()
        yield stack


@pytest.fixture
def worker(stack):
    """The stack's one worker: the last that a test left alive, or a new one."""
    alive = [program for program in stack.programs[1:] if program.popen.poll() is None]
    for spare in alive[:-1]:
        spare.stop()
    return alive[-1] if alive else stack.add_worker("small")


@pytest.fixture(scope="module")
def undisturbed(service):
    return coordinates(service, submit(service, **BRIEF))


def successes(stack):
    return stack.store.statistics().counters.get("outcome:fit:succeeded", 0)


def test_a_killed_pool_process_is_replaced_and_its_job_rerun(stack, worker, undisturbed):
    job = submit(stack, **BRIEF)
    wait_until_optimizing(stack, job)
    pool_process(worker.process).kill()
    assert np.array_equal(coordinates(stack, job), undisturbed)
    assert read(stack, job)["attempt"] == 2
    assert all(line.startswith("{") for line in worker.output().splitlines())


def test_a_replaced_pool_process_shares_no_socket_with_the_main_one(stack, worker):
    """If it did, the main process would spin from the next time that it lost its connection."""

    def sockets_of(process):
        links = (Path(f"/proc/{process.pid}/fd/{each.fd}") for each in process.net_connections("all"))
        return {link.resolve().name for link in links}

    assert ended(stack, submit(stack, DIGITS[:50]))["status"] == "succeeded"
    first = pool_process(worker.process)
    first.kill()
    wait_for(lambda: has_exited(first))
    assert ended(stack, submit(stack, DIGITS[:50]))["status"] == "succeeded"
    assert sockets_of(worker.process)
    assert not sockets_of(worker.process) & sockets_of(pool_process(worker.process))


def test_a_killed_workers_job_goes_to_another_and_gives_the_same_bytes(stack, worker, undisturbed):
    job = submit(stack, **BRIEF)
    wait_until_optimizing(stack, job)
    orphan = pool_process(worker.process)
    worker.popen.kill()
    wait_for(lambda: has_exited(orphan))
    stack.add_worker("small")
    assert np.array_equal(coordinates(stack, job), undisturbed)
    assert read(stack, job)["attempt"] == 2


def test_a_frozen_workers_late_write_is_refused(stack, worker, undisturbed):
    before, job = successes(stack), submit(stack, **BRIEF)
    wait_until_optimizing(stack, job)
    worker.send_to_all(signal.SIGSTOP)
    try:
        stack.add_worker("small")
        assert np.array_equal(coordinates(stack, job), undisturbed)
        record = read(stack, job)
    finally:
        worker.send_to_all(signal.SIGCONT)
    wait_for(
        lambda: any(line.get("job_id") == job and "dropped" in line["message"] for line in worker.log_lines())
    )
    assert read(stack, job)["finished_at"] == record["finished_at"]
    assert successes(stack) == before + 1


def test_sigterm_hands_the_job_over_without_spending_an_attempt(stack, worker):
    job = submit(stack, **ENDLESS)
    wait_until_optimizing(stack, job)
    family = worker.family()
    assert worker.stop() == 0
    record = read(stack, job)
    assert (record["status"], record["attempt"]) == ("queued", 1)
    wait_for(lambda: all(map(has_exited, family)))
    stack.http.delete(f"/v1/jobs/{job}")


def test_a_full_redis_lets_a_worker_start_and_finish_queued_jobs(stack):
    for program in stack.programs[1:]:
        program.stop()
    jobs = [submit(stack, DIGITS[:200]) for _ in range(3)]
    stack.redis.delete("tsne:wakeups:small")  # as if a worker had died holding them
    limit = stack.store.connection.memory().max_bytes
    stack.redis.config_set("maxmemory", 200_000)
    try:
        refusal = stack.http.post("/v1/jobs", content=npy(DIGITS[:200]))
        stack.add_worker("small")
        assert [ended(stack, job)["status"] for job in jobs] == ["succeeded"] * 3
        assert stack.http.delete(f"/v1/jobs/{jobs[0]}").status_code == 204
    finally:
        stack.redis.config_set("maxmemory", limit)
    assert (refusal.status_code, refusal.json()["code"]) == (503, "storage_full")


def test_a_job_outlasts_its_lease_and_stops_when_canceled(stack, worker):
    job = submit(stack, **ENDLESS)
    wait_until_optimizing(stack, job)
    process = pool_process(worker.process)
    record = read(stack, job, wait=2)
    assert (record["status"], record["attempt"]) == ("running", 1)
    assert stack.http.post(f"/v1/jobs/{job}/cancel").json()["status"] == "canceled"
    assert ended(stack, submit(stack, DIGITS[:50]))["status"] == "succeeded"
    assert not has_exited(process)


def test_a_job_that_always_takes_its_worker_down_fails_after_three_attempts(stack, worker):
    job = submit(stack, **ENDLESS)
    for attempt in (1, 2, 3):
        wait_until_optimizing(stack, job, attempt)
        pool_process(worker.process).kill()
    record = ended(stack, job)
    assert (record["status"], record["attempt"], record["error"]["code"]) == ("failed", 3, "worker_lost")


def test_a_hung_job_fails_at_its_deadline_and_frees_the_worker(stack, worker):
    assert ended(stack, submit(stack, DIGITS[:50]))["status"] == "succeeded"
    impatient = Bench(stack.redis_url, deadline_seconds=1, deadline_factor=0, small_job_seconds=10**6)
    job = impatient.submit(DIGITS, owner="default", **ENDLESS).id
    wait_for(lambda: read(stack, job)["status"] != "queued")
    hung = pool_process(worker.process)
    hung.suspend()
    assert ended(stack, job)["error"]["code"] == "deadline_exceeded"
    assert ended(stack, submit(stack, DIGITS[:50]))["status"] == "succeeded"
    assert has_exited(hung)


def test_a_fault_in_a_job_fails_it_once_and_is_logged_under_its_id(stack, worker):
    worker.send_to_all(signal.SIGSTOP)
    try:
        job = stack.store.get(submit(stack, DIGITS[:50]), "default")
        stack.redis.hset(f"tsne:blob:{job.blobs['data']}", "manifest", "confidential")
    finally:
        worker.send_to_all(signal.SIGCONT)
    record = ended(stack, job.id)
    assert (record["error"]["code"], record["attempt"]) == ("internal_error", 1)
    wait_for(lambda: any(line.get("job_id") == job.id and "traceback" in line for line in worker.log_lines()))
    assert "confidential" not in worker.output()


def test_a_map_that_leaves_the_finite_numbers_fails_as_diverged(stack, worker):
    # No request can bring this about, since the API refuses such a start.
    worker.send_to_all(signal.SIGSTOP)
    try:
        job = Bench(stack.redis_url).submit(owner="default", init=np.zeros((50, 2)))
        stack.redis.hset(f"tsne:blob:{job.blobs['start']}", "init:0", np.full((50, 2), np.nan).tobytes())
    finally:
        worker.send_to_all(signal.SIGCONT)
    record = ended(stack, job.id)
    assert (record["error"]["code"], record["attempt"]) == ("diverged", 1)


def test_a_job_that_cannot_get_its_memory_fails_once_and_spares_the_worker(stack, worker):
    assert ended(stack, submit(stack, DIGITS[:50]))["status"] == "succeeded"
    process = pool_process(worker.process)
    limits = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 200 * 2**20, limits[1]))
    try:
        # Its neighbours' numbers alone take 480 MB.
        record = ended(stack, submit(stack, np.arange(20_000.0)[:, None], perplexity=2000))
    finally:
        process.rlimit(psutil.RLIMIT_AS, limits)
    assert (record["error"]["code"], record["attempt"]) == ("out_of_memory", 1)
    assert ended(stack, submit(stack, DIGITS[:50]))["status"] == "succeeded"
    assert not has_exited(process)


def test_an_upload_that_fills_the_disk_is_refused_and_leaves_nothing(stack):
    def form():
        part = b'--cut\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
        yield part % (b"file", npy(np.ones((50_000, 10))))
        (spool,) = wait_for(lambda: list(stack.folder.glob("tsne-api-*/*")))
        (spool / "2").symlink_to("/dev/full")  # where the next part will be kept
        yield part % (b"metadata", b"a\n" * 50_000) + b"--cut--\r\n"

    answer = stack.http.post(
        "/v1/jobs", content=form(), headers={"Content-Type": "multipart/form-data; boundary=cut"}
    )
    assert (answer.status_code, answer.json()["code"]) == (503, "disk_full")
    assert list(stack.folder.glob("tsne-api-*/*")) == []


@contextmanager
def half_sent_upload(stack):
    """Yield the connection, and the folder in which the API is keeping the body."""
    body = npy(np.ones((50_000, 10)))
    with socket.create_connection(("127.0.0.1", stack.settings["port"])) as connection:
        head = f"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.sendall(head.encode() + body[:-1000])
        yield connection, wait_for(lambda: list(stack.folder.glob("tsne-api-*/*")))[0]


def test_a_cut_off_upload_leaves_nothing(stack):
    before = job_keys(stack.redis)
    with half_sent_upload(stack) as (connection, spool):
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(100).startswith(b"HTTP/1.1 400")
    assert set(job_keys(stack.redis)) <= set(before)
    assert not spool.exists()


def test_a_killed_api_loses_no_job_and_leaves_no_upload(stack, worker):
    with half_sent_upload(stack) as (_, spool):
        job = submit(stack, **BRIEF)
        stack.part("api").children()[0].kill()
    assert stack.store.wait(job, "default", 60).status == "succeeded"
    wait_for(lambda: not spool.exists())
