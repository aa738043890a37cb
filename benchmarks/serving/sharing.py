"""How quickly the service starts, answers, shares, cancels and recovers, with default settings.

python -m benchmarks.serving.sharing DATA_FOLDER [PART ...]

The folder holds mnist1m.npz, mnist70k.npz and mnist.npz (raw pixels), each with a matrix `X`.
"""

import argparse
import statistics
import tempfile
import time
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np

from tests.jobs.helpers import DIGITS, ENDLESS, coordinates, npy, read, submit, wait_until_optimizing
from tests.stack import Stack, wait_for

STAGES = ("loading", "preparing", "searching", "calibrating", "optimizing", "scoring")


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def round_trip(stack, data, **params):
    """Return the seconds from the POST to the fetched coordinates, and those that the core took."""
    started = time.perf_counter()
    job = submit(stack, data, **params)
    coordinates(stack, job)
    elapsed = time.perf_counter() - started
    return elapsed, sum(value for stage, value in read(stack, job)["timings"].items() if stage != "loading")


def show_round_trips(title, repeats, stack, data, **params):
    totals, cores = zip(*(round_trip(stack, data, **params) for _ in range(repeats)), strict=True)
    total, core, worst = (
        1000 * value for value in (statistics.median(totals), statistics.median(cores), max(totals))
    )
    print(f"{title}: median {total:,.1f} ms (the core's {core:,.1f} ms), worst of {repeats} {worst:,.1f} ms")


def start_up(stack, _):
    stop = seconds(stack.up.stop)
    print(f"Stop: {stop:.2f} s. Start, until every worker is warm: {seconds(stack.start):.2f} s")


def latency(stack, folder):
    mnist = np.load(folder / "mnist70k.npz")["X"]
    show_round_trips("100 rows", 50, stack, DIGITS[:100])
    show_round_trips("Digits", 5, stack, DIGITS)
    show_round_trips("10,000 rows", 3, stack, mnist[:10_000])
    show_round_trips("70,000 rows", 1, stack, mnist)
    to = f"/v1/jobs/{submit(stack, mnist[:60_000], wait=60)}/transform"
    round_trip(stack, mnist[-1:], to=to)
    show_round_trips("One row placed on a map of 60,000", 50, stack, mnist[-1:], to=to)


def trying_again(stack, folder):
    pixels = np.load(folder / "mnist.npz")["X"]
    first, _ = round_trip(stack, pixels)
    stored = stack.store.list_jobs("default", limit=1).jobs[0].id
    second, _ = round_trip(stack, None, data_from=stored, random_state=1)
    print(f"Raw pixels: {first:.1f} s, then by data_from {second:.1f} s ({second / first:.0%})")


def sharing(stack, folder):
    to = f"/v1/jobs/{submit(stack, DIGITS, wait=60)}/transform"
    million = submit(stack, np.load(folder / "mnist1m.npz")["X"])
    waiting = [submit(stack, **ENDLESS) for _ in range(2)]
    wait_for(lambda: read(stack, million)["progress"]["stage"] == "searching")
    show_round_trips("Digits, while a million rows run and two jobs wait", 10, stack, DIGITS)
    show_round_trips("One row placed, likewise", 50, stack, DIGITS[:1], to=to)
    assert read(stack, million)["status"] == "running"
    for job in (*waiting, million):
        stack.http.delete(f"/v1/jobs/{job}")


def cancelling(stack, folder):
    """Time each cancel until the worker has logged that it let go."""
    rows = np.load(folder / "mnist1m.npz")["X"]
    stored = submit(stack, rows)
    stack.http.post(f"/v1/jobs/{stored}/cancel")
    for stage in STAGES:
        # One iteration, so that scoring is soon reached.
        job = submit(stack, None, data_from=stored, **({"max_iter": 1} if stage == "scoring" else {}))
        reached = wait_for(partial(stage_from, stack, job, stage), 600)
        asked = time.time()
        stack.http.post(f"/v1/jobs/{job}/cancel")
        if reached != "done":
            delay = wait_for(partial(dropped_at, stack, job)) - asked
            print(f"Cancel while {reached}, {len(rows):,} rows: {delay:.2f} s")


def stage_from(stack, job, first):
    """Return the job's stage if that is `first` or a later one: a short stage can pass unseen."""
    stage = read(stack, job)["progress"]["stage"]
    return stage in (*STAGES[STAGES.index(first) :], "done") and stage


def dropped_at(stack, job):
    lines = [
        line for line in stack.up.log_lines() if line.get("job_id") == job and "dropped" in line["message"]
    ]
    return lines and datetime.fromisoformat(lines[0]["time"]).timestamp()


def take_over(stack, _):
    """A second worker stands by. The supervisor brings back the one that is harmed."""
    faults = {
        "its pool process is killed": lambda worker: worker.children()[0].kill(),
        "its worker gets SIGTERM": lambda worker: worker.terminate(),
        "its worker is killed": lambda worker: worker.kill(),
    }
    for name, harm in faults.items():
        job = submit(stack, **ENDLESS)
        wait_until_optimizing(stack, job)
        first_start, spare = read(stack, job)["started_at"], stack.add_worker("large")
        harm(stack.part("large"))
        delay = seconds(wait_for, partial(has_restarted, stack, job, first_start))
        print(f"Running again after {name}: {delay:.2f} s")
        stack.http.delete(f"/v1/jobs/{job}")
        spare.stop()


def has_restarted(stack, job, first_start):
    return read(stack, job)["started_at"] not in (None, first_start)


def outage(stack, _):
    redis = stack.part("redis")
    redis.suspend()
    try:
        response = stack.http.post("/v1/jobs", content=npy(DIGITS))
    finally:
        redis.resume()
    print(f"{response.status_code} while Redis is frozen: {response.elapsed.total_seconds():.2f} s")


PARTS = {
    part.__name__: part for part in (start_up, latency, trying_again, sharing, cancelling, take_over, outage)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        for name in arguments.parts:
            PARTS[name](stack, arguments.folder)


if __name__ == "__main__":
    main()
