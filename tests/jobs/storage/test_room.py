"""Limits, shares and full disks: a clear refusal, which leaves reads, transforms and deletes working."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import numpy as np
import pytest
from redis import RedisError

from tests.api.calls import ALICE, BOB, bearer, problem
from tests.jobs.helpers import coordinates, ended, files_of, npy, read, submit, wait_until_ready
from tests.stack import Stack, wait_for
from tsne_base.errors import InputError
from tsne_jobs.errors import ShareFullError, StorageFullError
from tsne_jobs.settings import MIB

ONE_MIB = np.random.default_rng(0).normal(size=(64, 2048))
TWO_OWNERS = f"alice:{ALICE},bob:{BOB}"


def post(stack, data, key=None, to="/v1/jobs", **params):
    return stack.http.post(to, params={"wait": 60, **params}, content=npy(data), headers=key and bearer(key))


def test_an_owner_fills_only_a_share_and_a_full_store_still_serves(start_stack):
    stack = start_stack(api_keys=f"{TWO_OWNERS},carol:{BOB}-too", storage_bytes="4.2MiB")
    alices = [post(stack, ONE_MIB, ALICE).json() for _ in range(2)]
    refused = post(stack, ONE_MIB, ALICE)
    assert alices[0]["id"] in problem(refused, 429, "share_full")["detail"]
    assert int(refused.headers["Retry-After"]) >= 60

    assert [post(stack, ONE_MIB, BOB).json()["status"] for _ in range(2)] == ["succeeded"] * 2
    for dry_run in (True, False):
        refused = problem(post(stack, ONE_MIB, f"{BOB}-too", dry_run=dry_run), 503, "storage_full")
        assert "TSNE_STORAGE_BYTES" in refused["detail"]
        assert "no finished job worth deleting" in refused["detail"]

    links = alices[0]["links"]
    assert post(stack, ONE_MIB[:1], ALICE, links["transform"]).json()["status"] == "succeeded"
    assert stack.http.get(links["result"], headers=bearer(ALICE)).status_code == 200
    assert stack.http.delete(links["self"], headers=bearer(ALICE)).status_code == 204
    assert post(stack, ONE_MIB, f"{BOB}-too").json()["status"] == "succeeded"


def test_racing_uploads_cannot_pass_a_share(anywhere):
    anywhere.redis.config_set("maxmemory", "100mb")
    limited = anywhere.with_settings(storage_bytes=90 * MIB, owner_share=0.05)

    def is_taken(_):
        with suppress(StorageFullError):
            return limited.submit(ONE_MIB)

    with ThreadPoolExecutor(8) as pool:
        assert 1 <= len(list(filter(None, pool.map(is_taken, range(16))))) <= 4
    with pytest.raises(InputError, match="TSNE_OWNER_SHARE"):
        limited.submit(np.tile(ONE_MIB, 5), owner="eve")
    assert limited.submit(ONE_MIB, owner="eve").status == "queued"


def test_queued_jobs_hold_room_for_their_results(bench):
    first = bench.submit(np.arange(100_000, dtype=np.float32)[:, None])
    bench.redis.config_set("maxmemory", bench.store.connection.memory().used_bytes + 10 * MIB)
    queued = []
    with pytest.raises(StorageFullError, match="maxmemory"):
        queued.extend(bench.submit(data_from=first.id) for _ in range(20))
    assert 1 <= len(queued) <= 2
    bench.store.cancel(queued[0].id, "ada")
    assert bench.submit(data_from=first.id).status == "queued"


def test_transforms_are_taken_past_a_share_but_not_without_end(bench):
    bench.redis.config_set("maxmemory", "100mb")
    limited = bench.with_settings(owner_share=0.013)
    parent = limited.finished(ONE_MIB)
    with pytest.raises(ShareFullError):
        limited.submit(ONE_MIB[:16])
    placed = []
    with pytest.raises(ShareFullError):
        placed.extend(limited.transform(parent, ONE_MIB[:1]) for _ in range(100))
    assert placed


def test_searches_give_way_to_jobs(with_files):
    limited = with_files.with_settings(storage_bytes=int(4.5 * MIB))
    blobs, data = limited.store.blobs, limited.finished(ONE_MIB).blobs["data"]
    blobs.keep_search(data, {"ids": ONE_MIB})
    for _ in range(2):
        limited.submit(ONE_MIB)
    assert blobs.load_search(data)
    limited.submit(ONE_MIB)
    assert blobs.load_search(data) is None
    assert len(files_of(limited.store)) == 4


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with (disk / "another program's").open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(4096))


@pytest.mark.parametrize("fsync", ["always", "everysec"])
def test_a_full_disk_refuses_fits_and_leaves_the_rest_working(small_disk, tmp_path, fsync):
    with closing(Stack(tmp_path, data_dir=small_disk / "data", redis_fsync=fsync)) as stack:
        stack.start()
        redis, large = stack.part("redis"), np.tile(ONE_MIB, 16)
        jobs = [submit(stack, data, wait=60) for data in (ONE_MIB, large, large, large)]
        assert "disk" in problem(post(stack, large), 503, "disk_full")["detail"]
        assert redis.is_running(), "jobs alone never fill it"

        # Redis itself meets the full disk, before the supervisor can make room.
        stack.up.process.suspend()
        try:
            fill(small_disk)
            with suppress(RedisError):
                stack.redis.set("padding", os.urandom(20_000))
        finally:
            stack.up.process.resume()
        stack.up.wait_to_say(f"The disk of {small_disk / 'data'} is full")
        wait_for(lambda: stack.http.get("/readyz").json()["code"] == "disk_full")
        problem(post(stack, ONE_MIB[:5]), 503, "disk_full")
        assert coordinates(stack, jobs[0]).shape == (64, 2)
        assert len(stack.http.get("/v1/jobs").json()["jobs"]) == len(jobs)
        assert (
            ended(stack, submit(stack, ONE_MIB[:1], to=f"/v1/jobs/{jobs[0]}/transform"))["status"]
            == "succeeded"
        )

        assert stack.http.delete(f"/v1/jobs/{jobs[1]}").status_code == 204
        wait_until_ready(stack)
        assert post(stack, ONE_MIB).json()["status"] == "succeeded"
        assert "lane's worker" not in stack.up.output()


def test_a_result_that_does_not_fit_the_disk_waits_for_room(small_disk, tmp_path):
    with closing(Stack(tmp_path, workers=0, data_dir=small_disk / "data", small_job_seconds=10**6)) as stack:
        stack.start()
        job = submit(stack, np.random.default_rng(0).normal(size=(250_000, 2)).astype("f4"), algorithm="pca")
        fill(small_disk)
        wait_for(lambda: stack.http.get("/readyz").json()["code"] == "disk_full")
        redis = stack.part("redis")
        stack.add_worker("small").wait_to_say("disk has no room")
        assert read(stack, job)["status"] == "running"
        (small_disk / "another program's").unlink()
        record = ended(stack, job)
        assert (record["status"], record["attempt"]) == ("succeeded", 1)
        assert redis.is_running()
