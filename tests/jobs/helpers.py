"""Two ways to drive jobs: over HTTP, and step by step on the store."""

import io
import secrets
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import httpx
import numpy as np
import psutil

from tests.stack import wait_for
from tsne_api.intake.planning import plan_fit_job, plan_transform_job
from tsne_core.digits import load_digits
from tsne_formats.table import Annotations, Table
from tsne_jobs.arrays.interface import is_blob_id
from tsne_jobs.leases import Lease, Leases
from tsne_jobs.record import Lane
from tsne_jobs.repeats import Repeatable
from tsne_jobs.settings import Settings
from tsne_jobs.store import Store
from tsne_server.embedded_redis import embedded_redis

DIGITS, DIGIT_LABELS = load_digits()
# Long enough to be caught running, and short enough to wait for; and one that no test outlasts.
BRIEF = {"max_iter": 4000}
ENDLESS = {"max_iter": 100_000, "method": "exact"}
# The keys that belong to the service rather than to any job.
SERVICE_KEYS = (
    "tsne:counters",
    "tsne:workers",
    "tsne:last_workers",
    "tsne:served",
    "tsne:store",
    "tsne:redis_disk",
)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def submit(stack, data=DIGITS, *, to="/v1/jobs", **params):
    response = stack.http.post(to, params=params, content=None if data is None else npy(data))
    assert response.status_code in (201, 202), response.text
    return response.json()["id"]


def read(stack, job_id, **params):
    return stack.http.get(f"/v1/jobs/{job_id}", params=params).raise_for_status().json()


def ended(stack, job_id):
    return read(stack, job_id, wait=60)


def coordinates(stack, job_id):
    response = stack.http.get(f"/v1/jobs/{job_id}/result", params={"format": "npy", "wait": 60})
    assert response.status_code == 200, response.text
    return np.load(io.BytesIO(response.content))


def wait_until_optimizing(stack, job_id, attempt=1):
    def is_optimizing():
        job = read(stack, job_id)
        assert job["status"] in ("queued", "running"), job
        return job["progress"]["stage"] == "optimizing" and job["attempt"] == attempt

    wait_for(is_optimizing)


def job_keys(redis):
    return sorted(name for name in map(bytes.decode, redis.keys()) if not name.startswith(SERVICE_KEYS))


def files_of(store):
    """Return the blobs of which there is anything outside Redis."""
    files = store.blobs.files
    return sorted(filter(is_blob_id, files.blobs())) if files else []


def refusal(stack, *arguments, **settings):
    """Return what a command says as it refuses to start."""
    program = stack.run(*arguments, **settings)
    assert program.popen.wait(60) == 1, program.output()
    assert "Traceback" not in program.output()
    return program.output()


def wait_until_ready(stack):
    def is_ready():
        with suppress(httpx.TransportError):
            return stack.http.get("/readyz").is_success

    wait_for(is_ready)


def pool_process(worker):
    return wait_for(lambda: [child for child in worker.children() if not has_exited(child)])[0]


def has_exited(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def running_redis(folder, *arguments):
    with embedded_redis(Settings(data_dir=str(folder))) as (server, url):
        server.command = [*server.command, *arguments]
        with server.running():
            wait_for(Path(url.removeprefix("unix://")).exists)
            yield url


def table_of(features, **annotations):
    n_rows, n_features = features.shape
    return Table(features, Annotations(**annotations), {"n_rows": n_rows, "n_features": n_features})


class Bench:
    clients: ClassVar = []  # of every bench and its workers, to be closed after each test

    def __init__(self, url, **settings):
        self.settings = Settings(redis_url=url, **settings)
        self.store = Store(self.settings)
        self.redis = self.store.connection.redis
        self.clients.append(self.redis)

    def with_settings(self, **settings):
        return Bench(self.settings.redis_url, **{"storage_url": self.settings.storage_url, **settings})

    def submit(self, data=DIGITS[:50], *, owner="ada", key=None, labels=None, **values):
        table = None if "data_from" in values else table_of(data, labels=labels or {})
        return self.store.submit(plan_fit_job(self.store, owner, table, values), key and Repeatable(key))

    def transform(self, parent, rows=DIGITS[:1]):
        return self.store.submit(plan_transform_job(self.store, parent.owner, parent, table_of(rows), {}))

    def get(self, job):
        return self.store.get(job.id, job.owner)

    def worker(self, lane=Lane.SMALL, **settings):
        leases = Leases(replace(self.settings, **settings), lane)
        self.clients.append(leases.connection.redis)
        return leases

    def claim(self, worker):
        token = secrets.token_hex(8)
        job = worker.claim(token)
        return job and Lease(job.id, token, job.owner)

    def commit(self, worker, lease, value=0):
        result = {"embedding": np.full((50, 2), value, np.float32)}
        worker.succeed(lease, result, {"timings": {"optimizing": 0.2}})

    def finished(self, *data, **options):
        job = self.submit(*data, **options)
        worker = self.worker(job.lane)
        self.commit(worker, self.claim(worker))
        return self.get(job)
