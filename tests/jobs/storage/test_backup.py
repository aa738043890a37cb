"""`tsne backup` and `tsne restore`."""

import zipfile

import numpy as np
import pytest

from tests.jobs.helpers import DIGITS, ENDLESS, coordinates, ended, files_of, npy, read, refusal, submit
from tests.stack import Stack

KEY = {"Idempotency-Key": "nightly"}


def run(stack, *arguments, **settings):
    program = stack.run(*map(str, arguments), **settings)
    assert program.popen.wait(120) == 0, program.output()
    return program.output()


def as_seen(stack, job):
    result = stack.http.get(f"/v1/jobs/{job}/result?format=csv&include=point_quality")
    return read(stack, job), result.text if result.is_success else None


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A service, now stopped, that was backed up while it ran a job; and its jobs as they were seen."""
    with Stack(tmp_path_factory.mktemp("saved"), small_job_seconds=0.1) as stack:
        body = {"data": DIGITS[:400].tolist(), "labels": ["long label " * 50] * 400, "ttl": "forever"}
        first = stack.http.post("/v1/jobs?wait=60", json=body).json()["id"]
        jobs = {
            "first": first,
            "shared": submit(stack, None, data_from=first, perplexity=5, wait=60),
            "placed": submit(stack, DIGITS[400:410], to=f"/v1/jobs/{first}/transform", wait=60),
            "keyed": stack.http.post("/v1/jobs?wait=60", content=npy(DIGITS[:50]), headers=KEY).json()["id"],
            "not kept": submit(stack, DIGITS[:60], keep_data=False, wait=60),
        }
        stack.seen = {job: as_seen(stack, job) for job in jobs.values()}
        jobs["running"] = submit(stack, **ENDLESS)
        jobs["queued"] = submit(stack, max_iter=2000)
        stack.jobs, stack.file = jobs, stack.folder / "jobs.zip"
        assert "Saved 7 jobs" in run(stack, "backup", stack.file)
        stack.up.stop()
        yield stack


@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_a_restored_service_is_the_one_that_was_saved(saved, new_store, tmp_path, kind):
    stack, jobs = Stack(tmp_path, storage_url=new_store(kind)), saved.jobs
    assert "Restored 7 jobs." in run(stack, "restore", saved.file)
    with stack:
        assert {job: as_seen(stack, job) for job in saved.seen} == saved.seen
        listed = [job["id"] for job in stack.http.get("/v1/jobs").json()["jobs"]]
        assert listed == list(jobs.values())[::-1]
        assert len(files_of(stack.store)) == len(["shared data", "shared labels", "running", "queued"])
        assert (
            stack.http.post("/v1/jobs", content=npy(DIGITS[:50]), headers=KEY).json()["id"] == jobs["keyed"]
        )
        placed = submit(stack, DIGITS[400:410], to=f"/v1/jobs/{jobs['first']}/transform")
        assert np.array_equal(coordinates(stack, placed), coordinates(stack, jobs["placed"]))

        stack.http.delete(f"/v1/jobs/{jobs['running']}")
        assert ended(stack, jobs["queued"])["status"] == "succeeded"
        assert "Restored 1 job. The service already had 6 jobs." in run(stack, "restore", saved.file)
        for job in (*jobs.values(), placed):
            stack.http.delete(f"/v1/jobs/{job}").raise_for_status()
        assert files_of(stack.store) == []
        assert not stack.redis.exists("tsne:room")


def test_a_stopped_service_is_saved_too_and_restores_into_a_bare_redis(saved, bench, tmp_path):
    file = tmp_path / "again.zip"
    assert "Saved 7 jobs" in run(saved, "backup", file)
    assert file.stat().st_mode & 0o777 == 0o600
    run(saved, "restore", file, redis_url=bench.settings.redis_url)
    result = bench.store.result(bench.store.get(saved.jobs["shared"], "default"))
    assert (result.embedding.shape, len(result.labels["label"])) == ((400, 2), 400)


def test_a_damaged_backup_is_refused(saved, tmp_path):
    stack, damaged = Stack(tmp_path), tmp_path / "damaged.zip"
    with zipfile.ZipFile(saved.file) as archive:
        member = max(archive.infolist(), key=lambda member: member.file_size)
    content = bytearray(saved.file.read_bytes())
    content[member.header_offset + 5000] ^= 1
    for content_now in (content, content[:-100]):
        damaged.write_bytes(content_now)
        assert "is damaged" in refusal(stack, "restore", str(damaged))
    assert "holds no jobs" in refusal(stack, "backup", str(damaged), data_dir=tmp_path / "mistyped")
    stack.close()
