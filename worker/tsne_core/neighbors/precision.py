"""Neighbours that lie too close together, for their distance from the centre, for float32 to tell apart.

A tight cluster far out collapses when its rows are narrowed. It is searched again about a centre of its own.
"""

import numpy as np
from scipy import sparse

from tsne_base.matrices import Matrix, is_dense, row_lengths
from tsne_core.neighbors.exact_pairs import exact_distances
from tsne_core.neighbors.space import Nearest, Neighbors
from tsne_core.planning.params import SCORED_NEIGHBORS, Geometry
from tsne_core.preparing.prepared import PreparedRows, prepare
from tsne_core.primitives.panels import SQUARED
from tsne_core.progress import Advance, within

# Both are fractions of a row's distance from the centre, of which narrowing moves it by about 2^-24.
BLURRED_WITHIN = 2**-17  # a shorter distance is off by over 1%
CLUSTER_RADIUS = 2**-6  # centring on a cluster this small wins back at least six bits


def neighbors(prepared: PreparedRows, k: int, advance: Advance) -> Neighbors:
    """Find each row's k nearest others, as the input's own digits decide them."""
    found = prepared.space.neighbors(k, advance)
    if not may_blur(prepared):
        return found
    is_waiting = _are_blurred(prepared, row_lengths(prepared.rows)[found.order], found.nearest)
    while is_waiting.any():
        distances, radius = _distances_around(
            prepared, prepared.space.take(found.order[[is_waiting.argmax()]])
        )
        distances = distances[found.order]
        cluster = np.flatnonzero(distances <= radius)
        if len(cluster) == prepared.space.n_rows:
            break  # centring left them together, so they are equal
        # Nearer the rim, a row may have neighbours beyond it. It waits for a cluster of its own.
        is_mended = is_waiting[cluster] & (distances[cluster] <= radius / 4)
        _search_cluster(prepared, found, cluster, is_mended, within(advance, 1, 1))
        is_waiting[cluster[is_mended]] = False
    return found


def nearest(prepared: PreparedRows, new_rows: Matrix, queries: Matrix, k: int, advance: Advance) -> Nearest:
    """Find the k nearest to each new row. `queries` are the new rows as they are prepared."""
    found = prepared.space.nearest(queries, k, advance)
    if not may_blur(prepared):
        return found
    for query in np.flatnonzero(_are_blurred(prepared, row_lengths(queries), found)):
        distances, radius = _distances_around(prepared, queries[[query]])
        candidates = np.union1d(np.flatnonzero(distances <= radius), found.ids[query])
        parts = [prepared.exact_rows(candidates), prepared.preprocessor.transform_exactly(new_rows[[query]])]
        rows = np.vstack(parts) if is_dense(queries) else sparse.vstack(parts, format="csr")
        exact = exact_distances(
            prepared.space.metric, rows, np.arange(len(candidates)), np.array(len(candidates))
        )
        best = np.argsort(exact, kind="stable")[:k]
        found.ids[query], found.distances[query] = candidates[best], exact[best]
        advance(1)
    return found


def may_blur(prepared: PreparedRows) -> bool:
    """Whether narrowing can have dropped digits that the input had."""
    geometry = prepared.preprocessor.geometry
    if prepared.rows is None or geometry.counts_differences:
        return False
    # Such rows are not centred until they are compared, so a cluster of them cannot be moved.
    if geometry.metric == "correlation" and not is_dense(prepared.rows):
        return False
    return not np.can_cast(prepared.data.dtype, np.float32)


def _are_blurred(prepared: PreparedRows, lengths: np.ndarray, found: Nearest) -> np.ndarray:
    limits = _as_distance(prepared, BLURRED_WITHIN * lengths)
    return np.count_nonzero(found.distances < limits[:, None], axis=1) >= SCORED_NEIGHBORS


def _distances_around(prepared: PreparedRows, query: Matrix) -> tuple[np.ndarray, float]:
    """Return one row's distance to every row, and the radius of its cluster."""
    radius = _as_distance(prepared, CLUSTER_RADIUS * row_lengths(query))[0]
    return prepared.space.distances_from(query)[0], radius


def _search_cluster(
    prepared: PreparedRows, found: Neighbors, cluster: np.ndarray, is_mended: np.ndarray, advance: Advance
) -> None:
    """Replace, in place, the neighbours that some of a cluster's rows have within it."""
    ids, distances = found.nearest
    k = ids.shape[1]
    metric = "euclidean" if prepared.space.metric == SQUARED else prepared.preprocessor.geometry.metric
    local = prepare(
        prepared.exact_rows(found.order[cluster]), np.arange(len(cluster)), Geometry(metric), advance
    )
    inner = neighbors(local, min(k, len(cluster) - 1), advance).in_own_order(k).part(is_mended)
    inner_distances = inner.distances * np.float32(_as_distance(prepared, local.preprocessor.unit))

    rows = cluster[is_mended]
    outer_distances = np.where(np.isin(ids[rows], cluster), np.float32(np.inf), distances[rows])
    both = Nearest(np.hstack([cluster[inner.ids], ids[rows]]), np.hstack([inner_distances, outer_distances]))
    ids[rows], distances[rows] = both.narrow(k)


def _as_distance(prepared: PreparedRows, length: Matrix) -> Matrix:
    """Return a length as the search's distances hold it."""
    return length**2 if prepared.space.metric == SQUARED else length
