import gzip
import io
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tests.stack import TSNE, environment, free_port, wait_for
from tsne_base.parameters import parameters_of
from tsne_cli.main import main
from tsne_core.planning.options import Options
from tsne_formats.options import ReadOptions
from tsne_jobs.options import FitJobOptions

X = np.random.default_rng(0).random((100, 4)).round(3)
FRAME = pd.DataFrame(X, columns=list("abcd")).assign(
    id=[f"{n:03}" for n in range(100)], kind=["猫", "dog"] * 50
)
ENDLESS = ["--max-iter", "100000"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TSNE_URL", raising=False)
    FRAME.to_csv("table.csv", index=False)
    np.save("large.npy", np.random.default_rng(0).random((3000, 4)))
    return tmp_path


@pytest.fixture
def on_service(service, monkeypatch):
    monkeypatch.setenv("TSNE_URL", service.url)


def tsne(*arguments, status=0, stdin=None):
    outcome = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def test_here_and_on_the_service_the_files_are_the_same(service, folder):
    flags = ["table.csv", "--perplexity", "5,20", "--metric", "cosine", "--standardize", "--include", "pca"]
    flags += ["--name", "Pets", "--compare", "pca"]

    here = tsne("embed", *flags, "-o", "here.csv", "--plot", "here.svg")
    there = tsne("embed", *flags, "-o", "there.csv", "--plot", "there.svg", "--url", service.url)

    table = pd.read_csv("here.csv", dtype={"id": str})
    assert list(table) == ["id", "x", "y", "kind", "pca_x", "pca_y"]
    assert table[["id", "kind"]].equals(FRAME[["id", "kind"]])
    for suffix in (".csv", ".svg"):
        assert (folder / f"here{suffix}").read_bytes() == (folder / f"there{suffix}").read_bytes()
    assert here.stdout == there.stdout == ""
    assert "100 rows x 4 features (csv); ids from id; labels from kind" in here.stderr
    assert f"{service.url}/#/jobs/" in there.stderr


@pytest.mark.parametrize("where", ["here", "on_service"])
def test_standard_input_and_a_metadata_file(where, request, folder):
    if where == "on_service":
        request.getfixturevalue(where)
    FRAME[["id", "kind"]].to_csv("metadata.tsv", sep="\t", index=False)
    matrix = gzip.compress(FRAME[list("abcd")].to_csv(header=False, index=False).encode())

    outcome = tsne("embed", "-", "--metadata", "metadata.tsv", "--format", "json", "-q", stdin=matrix)

    assert json.loads(outcome.stdout)["ids"] == list(FRAME["id"])
    assert outcome.stderr == ""


def test_a_json_file_may_hold_parameters(folder):
    (folder / "request.json").write_text(json.dumps({"data": X.tolist(), "n_components": 3}))

    tsne("embed", "request.json", "-o", "map.npy")

    assert np.load("map.npy").shape == (100, 3)
    assert "given both" in tsne("embed", "request.json", "--n-components", "2", status=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--perplexity", "lots"], "perplexity must be"),
        (["--perplexity", "500"], "too large"),
        (["--ttl", "60"], "--ttl needs a service"),
        (["-o", "table.csv"], "would be overwritten"),
        (["-o", "map.txt"], "end its name in .json, .csv"),
        (["-o", "absent/map.csv"], "not a writable folder"),
        (["--compare", "pca"], "add --plot"),
        (["--plot", "map.png", "--color", "knid", "-o", "map.csv"], "no column 'knid'"),
        (["-o", "map.npy", "--include", "pca"], "only the coordinates"),
        (["--url", "localhost"], "must start with http"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(flags, message, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}

    outcome = tsne("embed", "table.csv", *flags, status=2)

    assert message in outcome.stderr
    assert outcome.stdout == ""
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_job_is_queued_listed_fetched_and_added_to(on_service, folder):
    job_id = tsne("embed", "table.csv", "--no-wait", "--name", "[red]\x1b[2J\tx").stdout.strip()
    tsne("result", job_id, "-o", "map.parquet")

    listed = tsne("jobs", "--limit", "1").stdout.rstrip("\n").split("\t")
    assert (listed[:4], listed[5]) == ([job_id, "succeeded", "fit", "100"], "[red] [2J x")
    assert json.loads(tsne("status", job_id, "--json").stdout)["input"]["n_rows"] == 100
    assert "nearest neighbours; PCA keeps" in tsne("status", job_id).stdout

    placed = pd.read_csv(io.StringIO(tsne("transform", job_id, "table.csv").stdout))
    np.testing.assert_allclose(placed[["x", "y"]], pd.read_parquet("map.parquet")[["x", "y"]], rtol=1e-6)
    assert "novelty" in placed
    assert tsne("embed", "--data-from", job_id).stdout == tsne("result", job_id).stdout


def test_the_exit_status_tells_what_went_wrong(on_service):
    job_id = tsne("embed", "large.npy", *ENDLESS, "--no-wait").stdout.strip()

    assert tsne("cancel", job_id).stdout == "canceled\n"
    assert "canceled" in tsne("status", job_id, status=1).stdout
    assert "was canceled" in tsne("result", job_id, status=1).stderr
    assert "perplexity must be" in tsne("embed", "table.csv", "--perplexity", "0", status=2).stderr
    assert "No answer from" in tsne("jobs", "--url", f"http://127.0.0.1:{free_port()}", status=3).stderr


def test_a_pipe_gets_only_the_data(service, folder):
    command = [*TSNE, "embed", "-", "--url", service.url]

    piped = subprocess.run(
        command, input=(folder / "table.csv").read_bytes(), capture_output=True, check=True
    )

    assert pd.read_csv(io.BytesIO(piped.stdout)).shape == (100, 4)
    assert b"\x1b" not in piped.stderr


@pytest.mark.parametrize("is_remote", [False, True], ids=["here", "on_service"])
def test_a_terminal_gets_a_progress_bar_and_ctrl_c_cancels(service, folder, is_remote):
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    command = [*TSNE, "embed", "large.npy", *ENDLESS, "-o", "map.csv", *["--url", service.url] * is_remote]
    shown = bytearray()

    def shows_progress():
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 1 << 16))
        return b"optimizing" in shown and b"%" in shown

    # A shell that runs the tests in the background makes them, and so their children, ignore SIGINT.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stderr=terminal, env=environment() | {"TERM": "xterm"}) as process:
        try:
            wait_for(shows_progress)
            process.send_signal(signal.SIGINT)
            wait_for(lambda: shows_progress() and process.poll() is not None)
        finally:
            signal.signal(signal.SIGINT, handler)
            process.kill()
            os.close(screen)
            os.close(terminal)

    assert process.returncode == 130
    assert not (folder / "map.csv").exists()
    if is_remote:
        assert service.http.get("/v1/jobs?limit=1").json()["jobs"][0]["status"] == "canceled"


def test_every_parameter_is_a_flag_and_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tsne_cli", "embed", "--help"]

    shown = subprocess.run(command, capture_output=True, text=True, check=True)

    for declared in (Options, ReadOptions, FitJobOptions):
        for name in parameters_of(declared):
            assert f"--{name.replace('_', '-')} " in shown.stdout
    imported = {line.split()[-1] for line in shown.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "httpx", "rich", "redis", "flask", "celery"}
