"""Warnings for a map that is likely to mislead, each with its remedy."""

import reprlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tsne_base.arrays import power_of_two
from tsne_base.errors import Notice
from tsne_base.matrices import Matrix, is_dense
from tsne_core.planning.options import Options
from tsne_core.planning.plan import is_graph
from tsne_core.planning.values import neighbor_counts
from tsne_core.preparing.prepared import Prepared

MIN_SEARCH_RECALL = 0.95
MIN_TRUSTWORTHINESS = 0.8
MIN_ITERATIONS = 100
REPEATED_SHARE = 0.05
REMOTE = 1000  # times the median row's distance from the centre
SAMPLE_ROWS = 500


def about_input(
    data: Matrix, names: Sequence[str] | None, prepared: Prepared, options: Options
) -> Iterator[Notice]:
    n_repeats = data.shape[0] - prepared.space.n_rows
    if n_repeats > REPEATED_SHARE * data.shape[0]:
        yield Notice(
            "repeated_rows",
            f"{n_repeats:,} of {data.shape[0]:,} rows repeat an earlier one and share its point, so the map "
            "does not show how common a row is. Count the rows at each point if that matters.",
        )
    if count := prepared.preparation.n_directionless:
        kind = "all-zero" if options.metric == "cosine" else "constant"
        yield Notice(
            "rows_without_direction",
            f"{options.metric} is not defined for {count:,} {kind} row(s). They count as unrelated to "
            "every other row, at distance 1, so their place means little. Remove them, or use "
            "metric=euclidean.",
        )
    if (remote := np.flatnonzero(prepared.remoteness > REMOTE)).size:
        yield Notice(
            "remote_rows",
            f"{remote.size:,} row(s), from row {prepared.input_rows[remote[0]]}, lie over {REMOTE:,} times "
            "farther out than the rest, which the map cannot show. If they hold a fill value for missing "
            "data, remove them.",
        )
    if (column := _dominant_column(data, options)) is not None:
        feature = f"Column {reprlib.repr(names[column])}" if names else f"Feature {column} (from 0)"
        yield Notice(
            "dominant_column",
            f"{feature} varies so much more than others that they hardly affect the map. "
            "If the columns have different units, set standardize=true.",
        )
    if is_graph(data, options) and (count := int((neighbor_counts(data) < max(options.perplexities)).sum())):
        yield Notice(
            "few_neighbors",
            f"{count:,} row(s) have fewer neighbours in the graph than the perplexity, and weigh those "
            "they have equally. Send more neighbours for each row, or lower the perplexity.",
        )


def about_map(quality: dict[str, Any], options: Options) -> Iterator[Notice]:
    recall, trust = quality["search_recall"], quality["trustworthiness"]
    if recall is not None and recall < MIN_SEARCH_RECALL:
        yield Notice(
            "low_search_recall",
            f"The search found only {recall:.0%} of the true neighbours. Reduce the data with "
            "pca_components, or send your own neighbour graph with metric=precomputed.",
        )
    if options.algorithm == "pca":
        return
    if int(options.max_iter) < MIN_ITERATIONS:
        yield Notice(
            "few_iterations", f"{options.max_iter} iterations leave a map unfinished. Leave max_iter out."
        )
    elif trust is not None and trust < MIN_TRUSTWORTHINESS:
        yield Notice(
            "low_trustworthiness",
            f"Trustworthiness is {trust:.2f}: many neighbours on the map are strangers in the data, so "
            "its clusters may be chance. Try another metric, fewer noisy columns, or n_components=3.",
        )


def _dominant_column(data: Matrix, options: Options) -> int | None:
    """Find a column that outweighs all the others together, or that dwarfs half of them."""
    if options.standardize or options.metric in ("precomputed", "hamming", "jaccard"):
        return None
    sample = data[:: data.shape[0] // SAMPLE_ROWS + 1].astype(float)
    if is_dense(sample):
        columns = np.arange(sample.shape[1])
        variances = (sample / power_of_two(np.abs(sample).max())).var(axis=0)
    else:
        columns, places = np.unique(sample.indices, return_inverse=True)
        values = sample.data / power_of_two(np.abs(sample.data).max(initial=0))
        means, squares = (np.bincount(places, values**power) / sample.shape[0] for power in (1, 2))
        variances = squares - means**2
    varying = variances[variances > 0]
    if len(varying) < 2:
        return None
    largest = varying.max()
    dominates = largest > 5**2 * (varying.sum() - largest) or largest > 100**2 * np.median(varying)
    return int(columns[variances.argmax()]) if dominates else None
