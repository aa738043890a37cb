"""Dense rows packed for the distance kernel, in groups that can be searched one at a time."""

from typing import NamedTuple

import numpy as np
from numba import prange

from tsne_core.primitives import panels, simd
from tsne_core.primitives.counts import ceil_div
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, parallel_kernel
from tsne_core.primitives.panels import PANELS_PER_TILE, TILE
from tsne_core.primitives.scalars import u32
from tsne_core.primitives.simd import LANES

COLUMNS_IN_CACHE = 2560  # of 64 bytes each: 160 KiB
PREFETCH_AHEAD = 4  # rows: fetching one from memory takes about as long as measuring four


class Panels(NamedTuple):
    values: np.ndarray  # (n_panels, n_columns, LANES); each group starts a new panel
    first_row: np.ndarray  # of each group, and then the number of rows
    first_panel: np.ndarray

    @staticmethod
    def pack(rows: np.ndarray, order: np.ndarray | None = None, sizes: np.ndarray | None = None) -> "Panels":
        """Pack the rows in the given order, in groups of the given sizes; by default as they are, in one."""
        order = np.arange(len(rows), dtype=np.int32) if order is None else order
        sizes = np.array([len(rows)]) if sizes is None else sizes
        first_row = np.concatenate([[0], np.cumsum(sizes)])
        first_panel = np.concatenate([[0], np.cumsum(ceil_div(sizes, LANES))])
        values = np.empty((first_panel[-1], rows.shape[1], LANES), np.float32)
        group_of_panel = np.repeat(np.arange(len(sizes)), np.diff(first_panel))
        starts = first_row[group_of_panel] + LANES * (np.arange(len(values)) - first_panel[group_of_panel])
        _pack(rows, order, starts, first_row[group_of_panel + 1], values)
        return Panels(values, first_row, first_panel)

    def distances_from(self, queries: np.ndarray, metric: int) -> np.ndarray:
        """Return the distance from each query to every row of a single group."""
        distances = np.empty((len(queries), self.first_row[-1]), np.float32)
        _fill_distances(metric, queries, self.values, distances)
        return distances


@parallel_kernel
def _pack(
    rows: np.ndarray, order: np.ndarray, starts: np.ndarray, stops: np.ndarray, values: np.ndarray
) -> None:
    """Transpose each panel's rows. Its last row fills the lanes that are left over."""
    width = rows.shape[1]
    for panel in prange(len(values)):
        for lane in range(LANES):
            row = rows[order[min(starts[panel] + lane, stops[panel] - 1)]]
            for column in range(width):
                values[panel, column, lane] = row[column]


@parallel_kernel
def _fill_distances(metric: int, queries: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    n_queries = len(out)
    n_tiles, last = ceil_div(n_queries, TILE), n_queries - 1
    # A run of panels stays in the second-level cache while the queries pass over it.
    run = PANELS_PER_TILE * max(1, COLUMNS_IN_CACHE // PANELS_PER_TILE // queries.shape[1])
    n_tasks = ceil_div(len(values), run) * n_tiles
    for chunk in prange(CHUNKS):
        for task in chunk_range(chunk, n_tasks):
            first, first_panel = task % n_tiles * TILE, task // n_tiles * run
            chosen = (first, min(first + 1, last), min(first + 2, last), min(first + 3, last))
            stop = min(first_panel + run, len(values))
            for panel in range(first_panel, stop, PANELS_PER_TILE):
                found = panels.tiles(metric, queries, chosen, values, (panel, min(panel + 1, stop - 1)))
                _store_tile(found[0], chosen, panel * LANES, out)
                if PANELS_PER_TILE > 1 and panel + 1 < stop:
                    _store_tile(found[1], chosen, (panel + 1) * LANES, out)


@inlined
def _store_tile(distances: tuple, chosen: tuple, column: int, out: np.ndarray) -> None:
    width = out.shape[1]
    for member in range(TILE):
        simd.store_first(out, chosen[member] * width + column, distances[member], width - column)


@parallel_kernel
def pair_distances(metric: int, rows: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = np.empty(len(first), np.float32)
    for pair in prange(len(first)):
        distances[pair] = panels.pair(metric, rows, first[pair], second[pair])
    return distances


@parallel_kernel
def list_distances(
    metric: int,
    rows: np.ndarray,
    order: np.ndarray,
    first: int,
    ids: np.ndarray,
    counts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Measure from each row, from `first` on, to those on its list. Rows go by their place in `order`."""
    width = rows.shape[1]
    for chunk in prange(CHUNKS):
        listed = np.zeros(ids.shape[1] + PREFETCH_AHEAD, np.int64)
        for place in chunk_range(chunk, len(counts)):
            own, count = order[first + place], counts[place]
            for at in range(count):
                listed[at] = order[u32(ids[place, at])]
            for at in range(count):
                for column in range(0, width + LANES - 1, LANES):
                    simd.prefetch(rows, listed[at + PREFETCH_AHEAD] * width + column)
                out[place, at] = panels.pair(metric, rows, own, listed[at])
