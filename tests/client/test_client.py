import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse

from tsne_api.documents import JOB
from tsne_cli.main import main
from tsne_client import ApiError, Client, Job, JobError
from tsne_jobs import record

X = np.random.default_rng(0).random((120, 6))
NAMES = [f"{n:03}" for n in range(120)]
KINDS = ["猫", "=1+1", "007"] * 40


@pytest.fixture(scope="module")
def client(service):
    with Client(service.url) as client:
        yield client


@pytest.fixture(scope="module")
def fitted(client):
    return client.embed(X, perplexity=10)


def test_an_array_gives_what_plain_http_gives(service, fitted):
    job = service.http.post("/v1/jobs?wait=60", json={"data": X.tolist(), "perplexity": 10}).json()

    np.testing.assert_array_equal(fitted, np.float32(job["result"]["embedding"]))
    assert fitted.embedding.dtype == np.float32
    assert fitted.quality == job["quality"]
    assert fitted.job.input["input_format"] == "npy"


@pytest.mark.parametrize("data", [np.asfortranarray(X), X.tolist(), X.astype(object), X.astype(">f8")])
def test_any_layout_of_an_array_gives_the_same_map(client, fitted, data):
    np.testing.assert_array_equal(client.embed(data, perplexity=10), fitted)


def test_masked_values_are_missing(client):
    with pytest.raises(ApiError, match="missing"):
        client.submit(np.ma.masked_greater(X, 0.99))


def test_a_sparse_matrix_stays_sparse(client):
    result = client.embed(sparse.coo_matrix(X * (X > 0.3)), metric="cosine", n_components=3)

    assert result.job.input["sparse"]
    assert result.embedding.shape == (120, 3)


def test_a_data_frame_brings_its_index_and_labels(client, fitted):
    frame = pd.DataFrame(X, index=NAMES).rename(columns=str).assign(kind=pd.Categorical(KINDS))

    result = client.embed(frame, perplexity=10, include=["point_quality", "pca"])

    assert (result.ids, result.labels) == (NAMES, {"kind": KINDS})
    assert (result.point_quality.shape, result.pca.shape) == ((120,), (120, 2))
    np.testing.assert_array_equal(result, fitted)


def test_ids_and_labels_go_beside_an_array(client):
    result = client.embed(X, ids=NAMES, labels={"kind": np.array(KINDS), "size": np.arange(120) % 7})

    assert result.ids == NAMES
    assert result.labels == {"kind": KINDS, "size": [n % 7 for n in range(120)]}


def test_a_path_is_read_by_the_service(client, tmp_path):
    path = tmp_path / "table.csv"
    pd.DataFrame(X, columns=list("abcdef")).mask(lambda frame: frame == X[3, 0]).to_csv(path, index=False)

    dropped = client.embed(path, missing="drop", exclude_columns=["e", "f"])
    transposed = client.embed(str(path), transpose=True, missing="mean")

    assert np.flatnonzero(np.isnan(dropped.embedding[:, 0])).tolist() == [3]
    assert dropped.job.input["n_features"] == 4
    assert transposed.ids == list("abcdef")
    assert client.embed(b'{"data": [[1, 2], [3, 5]], "ids": ["a", "b"]}').ids == ["a", "b"]


def test_numpy_values_and_long_ones_serve_as_parameters(client):
    job = client.submit(X, init=X[:, :2], perplexity=np.array([5, 20]), random_state=np.int64(3))

    assert job.params["init"] == X[:, :2].tolist()
    assert (job.params["perplexity"], job.params["random_state"]) == ([5, 20], 3)


def test_a_map_is_used_again(client, fitted):
    placed = client.transform(fitted, np.vstack([X[:3], X[:1] + 50]))
    again = client.embed(data_from=fitted, perplexity=10)

    np.testing.assert_allclose(placed.embedding[:3], fitted.embedding[:3])
    assert placed.is_outlier.tolist() == [False, False, False, True]
    np.testing.assert_array_equal(again, fitted)
    assert client.plot(fitted, compare="pca").startswith(b"\x89PNG")


def test_a_dry_run_queues_nothing(client):
    plan = client.dry_run(X, name="only planned")

    assert plan["input"]["n_rows"] == 120
    assert next(client.jobs()).name != "only planned"


def test_a_refusal_carries_the_problem(client):
    with pytest.raises(ApiError, match="Did you mean 'perplexity'") as refusal:
        client.embed(X, perplexty=10)

    error = pickle.loads(pickle.dumps(refusal.value))
    assert (error.status, error.code, error.errors[0]["field"]) == (422, "unknown_parameter", "perplexty")


def test_waiting_reports_progress_times_out_and_ends_with_a_cancel(client, slow_job):
    job = client.submit(**slow_job)
    with pytest.raises(TimeoutError):
        client.wait(job, timeout=0.1)
    seen = []

    def cancel_once_under_way(job):
        seen.append(job.progress)
        if job.status == "running" and job.progress.fraction > 0:
            client.cancel(job)

    with pytest.raises(JobError, match="was canceled") as ending:
        client.wait(job, cancel_once_under_way)

    assert ending.value.job.status == "canceled"
    assert any(progress.fraction > 0 for progress in seen)


def test_an_interrupt_cancels_the_job(client, slow_job):
    seen = []

    def interrupt(job):
        seen.append(job)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.embed(**slow_job, on_progress=interrupt)

    assert client.job(seen[0]).status == "canceled"


def test_a_key_lists_and_deletes_its_own_jobs(start_stack, monkeypatch):
    stack = start_stack(workers=0, api_keys="secret")
    with Client(stack.url) as stranger, pytest.raises(ApiError) as refusal:
        stranger.submit(np.zeros((4_000_000, 2)))
    assert refusal.value.status == 401

    monkeypatch.setenv("TSNE_URL", stack.url)
    assert CliRunner().invoke(main, ["jobs"]).exit_code == 4
    monkeypatch.setenv("TSNE_API_KEY", "secret")
    with Client() as owner:
        submitted = [owner.submit(X[:5]).id for _ in range(53)]
        owner.delete(submitted.pop())
        assert sorted(job.id for job in owner.jobs("queued")) == sorted(submitted)


def test_importing_it_loads_nothing_of_the_server():
    code = "import sys, tsne_client; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert [name for name in loaded if name.startswith("tsne")] == ["tsne_client"]
    assert not {"flask", "redis", "celery", "numba", "scipy", "pyarrow"} & set(loaded)


@pytest.fixture
def slow_job():
    return {"data": np.random.default_rng(0).random((3000, 5)), "max_iter": 100_000}


def test_the_record_the_schema_and_the_client_agree_on_a_jobs_fields():
    shown = set(JOB.fields) - {"links", "result"}
    assert {field.name for field in dataclasses.fields(Job)} == shown
    assert {field.name for field in dataclasses.fields(record.Job)} > shown
