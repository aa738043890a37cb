"""Have a release write a small data folder, and record what it answers about each job in it.

    python -m tests.releases.make_folder /path/to/the/release/.venv/bin/tsne tests/releases/format_1

Use Redis 7.0, whose files every later Redis and Valkey can read.
"""

import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

from tests.stack import Stack, wait_for


def inputs():
    """Return each file that is sent. The seed is fixed, so that tests can send them again."""
    random = np.random.RandomState(0)
    kinds = np.arange(130) % 3
    rows = (random.normal(size=(130, 4)) + 8 * np.eye(4)[kinds]).round(3)
    lines = [
        f"{row:03},{','.join(map(str, rows[row]))},{('oak', 'elm', '松')[kinds[row]]},{kinds[row]}\n"
        for row in range(130)
    ]
    lines[7] = "007,1.5,,2.5,3.5,elm,1\n"
    header = "id,height,girth,age,crown,species,cluster\n"
    counts = io.BytesIO()
    sparse.save_npz(counts, sparse.csr_array(random.poisson(0.2 + 2 * np.eye(3)[kinds].repeat(10, axis=1))))
    return {
        "table": "".join([header, *lines[:100]]).encode(),
        "grown table": "".join([header, *lines[:120]]).encode(),
        "new rows": "".join([header, *lines[120:]]).encode(),
        "counts": counts.getvalue(),
        "started": json.dumps({"data": rows[:40].tolist(), "init": rows[:40, :2].tolist()}).encode(),
    }


class Recorder:
    def __init__(self, stack):
        self.stack = stack
        self.files = inputs()
        self.requests = {}
        self.ids = {}

    def submit(self, name, file, path="/v1/jobs", **params):
        params = {"name": name, "ttl": "forever", **params}
        answer = self.stack.http.post(
            path,
            params={**params, "wait": 60 if self.stack.workers else 0},
            content=self.files.get(file),
            headers={"Idempotency-Key": name},
        )
        self.requests[name] = {"path": path, "params": params, "file": file}
        self.ids[name] = answer.raise_for_status().json()["id"]
        return self.ids[name]

    def answers(self, name):
        path = f"/v1/jobs/{self.ids[name]}"
        job = self.stack.http.get(path).raise_for_status().json()
        include = {"include": "point_quality,pca"} if job["kind"] == "fit" else {}
        result = self.stack.http.get(f"{path}/result", params=include)
        return {
            "request": self.requests[name],
            "job": job,
            "result": result.json() if result.is_success else None,
        }


def record(stack):
    recorder = Recorder(stack)
    table = recorder.submit("table", "table", missing="drop", standardize=True, perplexity=12)
    recorder.submit("sparse", "counts", metric="cosine", n_components=3)
    recorder.submit("aligned", "grown table", missing="drop", standardize=True, align_to=table)
    recorder.submit("transform", "new rows", f"/v1/jobs/{table}/transform")
    recorder.submit("shared data", None, data_from=table, algorithm="pca")
    recorder.submit("no data kept", "started", keep_data=False)
    stack.up.stop()

    stack.workers = 0
    stack.start()
    # Compacting drops the workers' heartbeats, which name this host. The jobs below stay in the log.
    stack.redis.bgrewriteaof()
    wait_for(lambda: not stack.redis.info("persistence")["aof_rewrite_in_progress"])
    recorder.submit("queued", "started", perplexity=5)
    recorder.submit("queued aligned", "grown table", missing="drop", standardize=True, align_to=table)
    recorder.submit("queued transform", "new rows", f"/v1/jobs/{table}/transform")
    stack.http.post(f"/v1/jobs/{recorder.submit('canceled', 'counts')}/cancel").raise_for_status()
    return {name: recorder.answers(name) for name in recorder.ids}


def main(command, target):
    with tempfile.TemporaryDirectory() as folder:
        with Stack(Path(folder), command=[command]) as stack:
            answers = record(stack)
        shutil.copytree(Path(folder, "data"), target / "data", ignore=shutil.ignore_patterns("*.log", "lock"))
    lines = (
        f"{json.dumps(name)}: {json.dumps(answer, ensure_ascii=False)}" for name, answer in answers.items()
    )
    (target / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
