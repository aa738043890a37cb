"""Large arrays in a folder and in S3: where they lie, who may use them, and what happens when they fail."""

import secrets
import shutil
import signal
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from tests.api.calls import problem
from tests.core.helpers import embed
from tests.jobs.helpers import (
    DIGITS,
    ENDLESS,
    coordinates,
    ended,
    files_of,
    npy,
    pool_process,
    read,
    refusal,
    submit,
    wait_until_optimizing,
)
from tests.stack import Stack, free_port, wait_for
from tsne_jobs.arrays.interface import new_blob_id
from tsne_jobs.arrays.opening import files_at
from tsne_jobs.errors import MisconfiguredError
from tsne_jobs.upkeep.janitor import remove_orphans

ROWS = np.random.default_rng(0).normal(size=(300, 2000)).astype(np.float32)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("files"), purge_seconds=0.1) as stack:
        yield stack


def file_of(stack, job):
    return stack.folder / "data" / "arrays" / stack.store.get(job, "default").blobs["data"]


def mapped_files(stack, lane):
    return {Path(each.path) for each in pool_process(stack.part(lane)).memory_maps()}


def test_the_input_lies_in_the_data_folder_and_a_worker_maps_it(stack):
    before = stack.store.connection.memory().used_bytes
    job = submit(stack, np.tile(DIGITS.astype(float), 10), **ENDLESS)
    try:
        assert (
            file_of(stack, job).stat().st_size
            > DIGITS.size * 80
            > 10 * (stack.store.connection.memory().used_bytes - before)
        )
        wait_until_optimizing(stack, job)
        assert file_of(stack, job) in mapped_files(stack, "large")
    finally:
        stack.http.delete(f"/v1/jobs/{job}")


@pytest.mark.parametrize("n_rows", [10, 5000], ids=["in Redis", "in files"])
def test_a_deleted_job_leaves_no_trace_on_the_disk(stack, n_rows):
    secret = secrets.token_hex(16)
    body = {"data": ROWS.reshape(-1, 4)[:n_rows].tolist(), "labels": [secret] * n_rows, "name": secret}
    job = stack.http.post("/v1/jobs?wait=60", json=body).json()["id"]
    submit(stack, ROWS[:1, :4], to=f"/v1/jobs/{job}/transform", wait=60)

    def is_on_the_disk():
        files = [
            path for path in (stack.folder / "data").rglob("*") if path.is_file() and path.name != "ballast"
        ]
        try:
            return any(secret.encode() in path.read_bytes() for path in files)
        except FileNotFoundError:  # the log is being rewritten
            return True

    assert is_on_the_disk()
    stack.http.delete(f"/v1/jobs/{job}").raise_for_status()
    wait_for(lambda: not is_on_the_disk())
    wait_for(lambda: not [path for path in mapped_files(stack, "lookup") if path.parent.name == "arrays"])


def test_a_search_is_written_only_for_data_that_is_kept(stack):
    rows = np.random.default_rng(0).normal(size=(6000, 100)).astype(np.float32)
    with stack.redis.monitor() as monitor:
        dropped, kept = (submit(stack, rows, max_iter=1, keep_data=keep, wait=60) for keep in (False, True))
        commands = (event["command"] for event in monitor.listen())
        first_attaching = next(command for command in commands if '"search":' in command)
    assert read(stack, dropped)["status"] == "succeeded"
    assert file_of(stack, kept).name in first_attaching


def test_an_expired_jobs_file_is_removed(stack):
    file = file_of(stack, submit(stack, ROWS, ttl=2))
    assert file.exists()
    wait_for(lambda: not file.exists())


def test_a_job_waits_for_a_folder_that_is_away_and_fails_if_its_file_is_damaged(stack):
    done, folder = submit(stack, ROWS, wait=60), stack.folder / "data" / "arrays"
    worker = pool_process(stack.part("small"))
    worker.suspend()
    try:
        waiting, damaged = submit(stack, ROWS), submit(stack, ROWS)
        file_of(stack, damaged).write_bytes(b"cut short")
        folder.rename(stack.folder / "unmounted")
        folder.mkdir()
    finally:
        worker.resume()
    try:
        problem(stack.http.post("/v1/jobs", content=npy(ROWS)), 503, "storage_unavailable")
        problem(stack.http.get("/readyz"), 503, "storage_unavailable")
        assert coordinates(stack, done).shape == (300, 2)
        assert stack.http.delete(f"/v1/jobs/{done}").status_code == 204
        stack.up.wait_to_say("Waiting: The store")
    finally:
        folder.rmdir()
        (stack.folder / "unmounted").rename(folder)
    assert (ended(stack, waiting)["status"], read(stack, waiting)["attempt"]) == ("succeeded", 1)
    assert ended(stack, damaged)["error"]["code"] == "data_lost"
    wait_for(
        lambda: set(files_of(stack.store)) <= {name.decode() for name in stack.redis.hkeys("tsne:ledger")}
    )


def test_a_part_that_would_use_another_store_does_not_start(stack, tmp_path):
    submit(stack, ROWS)
    said = refusal(stack, "worker", redis_url=stack.redis_url, storage_url=tmp_path.as_uri())
    assert "not the store that this Redis's jobs use" in said
    assert "file:///an/absolute/path" in refusal(
        stack, "worker", redis_url=stack.redis_url, storage_url="arrays"
    )


def test_a_copy_of_the_data_folder_is_a_service_of_its_own(start_stack, tmp_path):
    first = start_stack(workers=0)
    job = submit(first, ROWS)
    first.up.stop()
    shutil.move(first.folder / "data", tmp_path / "moved")
    assert np.array_equal(coordinates(start_stack(data_dir=tmp_path / "moved"), job), embed(ROWS).embedding)


def test_files_that_the_ledger_lacks_are_removed_and_no_others(with_files):
    blobs, data = with_files.store.blobs, with_files.submit(ROWS).blobs["data"]
    for name in (new_blob_id(), "a file of the operator's"):
        blobs.files.write(name, {"rows": ROWS}, lambda: None)
    remove_orphans(with_files.store.connection, blobs.files)
    assert sorted(blobs.files.blobs()) == sorted([data, "a file of the operator's", "service-id"])


def test_another_redis_neither_takes_a_store_over_nor_sweeps_it(with_files):
    data = with_files.submit(ROWS).blobs["data"]
    with_files.redis.flushall()
    remove_orphans(with_files.store.connection, with_files.store.blobs.files)
    with pytest.raises(MisconfiguredError, match="another Redis"):
        with_files.with_settings().submit(ROWS)
    remove_orphans(with_files.store.connection, with_files.store.blobs.files)
    assert files_of(with_files.store) == [data]


def test_a_service_runs_on_s3_and_outlasts_its_absence(s3, new_store, tmp_path):
    url = new_store("s3")
    with closing(Stack(tmp_path, workers=0, storage_url=url)) as stack:
        stack.start()
        first = submit(stack, ROWS)
        assert len(files_of(stack.store)) == 1
        assert "Set TSNE_STORAGE_URL" in refusal(stack, "worker", redis_url=stack.redis_url, storage_url="")
        wrong = s3.url("elsewhere", secret="wrong")
        assert "SignatureDoesNotMatch" in refusal(
            stack, "api", redis_url=stack.redis_url, storage_url=wrong, port=free_port()
        )

        worker = stack.add_worker("small")
        assert np.array_equal(coordinates(stack, first), embed(ROWS).embedding)
        worker.send_to_all(signal.SIGSTOP)
        try:
            second = submit(stack, None, data_from=first)
            s3.kill()
        finally:
            worker.send_to_all(signal.SIGCONT)
        try:
            problem(stack.http.post("/v1/jobs", content=npy(ROWS)), 503, "storage_unavailable")
            assert coordinates(stack, first).shape == (300, 2)
            worker.wait_to_say("Waiting: The store")
        finally:
            s3.start()
        assert np.array_equal(coordinates(stack, second), coordinates(stack, first))
        assert read(stack, second)["attempt"] == 1
        assert (
            ended(stack, submit(stack, ROWS[:1], to=f"/v1/jobs/{second}/transform"))["status"] == "succeeded"
        )

        for job in (first, second):
            stack.http.delete(f"/v1/jobs/{job}").raise_for_status()
        assert list(files_at(url).blobs()) == ["service-id"]
        assert "secret" not in stack.up.output() + worker.output()
