"""How well a map keeps its data's structure, scored on samples where the whole would take long."""

from typing import Any, SupportsFloat

import numpy as np
from numba import prange

from tsne_base.blocks import blocks
from tsne_core.neighbors.on_map import MapIndex
from tsne_core.neighbors.space import Nearest, Space
from tsne_core.primitives.jit import parallel_kernel
from tsne_core.primitives.scalars import i32
from tsne_core.progress import Advance, within

MAP_SCORES = ("neighbor_recall", "trustworthiness", "global_correlation")
TRUSTED_NEIGHBORS = 5  # scikit-learn's default
RECALL_ROWS = 1000
TRUST_ROWS = 256
ROWS_PER_REPORT = 200_000
MIN_PAIRS, MAX_PAIRS = 12_000, 50_000


def score_maps(
    space: Space, true: Nearest, embedding: np.ndarray, pca: np.ndarray | None, advance: Advance
) -> tuple[dict[str, Any], np.ndarray]:
    """Score a map and its linear baseline; also return the share of its own neighbours that each row keeps.

    `true` holds each row's nearest rows in the data.
    """
    maps = [embedding] if pca is None or pca is embedding else [embedding, pca]
    indexes = [MapIndex(layout) for layout in maps]
    advance(0.2)
    kept = np.empty(space.n_rows, np.float32)
    for block in blocks(space.n_rows, ROWS_PER_REPORT):
        rows = indexes[0].order[block]
        kept[rows] = _kept_shares(indexes[0], true, rows)
        advance(0.2 + 0.3 * block.stop / space.n_rows)
    recalls = [
        kept.mean(),
        *(_kept_shares(index, true, index.evenly_spread(RECALL_ROWS)).mean() for index in indexes[1:]),
    ]
    trusts: list[float | None] = [None] * len(maps)
    correlations = trusts
    if space.knows_all_pairs:
        trusts = _trustworthiness(space, indexes, within(advance, 0.5, 1))
        correlations = _global_correlations(space, maps)
    by_map = zip(recalls, trusts, correlations, strict=True)
    scores = [dict(zip(MAP_SCORES, map(rounded, values), strict=True)) for values in by_map]
    return {**scores[0], "pca": None if pca is None else scores[-1]}, kept


def rounded(score: SupportsFloat | None) -> float | None:
    return None if score is None else round(float(score), 4)


def _kept_shares(index: MapIndex, true: Nearest, rows: np.ndarray) -> np.ndarray:
    return _overlaps(*true, rows, index.nearest(rows, true.ids.shape[1]).ids)


@parallel_kernel
def _overlaps(
    true_ids: np.ndarray, true_distances: np.ndarray, rows: np.ndarray, near: np.ndarray
) -> np.ndarray:
    shares = np.empty(len(rows), np.float32)
    for query in prange(len(rows)):
        n_true = n_kept = 0
        for place in range(true_ids.shape[1]):
            if true_distances[rows[query], place] < np.inf:  # a row of a graph may have fewer
                n_true += 1
                wanted = true_ids[rows[query], place]
                for found in range(near.shape[1]):
                    n_kept += near[query, found] == wanted
        shares[query] = n_kept / max(n_true, 1)
    return shares


def _trustworthiness(space: Space, indexes: list[MapIndex], advance: Advance) -> list[float | None]:
    """Penalise each neighbour on a map by how far its rank in the data lies beyond k (Venna and Kaski)."""
    k = min(TRUSTED_NEIGHBORS, (space.n_rows - 1) // 2)  # the scale below holds only for k < n / 2
    if k == 0:
        return [1.0] * len(indexes)
    rows = indexes[-1].evenly_spread(TRUST_ROWS)  # the baseline's score varies most from row to row
    near = np.hstack([index.nearest(rows, k).ids for index in indexes])
    ranks = np.empty_like(near)
    for block in space.query_blocks(len(rows)):
        ranks[block] = _ranks(space.distances_from(space.take(rows[block])), rows[block], near[block])
        advance(block.stop / len(rows))
    penalties = (ranks - k).clip(0).reshape(len(rows), len(indexes), k).mean(axis=(0, 2))
    # The worst map shows each row its k farthest, for a mean penalty of (2n - 3k - 1) / 2.
    return list(1 - 2 * penalties / (2 * space.n_rows - 3 * k - 1))


@parallel_kernel
def _ranks(distances: np.ndarray, own: np.ndarray, near: np.ndarray) -> np.ndarray:
    """Rank each listed row by its distance, from 1."""
    ranks = np.ones(near.shape, np.int32)
    width = distances.shape[1]
    for row in prange(len(near)):
        values = distances[row]
        values[own[row]] = np.inf
        for start in range(0, width, 4096):  # a stretch stays in the cache for all the limits
            for place in range(near.shape[1]):
                limit, nearer, stretch = values[near[row, place]], i32(0), values[start : start + 4096]
                for column in range(len(stretch)):
                    nearer = i32(nearer + i32(stretch[column] < limit))
                ranks[row, place] += nearer
    return ranks


def _global_correlations(space: Space, maps: list[np.ndarray]) -> list[float | None]:
    """Return Spearman's correlation between pairs' distances in the data and on each map."""
    first, second = _pairs(space.n_rows)
    in_data = _centred_ranks(space.between(first, second))
    correlations: list[float | None] = []
    for embedding in maps:
        offsets = embedding.take(first, axis=0) - embedding.take(second, axis=0)
        on_map = _centred_ranks(np.square(offsets) @ np.ones(offsets.shape[1], np.float32))
        scale = np.sqrt((in_data @ in_data) * (on_map @ on_map))
        correlations.append(in_data @ on_map / scale if scale else None)
    return correlations


def _pairs(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return all pairs of rows, or random ones in which every row appears about equally often."""
    if n_rows * (n_rows - 1) // 2 <= MIN_PAIRS:
        first, second = np.triu_indices(n_rows, 1)
        return first.copy(), second.copy()
    random = np.random.default_rng(0)
    count = min(max(3 * n_rows, MIN_PAIRS), MAX_PAIRS)
    first = np.arange(count) * n_rows // count
    return first, random.permutation(first)


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    """Rank values about 0; equal ones share a rank. SciPy's version takes longer to import than a fit."""
    _, kind, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts + len(values)) / 2)[kind]
