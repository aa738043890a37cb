"""Time and memory against rows and threads, and how well `dry_run` foresees them. Draws the docs' chart.

python -m benchmarks.scaling DATA_FOLDER
"""

import os
import re
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure

from benchmarks.harness import (
    HERE,
    core_seconds,
    encode,
    load,
    median_run,
    print_header,
    print_row,
    service,
    through_http,
)

SIZES = (100, 1000, 10_000, 100_000, 1_000_000)
AVX2_ONLY = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "OPENBLAS_CORETYPE": "Haswell"}


def print_estimates_header():
    print_header("Input", "Seconds", "Peak GB", "Estimated time, over", "Estimated memory, over", "Scoring")


def measure(stack, title, data, **params):
    """Print and return a job's seconds, with the peak memory of the process that ran it."""
    estimate = stack.http.post("/v1/jobs", params={"dry_run": True, **params}, content=encode(data)).json()[
        "estimate"
    ]
    pool = [
        Path(f"/proc/{child.pid}") for lane in ("small", "large") for child in stack.part(lane).children()
    ]
    for process in pool:
        (process / "clear_refs").write_text("5")  # resets the peak
    run = median_run([through_http(stack, data, **params) for _ in range(3 if data.size < 10**6 else 1)])
    peak = max(
        int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) * 1024 for process in pool
    )
    foreseen = estimate["seconds"] / core_seconds(run.job), estimate["memory_bytes"] / peak
    scoring = run.job["timings"]["scoring"] / core_seconds(run.job)
    print_row(
        title,
        f"{run.seconds:.3f}",
        f"{peak / 1e9:.2f}",
        *(f"{ratio:.2f}" for ratio in foreseen),
        f"{scoring:.0%}",
    )
    return run.seconds


def draw(seconds):
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.loglog(SIZES, seconds, "o-")
    for size, value in zip(SIZES, seconds, strict=True):
        axes.annotate(f"{value:.2g} s", (size, value), xytext=(-4, 7), textcoords="offset points", ha="right")
    axes.set(xlabel="Rows of 50 columns", ylabel="Seconds from POST to coordinates")
    axes.margins(0.12)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(HERE.parent / "docs" / "images" / "scaling.png", dpi=130)


def main(folder):
    million = load(folder, "mnist1m")[0]
    order = np.random.default_rng(0).permutation(len(million))
    with service() as stack:
        print_estimates_header()
        seconds = [measure(stack, f"{size:,} rows", million[np.sort(order[:size])]) for size in SIZES]
    draw(seconds)

    rows = load(folder, "mnist70k")[0]
    settings = {"every core": {}, "one thread": {"NUMBA_NUM_THREADS": "1"}}
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        settings["AVX2 only"] = AVX2_ONLY
    print_header("mnist70k", "Seconds")
    for title, variables in settings.items():
        with patch.dict(os.environ, variables), service() as stack:
            print_row(title, f"{median_run([through_http(stack, rows) for _ in range(3)]).seconds:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
