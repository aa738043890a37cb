"""How long a status read takes while many long polls are open, beside the same read with none open.

python -m benchmarks.serving.polling [--polls 200] [--seconds 5]
"""

import argparse
import select
import tempfile
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

from tests.stack import Stack

TARGET_MILLISECONDS = 20


def read_times(port: int, path: str, seconds: float) -> np.ndarray:
    """Return the milliseconds of each read. They follow one another, so no stall can fall between two."""
    moments = [time.perf_counter()]
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        while moments[-1] - moments[0] < seconds:
            connection.request("GET", path)
            response = connection.getresponse()
            assert response.status == 200, response.read()
            response.read()
            moments.append(time.perf_counter())
    return 1000 * np.diff(moments)


def measure(stack: Stack, n_polls: int, seconds: float) -> None:
    port = stack.settings["port"]
    path = stack.http.post("/v1/jobs", json={"data": np.eye(10).tolist()}).headers["Location"]
    alone = read_times(port, path, seconds)
    with ExitStack() as cleanup:
        polls = [cleanup.enter_context(closing(HTTPConnection("127.0.0.1", port))) for _ in range(n_polls)]
        for poll in polls:
            poll.request("GET", path, headers={"Prefer": "wait=60"})
        time.sleep(1)
        beside = read_times(port, path, seconds)
        answered, _, _ = select.select([poll.sock for poll in polls], [], [], 0)
        assert not answered, f"{len(answered)} polls were no longer open"
        started = time.perf_counter()
        stack.http.post(f"{path}/cancel")
        assert all(b'"canceled"' in poll.getresponse().read() for poll in polls)
        woken = time.perf_counter() - started

    print("| Open polls | Reads | Median, ms | p99, ms | Worst, ms |\n|---|---|---|---|---|")
    for count, times in ((0, alone), (n_polls, beside)):
        figures = " | ".join(f"{value:.1f}" for value in np.percentile(times, [50, 99, 100]))
        print(f"| {count} | {len(times):,} | {figures} |")
    ratio = np.percentile(beside, 99) / np.percentile(alone, 99)
    print(f"\np99 is {ratio:.1f}x that with no polls; the target is {TARGET_MILLISECONDS} ms.")
    print(f"All {n_polls} polls were answered {1000 * woken:.0f} ms after the job was canceled.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--polls", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=5)
    arguments = parser.parse_args()
    # With no worker the job stays queued, and so the polls stay open.
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), workers=0) as stack:
        measure(stack, arguments.polls, arguments.seconds)


if __name__ == "__main__":
    main()
