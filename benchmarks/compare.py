"""The service through HTTP, beside each peer's bare fit, with every map's quality.

python -m benchmarks.compare DATA_FOLDER [CASE ...]

The folder holds a NAME.npz for each case, with a matrix `X` and maybe labels `y`.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import (
    WORK,
    by_peer,
    core_seconds,
    load,
    median_run,
    print_header,
    print_row,
    service,
    through_http,
)
from benchmarks.scoring import Scorer

H2PACK_EXACT, H2PACK_FAISS, H2PACK_DESCENT = (
    ("tsne-h2pack", {"knn_method": name}) for name in ("exact", "faiss", "pynndescent")
)
INTELEX, MANIFOLDS = ("scikit-learn-intelex", {}), ("manifolds-rs", {})
CLASSICS = [("openTSNE", {}), ("scikit-learn", {})]
SEEDS = range(3)
# A peer is stopped once it has taken this much longer than the fastest so far.
PATIENCE = 1.1


class Case(NamedTuple):
    data: str
    peers: list  # the likely fastest first
    n_components: int = 2
    metric: str = "euclidean"
    reference_seeds: int = 1  # runs of openTSNE, which set the quality floor
    peers_finish: bool = False


CASES = {
    "digits": Case("digits", [INTELEX, MANIFOLDS, H2PACK_EXACT, *CLASSICS], reference_seeds=3),
    "mnist10k": Case(
        "mnist10k", [H2PACK_FAISS, H2PACK_EXACT, INTELEX, MANIFOLDS, *CLASSICS], reference_seeds=3
    ),
    "mnist70k": Case("mnist70k", [H2PACK_FAISS, INTELEX, MANIFOLDS], peers_finish=True),
    "mnist70k-3d": Case("mnist70k", [H2PACK_FAISS], n_components=3),
    "mnist-pixels": Case("mnist", [H2PACK_DESCENT, MANIFOLDS]),
    "glove": Case("glove50_50k", [H2PACK_FAISS, INTELEX, MANIFOLDS], metric="cosine"),
    "covertype": Case("covertype_50k", [H2PACK_FAISS, INTELEX, MANIFOLDS]),
    "flow": Case("flow_flowsom", [H2PACK_FAISS, H2PACK_EXACT, INTELEX, MANIFOLDS]),
    "text": Case("text384", [H2PACK_FAISS, H2PACK_EXACT, INTELEX, MANIFOLDS], metric="cosine"),
    "sentences": Case("wordnet", [H2PACK_FAISS, H2PACK_DESCENT]),
    "mnist1m": Case("mnist1m", [H2PACK_FAISS], reference_seeds=0),
}


def reference_map(name, case, data, seed):
    """Return openTSNE's map at its defaults. It is slow and not timed, so it is kept between runs."""
    path = WORK / f"reference-{name}-{seed}.npy"
    if not path.exists():
        solid = {"n_components": 3, "negative_gradient_method": "bh"} if case.n_components == 3 else {}
        np.save(
            path, by_peer("openTSNE", {"metric": case.metric, "random_state": seed, **solid}, data).embedding
        )
    return np.load(path)


def mean_scores(scorer, embeddings):
    scores = [scorer(embedding) for embedding in embeddings]
    return {name: np.mean([score[name] for score in scores]) for name in scores[0]}


def below_floor(ours, floor):
    shortfalls = {
        "KL": ours["kl"] > 1.01 * floor["kl"],
        "recall": ours["recall"] < floor["recall"] - 0.005,
        "label error": ours["error"] > floor["error"] + 0.003,
        "global correlation": ours["global"] < floor["global"] - 0.05,
    }
    return [name for name, is_short in shortfalls.items() if is_short]


def show(program, seconds, scores=None):
    print_row(program, seconds, *(f"{value:.3f}" for value in scores.values()) if scores else [""] * 4)


def compare(stack, folder, name, with_reference, n_peers):
    case = CASES[name]
    data, labels = load(folder, case.data)
    # Not every peer has cosine. Among unit rows, Euclidean neighbours are the same ones.
    plain = (
        data / np.linalg.norm(data.astype(np.float32), axis=1, keepdims=True)
        if case.metric == "cosine"
        else data
    )
    scorer = Scorer(plain, labels)
    print_header(name, "Seconds", "KL", "Recall", "Label error", "Global")

    params = {"n_components": case.n_components, "metric": case.metric}
    runs = [through_http(stack, data, random_state=seed, **params) for seed in SEEDS]
    typical, ours = median_run(runs), mean_scores(scorer, [run.embedding for run in runs])
    show("tsne-service", f"{typical.seconds:.3f}", ours)
    np.save(WORK / f"map-{name}.npy", runs[0].embedding)

    fastest = None
    for peer, settings in case.peers[:n_peers]:
        limit = None if fastest is None or case.peers_finish else PATIENCE * fastest + 1
        repeats = 3 if len(data) < 5000 else 1
        run = min(
            (
                by_peer(peer, {"n_components": case.n_components, **settings}, plain, limit)
                for _ in range(repeats)
            ),
            key=lambda run: run.seconds,
        )
        title = ", ".join([peer, *settings.values()])
        if run.embedding is None:
            show(title, f"over {run.seconds:.1f}")
        else:
            show(title, f"{run.seconds:.3f}", scorer(run.embedding))
            fastest = min(run.seconds, fastest or run.seconds)

    verdict = "no reference"
    if with_reference and case.reference_seeds:
        floor = mean_scores(
            scorer, [reference_map(name, case, data, seed) for seed in range(case.reference_seeds)]
        )
        show("openTSNE, the reference", "", floor)
        verdict = (
            f"below the floor in {', '.join(short)}"
            if (short := below_floor(ours, floor))
            else "at the floor"
        )
    print(f"\n{fastest / typical.seconds:.1f}x the fastest peer; {verdict}.")
    print(f"Our runs: {[round(run.seconds, 3) for run in runs]}.")
    print(f"The service adds {typical.seconds / core_seconds(typical.job) - 1:.0%}.", typical.job["timings"])
    print("The first run's own scores:", runs[0].job["quality"])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; by default all")
    parser.add_argument("--no-reference", action="store_true", help="skip openTSNE's slow reference maps")
    parser.add_argument("--peers", type=int, help="run only so many peers, the likely fastest first")
    arguments = parser.parse_args()
    with service() as stack:
        for name in arguments.cases or CASES:
            compare(stack, arguments.folder, name, not arguments.no_reference, arguments.peers)


if __name__ == "__main__":
    main()
