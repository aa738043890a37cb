"""How much the service holds, and how fairly it shares its workers, with default settings.

python -m benchmarks.serving.room [PART ...]

It needs curl, and 35 GB free in TMPDIR.
"""

import argparse
import json
import subprocess
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.api.calls import ALICE, BOB, bearer
from tests.jobs.helpers import DIGITS, coordinates, ended, npy, submit
from tests.stack import Stack
from tsne_jobs.settings import MIB

WIDTH = 768
BLOCK_ROWS = 20_000


def start_upload(stack, file, query=""):
    """By curl, so that sending takes nothing from this process."""
    command = ["curl", "--silent", "--noproxy", "*", "-X", "POST", "-T", file, f"{stack.url}/v1/jobs?{query}"]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def job_of(upload):
    answer = json.loads(upload.communicate()[0])
    assert "id" in answer, answer
    return answer["id"]


def spread(milliseconds):
    median, p99, worst = np.percentile(milliseconds, [50, 99, 100])
    return f"median {median:.1f} ms, p99 {p99:.1f} ms, worst {worst:.0f} ms"


def thirty_gigabytes(folder):
    """The rows repeat, which makes the fit quick. Its input and its result take as much room as any."""
    rows = np.tile(np.random.default_rng(0).normal(size=(500, WIDTH)).astype(np.float32), (200, 1))
    np.save(folder / "rows.npy", rows)
    with Stack(folder) as stack:
        jobs = [job_of(start_upload(stack, folder / "rows.npy", "algorithm=pca")) for _ in range(100)]
        statuses = [ended(stack, job)["status"] for job in jobs]
        in_redis = stack.store.connection.memory().used_bytes
        stack.up.stop()
        started = time.perf_counter()
        stack.start().http.get("/readyz").raise_for_status()
        restart = time.perf_counter() - started

        def is_whole(job):
            stored = stack.store.blobs.read(stack.store.get(job, "default").blobs["data"])["features"]
            return np.array_equal(stored, rows) and coordinates(stack, job).shape == (len(rows), 2)

        on_disk = sum(file.stat().st_size for file in (folder / "data" / "arrays").iterdir())
        print(
            f"Of 100 jobs, {statuses.count('succeeded')} succeeded and {sum(map(is_whole, jobs))} are whole"
        )
        print(f"{on_disk / 1e9:.1f} GB of files, {in_redis / 1e6:.0f} MB in Redis; ready in {restart:.1f} s")


def million_blocks():
    rng = np.random.default_rng(0)
    return (rng.random((BLOCK_ROWS, WIDTH), np.float32) for _ in range(1_000_000 // BLOCK_ROWS))


def write_npy(path):
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (1_000_000, WIDTH)}
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(block.data for block in million_blocks())


def write_parquet(path):
    schema = pa.schema({"embedding": pa.list_(pa.float32(), WIDTH)})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for block in million_blocks():
            writer.write_table(
                pa.table([pa.FixedSizeListArray.from_arrays(block.ravel(), WIDTH)], schema=schema)
            )


def memory_of(process):
    """Return what the process has allocated, and all that is resident, mapped files included."""
    memory = process.memory_info()
    return np.array([memory.rss - memory.shared, memory.rss])


def million_rows(folder):
    with Stack(folder) as stack, closing(HTTPConnection("127.0.0.1", stack.settings["port"])) as reader:
        path, api = f"/v1/jobs/{submit(stack, wait=60)}", stack.part("api").children()[0]
        for name, write in (("rows.npy", write_npy), ("rows.parquet", write_parquet)):
            write(folder / name)
            subprocess.run(["sync", folder / name], check=True)
            before = peak = memory_of(api)
            milliseconds, began, upload = [], time.perf_counter(), start_upload(stack, folder / name)
            while upload.poll() is None:
                asked = time.perf_counter()
                reader.request("GET", path)
                assert json.load(reader.getresponse())["status"] == "succeeded"
                milliseconds.append(1000 * (time.perf_counter() - asked))
                peak = np.maximum(peak, memory_of(api))
                time.sleep(0.01)
            seconds = time.perf_counter() - began
            stack.http.delete(f"/v1/jobs/{job_of(upload)}").raise_for_status()
            (folder / name).unlink()
            allocated, resident = (peak - before) / MIB
            print(f"{name}: accepted in {seconds:.0f} s")
            print(f"  The API grew by {allocated:,.0f} MiB; with mapped files, by {resident:,.0f} MiB")
            print(f"  {len(milliseconds):,} status reads: {spread(milliseconds)}")


def long_queue(folder):
    with Stack(folder, api_keys=f"alice:{ALICE},bob:{BOB}") as stack:

        def post(key, path, rows=None, **params):
            content = None if rows is None else npy(rows)
            return stack.http.post(path, params=params, content=content, headers=bearer(key))

        bobs_map = post(BOB, "/v1/jobs", DIGITS, wait=60).json()["links"]["transform"]
        data = post(ALICE, "/v1/jobs", DIGITS).json()["id"]

        def fill_the_queue():
            while (answer := post(ALICE, "/v1/jobs", data_from=data, max_iter=2000)).is_success:
                pass
            assert answer.json()["code"] == "queue_full"

        passed, milliseconds = [], []
        for _ in range(10):
            fill_the_queue()
            bobs = stack.store.get(post(BOB, "/v1/jobs", DIGITS[:100], wait=60).json()["id"], "bob")
            alices = stack.store.list_jobs("alice", "succeeded", limit=50).jobs
            assert {job.lane for job in alices} == {bobs.lane}
            passed.append(sum(bobs.created_at < job.started_at < bobs.started_at for job in alices))
            for _ in range(20):
                started = time.perf_counter()
                assert post(BOB, bobs_map, DIGITS[:1] + 1, wait=60).json()["status"] == "succeeded"
                milliseconds.append(1000 * (time.perf_counter() - started))
        print(f"Of 1,000 queued jobs, those that started ahead of another owner's: {passed}")
        print(f"One row placed, {len(milliseconds)} times: {spread(milliseconds)}")


PARTS = {part.__name__: part for part in (thirty_gigabytes, million_rows, long_queue)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}")
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))


if __name__ == "__main__":
    main()
