"""What a release stored still opens, whole. `make_folder.py` made each `format_*` folder here."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.releases.make_folder import inputs
from tests.stack import Stack

FOLDERS = sorted(Path(__file__).parent.glob("format_*"))
FILES = inputs()
ENDED = ["table", "sparse", "aligned", "transform", "shared data", "no data kept", "canceled"]
QUEUED = ["queued", "queued aligned", "queued transform"]


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def answers(release):
    return json.loads((release / "answers.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def stack(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    shutil.copytree(release / "data", folder / "data")
    with Stack(folder) as stack:
        yield stack


def get(stack, job, route="", **params):
    return stack.http.get(f"/v1/jobs/{job['id']}{route}", params={"wait": 60, **params}).raise_for_status()


def send_again(stack, request, headers=None, **changes):
    params = {**request["params"], "wait": 60, **changes}
    return stack.http.post(
        request["path"], params=params, content=FILES.get(request["file"]), headers=headers
    )


def assert_contains(now, then, place="job"):
    """A later release may add fields, and must change none."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_contains(now[name], value, f"{place}.{name}")
    else:
        assert now == then, place


def test_every_job_is_listed_in_its_order(stack, answers):
    assert sorted(answers) == sorted(ENDED + QUEUED)
    listed = [job["name"] for job in stack.http.get("/v1/jobs?limit=200").json()["jobs"]]
    assert listed[-len(answers) :] == list(answers)[::-1]


@pytest.mark.parametrize("name", ENDED)
def test_an_ended_job_reads_as_it_did(stack, answers, name):
    job, result = answers[name]["job"], answers[name]["result"]
    assert_contains(get(stack, job).json(), job)
    if job["status"] == "succeeded":
        include = {"include": "point_quality,pca"} if job["kind"] == "fit" else {}
        assert_contains(get(stack, job, "/result", **include).json(), result, "result")
        assert get(stack, job, "/plot").content.startswith(b"\x89PNG")


def test_a_job_shows_what_was_asked_for(stack, answers):
    assert get(stack, answers["table"]["job"]).json()["given"] == {"standardize": True, "perplexity": 12}
    assert get(stack, answers["no data kept"]["job"]).json()["given"].keys() == {"init"}


@pytest.mark.parametrize("name", QUEUED)
def test_a_queued_job_runs_as_it_was_planned(stack, answers, name):
    queued = answers[name]["job"]
    job = get(stack, queued).json()
    assert job["status"] == "succeeded"
    assert_contains(job["params"], queued["params"])
    # Bytes depend on the processor, so they are compared with those of the same request made here.
    in_effect = {"perplexity": job["params"]["perplexity"]} if job["kind"] == "fit" else {}
    fresh = send_again(stack, answers[name]["request"], **in_effect)
    assert get(stack, job, "/result").json() == fresh.json()["result"]


def test_a_stored_map_places_rows_where_it_did(stack, answers):
    then = answers["transform"]["result"]
    now = send_again(stack, answers["transform"]["request"]).json()["result"]
    np.testing.assert_allclose(now["embedding"], then["embedding"], atol=1e-2)
    np.testing.assert_allclose(now["novelty"], then["novelty"], atol=0.02)
    assert (now["ids"], now["labels"]) == (then["ids"], then["labels"])


@pytest.mark.parametrize("name", ["table", "sparse", "aligned"])
def test_stored_data_is_fitted_as_a_new_upload_of_it_is(stack, answers, name):
    job, request = answers[name]["job"], answers[name]["request"]
    reused = stack.http.post("/v1/jobs", params={"data_from": job["id"], "wait": 60})
    uploaded = send_again(stack, {**request, "params": job["input"]["given"]})
    assert reused.json()["result"] == uploaded.json()["result"]


def test_a_stored_refit_names_the_map_that_it_started_from(stack, answers):
    for name in ("aligned", "queued aligned"):
        assert get(stack, answers[name]["job"]).json()["params"]["align_to"] == answers["table"]["job"]["id"]


def test_a_stored_map_can_be_aligned_to(stack, answers):
    job = send_again(stack, answers["aligned"]["request"]).json()
    assert job["quality"]["alignment"]["shared_rows"] == 99


@pytest.mark.parametrize("name", ENDED + QUEUED)
def test_a_request_repeated_under_its_key_finds_its_job(stack, answers, name):
    again = send_again(stack, answers[name]["request"], {"Idempotency-Key": name})
    assert again.json()["id"] == answers[name]["job"]["id"]


@pytest.mark.parametrize("change", [{"perplexity": 13}, {"name": "other"}, {"missing": "mean"}])
def test_another_request_under_a_stored_key_is_refused(stack, answers, change):
    other = send_again(stack, answers["table"]["request"], {"Idempotency-Key": "table"}, **change)
    assert other.json()["code"] == "idempotency_key_reused"


def test_its_queue_is_read_and_changed_before_any_worker_has_come(release, answers, tmp_path):
    shutil.copytree(release / "data", tmp_path / "data")
    with Stack(tmp_path, workers=0) as stack:
        first, *others = (answers[name]["job"] for name in QUEUED)
        assert stack.http.post(f"/v1/jobs/{first['id']}/cancel").json()["status"] == "canceled"
        assert [get(stack, job, wait=0).json()["queue_position"] for job in others] == [1, 2]
        assert sum(lane.queued for lane in stack.store.statistics().lanes.values()) == 2


def test_a_backup_of_it_restores_whole(release, answers, tmp_path):
    shutil.copytree(release / "data", tmp_path / "old")
    stack, file = Stack(tmp_path), str(tmp_path / "jobs.zip")
    assert stack.run("backup", file, data_dir=tmp_path / "old").popen.wait(60) == 0
    assert stack.run("restore", file).popen.wait(60) == 0
    with stack:
        for name in ENDED:
            test_an_ended_job_reads_as_it_did(stack, answers, name)
        assert [get(stack, answers[name]["job"]).json()["status"] for name in QUEUED] == ["succeeded"] * 3
