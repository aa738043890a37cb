"""How well a map keeps its data's structure, scored on samples where the whole would take long."""

from typing import Any, SupportsFloat

import numpy as np
from numba import prange

from tsne_base.blocks import blocks
from tsne_core.neighbors.on_map import MapIndex
from tsne_core.neighbors.space import Nearest
from tsne_core.preparing.prepared import PreparedRows
from tsne_core.primitives.jit import parallel_kernel
from tsne_core.progress import Advance, within
from tsne_core.scoring.check import InputCheck

MAP_SCORES = ("neighbor_recall", "trustworthiness", "global_correlation")
RECALL_ROWS = 1000
ROWS_PER_REPORT = 200_000


def score_maps(
    prepared: PreparedRows,
    found: Nearest,
    weight_found: float | None,
    embedding: np.ndarray,
    pca: np.ndarray | None,
    advance: Advance,
) -> tuple[dict[str, Any], np.ndarray]:
    """Score a map and its linear baseline; also return the share of its own neighbours that each row keeps.

    `found` holds each row's nearest rows by the search, and `weight_found` is its own measure of them.
    """
    n_rows = prepared.space.n_rows
    maps = [embedding] if pca is None or pca is embedding else [embedding, pca]
    indexes = [MapIndex(layout) for layout in maps]
    advance(0.2)
    kept = np.empty(n_rows, np.float32)
    for block in blocks(n_rows, ROWS_PER_REPORT):
        rows = indexes[0].order[block]
        kept[rows] = _kept_shares(indexes[0], found, rows)
        advance(0.2 + 0.3 * block.stop / n_rows)
    recalls = [
        kept.mean(),
        *(_kept_shares(index, found, index.evenly_spread(RECALL_ROWS)).mean() for index in indexes[1:]),
    ]

    search_recall = None
    if prepared.space.knows_all_pairs:
        check = InputCheck(prepared, found, indexes, within(advance, 0.5, 1))
        search_recall = check.search_recall()
        by_map: list[tuple[Any, ...]] = [
            (
                np.clip(recall - check.recall_error(which), 0, 1),
                check.trustworthiness(which),
                check.global_correlation(layout),
            )
            for which, (recall, layout) in enumerate(zip(recalls, maps, strict=True))
        ]
    else:  # a graph is its own truth, and has no long distances
        by_map = [(recall, None, None) for recall in recalls]
    scores = [dict(zip(MAP_SCORES, map(rounded, values), strict=True)) for values in by_map]
    return {
        "search_recall": rounded(search_recall),
        "search_weight": rounded(weight_found),
        **scores[0],
        "pca": None if pca is None else scores[-1],
    }, kept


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
