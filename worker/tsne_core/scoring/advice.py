"""Warnings for a map that is likely to mislead, each with its remedy."""

import reprlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tsne_base.arrays import power_of_two
from tsne_base.errors import Notice
from tsne_base.matrices import Matrix, is_dense
from tsne_core.planning.distances import is_graph, neighbor_counts
from tsne_core.planning.params import Geometry, Params
from tsne_core.preparing.prepared import PreparedRows

MIN_SEARCH_RECALL, MIN_SEARCH_WEIGHT = 0.95, 0.9
MIN_TRUSTWORTHINESS = 0.8
MIN_ITERATIONS = 100
REPEATED_SHARE = 0.05
REMOTE = 1000  # times the median row's distance from the centre
SAMPLE_ROWS = 500
TIMES_ALL_OTHERS, TIMES_THE_MEDIAN = 5, 100  # a dominant column's standard deviation


def about_input(
    data: Matrix, names: Sequence[str] | None, prepared: PreparedRows, params: Params
) -> Iterator[Notice]:
    geometry = params.geometry
    n_repeats = data.shape[0] - prepared.space.n_rows
    if n_repeats > REPEATED_SHARE * data.shape[0]:
        yield Notice(
            "repeated_rows",
            f"{n_repeats:,} of {data.shape[0]:,} rows repeat an earlier one and share its point, so the map "
            "does not show how common a row is. Count the rows at each point if that matters.",
        )
    if count := prepared.preprocessor.n_directionless:
        kind = "all-zero" if geometry.metric == "cosine" else "constant"
        yield Notice(
            "rows_without_direction",
            f"{geometry.metric} is not defined for {count:,} {kind} row(s). They count as unrelated to "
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
    if (column := _dominant_column(data, geometry)) is not None:
        feature = f"Column {reprlib.repr(names[column])}" if names else f"Feature {column} (from 0)"
        yield Notice(
            "dominant_column",
            f"{feature} varies so much more than others that they hardly affect the map. "
            "If the columns have different units, set standardize=true.",
        )
    if count := _count_short_of_neighbors(data, params):
        yield Notice(
            "few_neighbors",
            f"{count:,} row(s) have fewer neighbours in the graph than the perplexity, and weigh those "
            "they have equally. Send more neighbours for each row, or lower the perplexity.",
        )


def about_map(quality: dict[str, Any], params: Params) -> Iterator[Notice]:
    recall, weight, trust = quality["search_recall"], quality["search_weight"], quality["trustworthiness"]
    if recall is not None and (recall < MIN_SEARCH_RECALL or weight < MIN_SEARCH_WEIGHT):
        yield Notice(
            "low_search_recall",
            f"The search found only {recall:.0%} of the rows' ten nearest neighbours, and {weight:.0%} of "
            "the weight of all their neighbours. That happens when most rows are about equally far apart. "
            "Reduce the data with pca_components, or send your own neighbour graph with metric=precomputed.",
        )
    if params.descent is None:
        return
    if params.descent.max_iter < MIN_ITERATIONS:
        yield Notice(
            "few_iterations",
            f"{params.descent.max_iter} iterations leave a map unfinished. Leave max_iter out.",
        )
    elif trust is not None and trust < MIN_TRUSTWORTHINESS:
        yield Notice(
            "low_trustworthiness",
            f"Trustworthiness is {trust:.2f}: many neighbours on the map are strangers in the data, so "
            "its clusters may be chance. Try another metric, fewer noisy columns, or n_components=3.",
        )


def _count_short_of_neighbors(data: Matrix, params: Params) -> int:
    if params.descent is None or not is_graph(data, params.geometry):
        return 0
    return int((neighbor_counts(data) < max(params.descent.perplexities)).sum())


def _dominant_column(data: Matrix, geometry: Geometry) -> int | None:
    """Find a column that outweighs all the others together, or that dwarfs half of them."""
    if geometry.standardize or geometry.is_precomputed or geometry.counts_differences:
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
    outweighs_all = largest > TIMES_ALL_OTHERS**2 * (varying.sum() - largest)
    dwarfs_half = largest > TIMES_THE_MEDIAN**2 * np.median(varying)
    return int(columns[variances.argmax()]) if outweighs_all or dwarfs_half else None
