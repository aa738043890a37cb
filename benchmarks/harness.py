"""What the speed benchmarks share: timing a job through HTTP, and timing a peer in its own environment."""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tests.stack import Stack
from tsne_core.digits import load_digits

HERE = Path(__file__).parent
WORK = HERE.parent / ".benchmarks"  # the peers' environment, and what is slow to compute but never timed


class PeerError(Exception):
    pass


class Run(NamedTuple):
    seconds: float
    embedding: np.ndarray | None  # None if the run was stopped at its limit
    job: dict | None = None


def load(folder, name):
    """Return a data set's rows, and its labels or None."""
    if name == "digits":
        pixels, labels = load_digits()
        return pixels.astype(np.float32), labels
    if name.endswith("_sparse"):
        return sparse.csr_array(sparse.load_npz(folder / f"{name}.npz")), None
    arrays = np.load(folder / f"{name}.npz")
    return arrays["X"], arrays.get("y")


def encode(data):
    buffer = io.BytesIO()
    if sparse.issparse(data):
        sparse.save_npz(buffer, data, compressed=False)
    else:
        np.save(buffer, data)
    return buffer.getvalue()


@contextmanager
def service(**settings):
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), **settings) as stack:
        yield stack


def through_http(stack, data, to="/v1/jobs", keep=False, **params):
    """Time a job from the POST to the fetched coordinates. Encoding and decoding count too."""
    time.sleep(0.3)  # the worker stores the last job's search after that job has ended
    started = time.perf_counter()
    # As a stream: httpx copies what is left of a plain body after each partial send.
    posted = stack.http.post(to, params=params, content=None if data is None else io.BytesIO(encode(data)))
    assert posted.is_success, posted.text
    path = f"/v1/jobs/{posted.json()['id']}"
    while (result := stack.http.get(f"{path}/result", params={"format": "npy", "wait": 60})).is_error:
        assert stack.http.get(path).json()["status"] in ("queued", "running", "succeeded"), result.text
    embedding = np.load(io.BytesIO(result.content))
    seconds = time.perf_counter() - started
    job = stack.http.get(path).json()
    if not keep:
        stack.http.delete(path)
    return Run(seconds, embedding, job)


def median_run(runs):
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def core_seconds(job):
    return sum(seconds for stage, seconds in job["timings"].items() if stage != "loading")


def by_peer(peer, params, data, limit=None, new_rows=None):
    """Time a peer's bare fit in its own process, and stop it once it has taken `limit` seconds."""
    with tempfile.TemporaryDirectory() as name:
        source, target, new = (Path(name, file) for file in ("in.npy", "out.npy", "new.npy"))
        source = source.with_suffix(".npz") if sparse.issparse(data) else source
        source.write_bytes(encode(data.astype(np.float32)))
        command = [peers_python(), HERE / "peers.py", peer, json.dumps(params), source, target]
        if new_rows is not None:
            np.save(new, new_rows)
            command.append(new)
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=_peers_environment()) as process:
            assert b"ready\n" in iter(process.stdout.readline, b""), f"{peer} did not start"
            try:
                if process.wait(limit):
                    raise PeerError(peer)
            except subprocess.TimeoutExpired:
                process.kill()
                return Run(limit, None)
            return Run(float(process.stdout.read().split()[-1]), np.load(target))


@cache
def peers_python():
    folder = WORK / "peers"
    if not (folder / "bin" / "python").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python = folder / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "-qr", HERE / "peer_requirements.txt"], check=True)
    return python


def _peers_environment():
    """Give the peers their best: OpenMP's own waiting, and a kernel that old OpenBLAS may not find."""
    flags = Path("/proc/cpuinfo").read_text()
    kernel = "SkylakeX" if "avx512f" in flags else "Haswell" if "avx2" in flags else None
    inherited = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}
    return inherited | ({"OPENBLAS_CORETYPE": kernel} if kernel else {})


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
