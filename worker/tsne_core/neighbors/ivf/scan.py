"""The inner loop of the inverted file. Queries that probe the same cell share each pass over it."""

import numpy as np
from numba import prange

from tsne_core.neighbors.panels import Panels
from tsne_core.primitives import panels, selection, simd
from tsne_core.primitives.counts import ceil_div
from tsne_core.primitives.jit import inlined, parallel_kernel
from tsne_core.primitives.panels import PANELS_PER_TILE, TILE
from tsne_core.primitives.scalars import u64
from tsne_core.primitives.simd import LANES

# A task reads each cell that any of its queries probes, so the more share that reading, the better.
MAX_QUERIES_PER_TASK = 4096
QUERIES_PER_TASK = 128  # where the cells stay in the cache anyway


@parallel_kernel
def scan_cells(
    metric: int,
    queries: np.ndarray,
    own: np.ndarray,
    probes: np.ndarray,
    cells: Panels,
    task_size: int,
    out_ids: np.ndarray,
    out_distances: np.ndarray,
) -> None:
    """Find each query's nearest rows in the cells that it probes.

    A probe is a cell's number; or that plus the number of cells, to be scanned in a second round.
    """
    k = out_ids.shape[1] + 1  # one of them may be the query itself
    room = selection.buffer_size(k)
    n_cells = len(cells.first_row) - 1
    for task in prange(ceil_div(len(queries), task_size)):
        start = task * task_size
        size = min(task_size, len(queries) - start)
        ends, probers = np.zeros(2 * n_cells + 1, np.int64), np.empty(size * probes.shape[1], np.int64)
        _group_by_probe(probes[start : start + size], ends, probers)
        distances, ids = np.empty(size * room, np.float32), np.empty(size * room, np.int32)
        counts, limits = np.zeros(size, np.int64), np.full(size, np.inf, np.float32)
        begin = 0
        for probe in range(2 * n_cells):
            for at in range(begin, ends[probe], TILE):
                group = probers[at : min(at + TILE, ends[probe])]
                _scan_cell(
                    metric, queries[start:], group, cells, probe % n_cells, k, distances, ids, counts, limits
                )
            begin = ends[probe]
        for place in range(size):
            row = start + place
            selection.write_nearest(
                distances, ids, place * room, counts[place], own[row], out_distances[row], out_ids[row]
            )


@inlined
def _scan_cell(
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
    row, end, stop = cells.first_row[cell], cells.first_row[cell + 1], cells.first_panel[cell + 1]
    for panel in range(cells.first_panel[cell], stop, PANELS_PER_TILE):
        found = panels.tiles(metric, queries, chosen, cells.values, (panel, min(panel + 1, stop - 1)))
        for which in range(PANELS_PER_TILE):
            tile = found[1] if which else found[0]
            occupied = selection.first_lanes(max(end - row, 0))
            for member in range(len(group)):
                query, buffer = u64(chosen[member]), chosen[member] * selection.buffer_size(k)
                lanes = simd.lanes_below(tile[member], limits[query]) & occupied
                if not lanes:
                    continue
                count = counts[query]
                count += selection.append(
                    distances, ids, buffer + count, tile[member], simd.count_from(row), lanes
                )
                if selection.is_full(count, k):
                    count, limits[query] = selection.keep_nearest(distances, ids, buffer, count, k, k // 4)
                counts[query] = count
            row += LANES


@inlined
def _group_by_probe(probes: np.ndarray, ends: np.ndarray, probers: np.ndarray) -> None:
    """List the queries probe by probe, with a counting sort; `ends` says where each list ends."""
    for query in range(len(probes)):
        for probe in probes[query]:
            ends[probe + 1] += 1
    for probe in range(1, len(ends)):
        ends[probe] += ends[probe - 1]
    for query in range(len(probes)):
        for probe in probes[query]:
            probers[ends[probe]] = query
            ends[probe] += 1
