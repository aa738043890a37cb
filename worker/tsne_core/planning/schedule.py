"""What each iteration of the optimiser does.

A run has four phases, each a share of `max_iter`. Under strong exaggeration, clusters gather. It then
falls quickly to a mild one, and slowly to the last: while the map is compact, points can still slip past
each other to their neighbours. High momentum spreads the map, and a short calm finish lets it settle.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tsne_core.planning.options import Options

GATHERED, RELEASED, EASED, SPREAD = 0.16, 0.22, 0.47, 0.92  # where each phase ends
MILD_EXAGGERATION = 2.5
CLASSIC_SHARE = 0.25  # with a given rate, exaggeration ends at once, as it does in the literature
# With fewer rows or neighbours, each point feels so few others that repulsion changes as fast as attraction.
SMOOTH_FROM_ROWS, SMOOTH_FROM_PERPLEXITY = 1000, 10


class Step(NamedTuple):
    exaggeration: float
    rate: float  # on n/4 times the gradient
    momentum: float
    damping: float = 0.0  # on the last change in attraction, which stills the fastest oscillations
    # Repulsion and the weak edges change slowly, so they are renewed only every few steps.
    repulsion_interval: int = 1
    weak_interval: int = 1


def default_iterations(n_rows: int) -> int:
    """Small maps have less to average over, and their iterations cost little."""
    return 350 if n_rows < 5000 else 250


def default_early_exaggeration(options: Options) -> float:
    """The Gaussian methods crowd their points already, and gain nothing from it."""
    return max(12 if options.algorithm == "tsne" else 1, options.exaggeration)


def steps(options: Options, n_rows: int) -> Iterator[Step]:
    shares = np.arange(int(options.max_iter)) / int(options.max_iter)
    first, last = float(options.early_exaggeration), float(options.exaggeration)
    mild = max(min(first, MILD_EXAGGERATION * last), min(first, last))
    exaggerations = np.exp(np.interp(shares, [GATHERED, RELEASED, EASED], np.log([first, mild, last])))
    is_smooth = n_rows >= SMOOTH_FROM_ROWS and min(options.perplexities) >= SMOOTH_FROM_PERPLEXITY
    takes_shortcuts = is_smooth and options.method != "exact"

    for share, exaggeration in zip(shares.tolist(), exaggerations.tolist(), strict=True):
        if options.learning_rate != "auto":
            rate = 4 * float(options.learning_rate) / n_rows
            yield Step(first, rate, 0.5) if share < CLASSIC_SHARE else Step(last, rate, 0.8)
        elif options.algorithm != "tsne":
            # Gaussian attraction grows without bound with distance, so it takes shorter steps.
            yield Step(exaggeration, 0.5 / exaggeration, 0.9 if share < SPREAD else 0.5)
        else:
            yield _tuned_step(share, exaggeration, takes_shortcuts)


def _tuned_step(share: float, exaggeration: float, takes_shortcuts: bool) -> Step:
    if share < GATHERED:
        rate, momentum, damping, intervals = 1, 0.8, 0.0, (2, 2)
    elif share < SPREAD:
        rate, momentum, damping, intervals = 2, 0.96, 0.2, (2, 4)
    else:
        rate, momentum, damping, intervals = 1, 0.8, 0.2, (2, 4)
    return Step(
        exaggeration, rate / exaggeration, momentum, damping, *intervals if takes_shortcuts else (1, 1)
    )
