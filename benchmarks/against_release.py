"""This checkout beside another release, through HTTP: whether the bytes are the same, and the times.

python -m benchmarks.against_release DATA_FOLDER /path/to/the/release/.venv/bin/tsne [CASE ...]
"""

import argparse
from pathlib import Path
from statistics import median

from benchmarks.harness import load, print_header, print_row, service, through_http

CASES = {
    "digits": ("digits", {}),
    "mnist10k": ("mnist10k", {}),
    "mnist70k": ("mnist70k", {}),
    "mnist70k-3d": ("mnist70k", {"n_components": 3}),
    "mnist-pixels": ("mnist", {}),
    "glove": ("glove50_50k", {"metric": "cosine"}),
    "covertype": ("covertype_50k", {}),
    "text": ("text384", {"metric": "cosine"}),
    "sentences": ("wordnet", {}),
    "flow": ("flow_flowsom", {}),
    "repeats": ("skin_245k", {}),
    "sparse": ("healthtweets_tfidf_sparse", {"metric": "cosine"}),
    "transform": ("mnist70k", {}),
    "mnist1m": ("mnist1m", {}),
}
NEW_ROWS = 10_000


def timer(stack, name, data, params):
    """Return a function that runs the case once."""
    if name != "transform":
        return lambda: through_http(stack, data, **params)
    fitted = through_http(stack, data[:-NEW_ROWS], keep=True).job
    return lambda: through_http(stack, data[-NEW_ROWS:], to=fitted["links"]["transform"])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("command", help="the release's `tsne`")
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; by default all")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print_header("Case", "The release, s", "This checkout, s", "Speed", "Same bytes")
    with service(command=[arguments.command]) as release, service() as checkout:
        for name in arguments.cases or CASES:
            data_set, params = CASES[name]
            data = load(arguments.folder, data_set)[0]
            timers = [timer(stack, name, data, params) for stack in (release, checkout)]
            # In turns, so that a drift in the machine's speed touches both alike.
            old, new = zip(*([run() for run in timers] for _ in range(arguments.repeats)), strict=True)
            before, after = (median(run.seconds for run in runs) for runs in (old, new))
            is_same = old[0].embedding.tobytes() == new[0].embedding.tobytes()
            print_row(
                name, f"{before:.3f}", f"{after:.3f}", f"{before / after:.2f}x", "yes" if is_same else "no"
            )


if __name__ == "__main__":
    main()
