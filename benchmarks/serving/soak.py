"""Mixed jobs on two workers under random faults: is any lost or committed twice, and is memory level?

python -m benchmarks.serving.soak [--jobs 1000] [--faults 50] [--seed 0] [--store folder|s3] [--skip-memory]
"""

import argparse
import hashlib
import random
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
import redis

from tests.jobs.helpers import DIGITS, files_of, job_keys, npy
from tests.refusals import REFUSALS
from tests.s3 import SeaweedFS
from tests.stack import Stack, wait_for
from tsne_jobs.arrays.in_redis import STAGING_SECONDS
from tsne_jobs.settings import MIB

# As float64, so that all but the tiniest inputs are large enough to leave Redis.
ROWS = DIGITS.astype(float)
LEASE_SECONDS = 2
CALLERS = 6
# The weight, the path, the rows and the parameters of each kind of job. MAP stands for a finished fit.
KINDS = {
    "tiny": (30, "/v1/jobs", ROWS[:100], {}),
    "3-D": (15, "/v1/jobs", ROWS[:300], {"n_components": 3}),
    "pca": (10, "/v1/jobs", ROWS, {"algorithm": "pca", "keep_data": False}),
    "large": (10, "/v1/jobs", ROWS, {"max_iter": 1000}),
    "data_from": (10, "/v1/jobs", None, {"data_from": "MAP", "perplexity": 10}),
    "align_to": (5, "/v1/jobs", ROWS[:550], {"align_to": "MAP"}),
    "transform": (15, "/v1/jobs/MAP/transform", ROWS[-20:], {}),
    "canceled": (5, "/v1/jobs", ROWS, {"max_iter": 100_000}),
}


class Caller:
    """Does what a careful client does: it repeats a request, under one key, until it has an answer."""

    def __init__(self, stack):
        self.http = stack.http
        self.map_id = self.ask("POST", "/v1/jobs?wait=60", content=npy(ROWS[:500])).json()["id"]

    def ask(self, method, path, **request):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                response = self.http.request(method, path, **request)
                if response.status_code != 503:
                    return response
            time.sleep(0.1)
        raise TimeoutError(f"{method} {path}")

    def run_job(self, key, kind):
        """Return the job as it ended and its result's digest, and delete it."""
        _, path, rows, params = KINDS[kind]
        response = self.ask(
            "POST",
            path.replace("MAP", self.map_id),
            params={name: self.map_id if value == "MAP" else value for name, value in params.items()},
            content=None if rows is None else npy(rows),
            headers={"Idempotency-Key": key},
        )
        path = f"/v1/jobs/{response.raise_for_status().json()['id']}"
        if kind == "canceled":
            self.ask("GET", f"{path}?wait=1")
            self.ask("POST", f"{path}/cancel")
        for _ in range(3):
            job = self.ask("GET", f"{path}?wait=60").raise_for_status().json()
            if job["finished_at"]:
                break
        result = self.ask("GET", f"{path}/result?format=npy")
        self.ask("DELETE", path)
        return job, hashlib.sha256(result.content).hexdigest() if result.is_success else None


def some_worker(stack, rng):
    return rng.choice([part for part in stack.up.process.children() if "worker" in part.cmdline()])


def freeze_worker(stack, rng):
    worker = some_worker(stack, rng)
    family = [worker, *worker.children()]
    for process in family:
        process.suspend()
    time.sleep(2 * LEASE_SECONDS)
    for process in family:
        process.resume()


def make_redis_refuse(stack, rng):
    with rng.choice(list(REFUSALS.values()))(stack.redis_url):
        time.sleep(0.5)


def freeze(process, seconds):
    process.suspend()
    time.sleep(seconds)
    process.resume()


def unmount_folder(stack, rng):
    folder = stack.settings["data_dir"] / "arrays"
    away = folder.rename(stack.folder / "unmounted")
    time.sleep(1)
    away.rename(folder)


def restart_s3(stack, rng):
    stack.s3.kill()
    stack.s3.start()


STORAGE_FAULTS = {
    "folder": {"take the folder away": unmount_folder},
    "s3": {"kill S3": restart_s3, "freeze S3": lambda stack, rng: freeze(stack.s3.program.process, 2)},
}
FAULTS = {
    "make Redis refuse": make_redis_refuse,
    "freeze Redis": lambda stack, rng: freeze(stack.part("redis"), 2),
    "kill a pool process": lambda stack, rng: some_worker(stack, rng).children()[0].kill(),
    "kill a worker": lambda stack, rng: some_worker(stack, rng).kill(),
    "stop a worker": lambda stack, rng: some_worker(stack, rng).terminate(),
    "freeze a worker": freeze_worker,
    "kill the API": lambda stack, rng: stack.part("api").children()[0].kill(),
    "kill Redis": lambda stack, rng: stack.part("redis").kill(),
    "cut connections": lambda stack, rng: stack.redis.client_kill_filter(_type="normal"),
}


def inject(stack, rng):
    """Inject one fault, choosing again while its victim is still down from the last."""
    while True:
        faults = FAULTS | STORAGE_FAULTS["s3" if stack.s3 else "folder"]
        name = rng.choice(list(faults))
        with suppress(psutil.Error, IndexError, AttributeError, redis.RedisError):
            faults[name](stack, rng)
            return name


def run_jobs(stack, caller, rng, n_jobs, n_faults):
    """Return each job's kind, record and digest, and the faults that struck meanwhile."""
    kinds = rng.choices(list(KINDS), [kind[0] for kind in KINDS.values()], k=n_jobs)
    run, faults, ended = rng.getrandbits(64), Counter(), []
    with ThreadPoolExecutor(CALLERS) as pool:
        # Handed out in rounds, or quick jobs would all end during the first few faults.
        for numbers in np.array_split(range(n_jobs), max(n_faults, 1)):
            round_ = {pool.submit(caller.run_job, f"{run}-{n}", kinds[n]): kinds[n] for n in numbers}
            strike_after = rng.randrange(len(round_) // 2)
            for count, future in enumerate(as_completed(round_)):
                ended.append((round_[future], *future.result()))
                if n_faults and count == strike_after:
                    faults[inject(stack, rng)] += 1
    return ended, faults


def memory(stack):
    """Return the MiB resident in all the service's processes, once every worker is warm."""
    wait_for(lambda: all(lane.warm_workers == 2 for lane in stack.store.statistics().lanes.values()))
    return sum(process.memory_info().rss for process in stack.up.family()) // MIB


def memory_grows(stack, caller, rng, n_jobs):
    """A restart would hide a leak, so memory is watched over further jobs, with no faults."""
    levels = []
    for _ in range(4):
        run_jobs(stack, caller, rng, n_jobs, n_faults=0)
        levels.append(memory(stack))
    print(f"MiB resident after each further {n_jobs} jobs: {levels}")
    return levels[-1] > 1.05 * levels[1]


def check(stack, ended):
    """Return the count of each way in which the promise was broken."""
    counters = stack.store.statistics().counters
    accepted, endings = (
        sum(count for name, count in counters.items() if name.startswith(prefix)) - 1  # less the map
        for prefix in ("submitted:", "outcome:")
    )
    commits = Counter(line["job_id"] for line in stack.up.log_lines() if line["message"] == "Job succeeded")
    digests = defaultdict(set)
    for kind, _, digest in ended:
        digests[kind] |= {digest} - {None}
    return {
        "lost": sum(
            not job["finished_at"] or (job["status"] == "succeeded") != bool(digest)
            for _, job, digest in ended
        ),
        "accepted twice": int(accepted - len(ended)),
        "ended twice": int(endings - accepted),
        "committed twice": sum(count > 1 for count in commits.values()),
        "failed but by dead workers": sum(
            bool(job["error"]) and job["error"]["code"] != "worker_lost" for _, job, _ in ended
        ),
        "kinds with differing bytes": sum(len(seen) > 1 for seen in digests.values()),
    }


@contextmanager
def service(store):
    settings = {"workers": 2, "lease_seconds": LEASE_SECONDS, "small_job_seconds": 0.1}
    with ExitStack() as running:
        folder, s3 = Path(running.enter_context(tempfile.TemporaryDirectory())), None
        if store == "s3":
            (folder / "s3").mkdir()
            s3 = running.enter_context(SeaweedFS(folder / "s3"))
            settings["storage_url"] = s3.url("soak")
        stack = running.enter_context(Stack(folder, **settings))
        stack.s3 = s3
        yield stack


def leftovers(stack):
    """Return the keys and files that remain, once a killed writer's staged blobs have had time to go."""
    deadline = time.monotonic() + STAGING_SECONDS + 5
    while (left := job_keys(stack.redis) + files_of(stack.store)) and time.monotonic() < deadline:
        time.sleep(1)
    return left


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--store", choices=list(STORAGE_FAULTS), default="folder")
    parser.add_argument("--skip-memory", action="store_true")
    arguments = parser.parse_args()
    rng, started = random.Random(arguments.seed), time.monotonic()

    with service(arguments.store) as stack:
        caller = Caller(stack)
        ended, faults = run_jobs(stack, caller, rng, arguments.jobs, arguments.faults)
        caller.ask("GET", "/v1/jobs")
        print(f"{len(ended)} jobs under {faults.total()} faults in {time.monotonic() - started:.0f} s")
        print(f"Faults {dict(faults)}")
        print(f"Ended as {dict(Counter(job['status'] for _, job, _ in ended))}")
        print(f"Attempts {dict(sorted(Counter(job['attempt'] for _, job, _ in ended).items()))}")
        broken = check(stack, ended)

        if not arguments.skip_memory:
            broken["memory grew by over 5%"] = int(memory_grows(stack, caller, rng, arguments.jobs // 8))
        caller.ask("DELETE", f"/v1/jobs/{caller.map_id}")
        broken["keys and files left"] = len(leftovers(stack))
    print(broken)
    raise SystemExit(any(broken.values()))


if __name__ == "__main__":
    main()
