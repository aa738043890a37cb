"""The inner loop of the cell search. Queries that probe the same cell share each pass over it."""

import numpy as np
from numba import prange

from tsne_core.neighbors.panels import Panels
from tsne_core.primitives import panels, selection, simd
from tsne_core.primitives.jit import inlined, parallel_kernel
from tsne_core.primitives.panels import TILE
from tsne_core.primitives.scalars import u64
from tsne_core.primitives.simd import LANES

QUERIES_PER_TASK = 256


@parallel_kernel
def make_visits(
    metric: int,
    queries: np.ndarray,
    own: np.ndarray,
    visits: np.ndarray,
    cells: Panels,
    out_ids: np.ndarray,
    out_distances: np.ndarray,
) -> None:
    """Make each query's visits: numbers of cells, to be made in rising order, modulo the number of cells."""
    k = out_ids.shape[1] + 1  # one of them may be the query itself
    room = selection.buffer_size(k)
    n_cells = len(cells.first_row) - 1
    for task in prange(-(-len(queries) // QUERIES_PER_TASK)):
        start = task * QUERIES_PER_TASK
        size = min(QUERIES_PER_TASK, len(queries) - start)
        ends, visitors = np.zeros(2 * n_cells + 1, np.int64), np.empty(size * visits.shape[1], np.int64)
        _sort_visitors(visits[start : start + size], ends, visitors)
        distances, ids = np.empty(size * room, np.float32), np.empty(size * room, np.int32)
        counts, limits = np.zeros(size, np.int64), np.full(size, np.inf, np.float32)
        begin = 0
        for visit in range(2 * n_cells):
            for at in range(begin, ends[visit], TILE):
                group = visitors[at : min(at + TILE, ends[visit])]
                _visit(
                    metric, queries[start:], group, cells, visit % n_cells, k, distances, ids, counts, limits
                )
            begin = ends[visit]
        for place in range(size):
            row = start + place
            selection.write_nearest(
                distances, ids, place * room, counts[place], own[row], out_distances[row], out_ids[row]
            )


@inlined
def _visit(
    metric: int,
    queries: np.ndarray,
    group: np.ndarray,
    cells: Panels,
    cell: int,
    k: int,
    distances: np.ndarray,
    ids: np.ndarray,
    counts: np.ndarray,
    limits: np.ndarray,
) -> None:
    """Offer a cell's rows to the buffers of up to four queries."""
    last = len(group) - 1
    chosen = group[0], group[min(1, last)], group[min(2, last)], group[last]
    row = cells.first_row[cell]
    for panel in range(cells.first_panel[cell], cells.first_panel[cell + 1]):
        found = panels.tile(metric, queries, chosen, cells.values, panel)
        occupied = selection.first_lanes(cells.first_row[cell + 1] - row)
        for member in range(len(group)):
            query, buffer = u64(chosen[member]), chosen[member] * selection.buffer_size(k)
            lanes = simd.lanes_below(found[member], limits[query]) & occupied
            if not lanes:
                continue
            count = counts[query]
            count += selection.append(
                distances, ids, buffer + count, found[member], simd.count_from(row), lanes
            )
            if selection.is_full(count, k):
                count, limits[query] = selection.keep_nearest(distances, ids, buffer, count, k, k // 4)
            counts[query] = count
        row += LANES


@inlined
def _sort_visitors(visits: np.ndarray, ends: np.ndarray, visitors: np.ndarray) -> None:
    """List the queries visit by visit, with a counting sort; `ends` says where each list ends."""
    for query in range(len(visits)):
        for visit in visits[query]:
            ends[visit + 1] += 1
    for visit in range(1, len(ends)):
        ends[visit] += ends[visit - 1]
    for query in range(len(visits)):
        for visit in visits[query]:
            visitors[ends[visit]] = query
            ends[visit] += 1
