"""Dense rows packed for the distance kernel, in groups that can be searched one at a time."""

from typing import NamedTuple

import numpy as np
from numba import prange

from tsne_core.primitives import panels, simd
from tsne_core.primitives.counts import ceil_div
from tsne_core.primitives.jit import CHUNKS, chunk_range, parallel_kernel
from tsne_core.primitives.panels import TILE
from tsne_core.primitives.simd import LANES

COLUMNS_IN_CACHE = 2560  # of 64 bytes each: 160 KiB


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
        slots = np.arange(len(rows)) + np.repeat(first_panel[:-1] * LANES - first_row[:-1], sizes)
        values = np.zeros((first_panel[-1], rows.shape[1], LANES), np.float32)
        _pack(rows, order, slots, values)
        return Panels(values, first_row, first_panel)

    def distances_from(self, queries: np.ndarray, metric: int) -> np.ndarray:
        """Return the distance from each query to every row of a single group."""
        distances = np.empty((len(queries), self.first_row[-1]), np.float32)
        _fill_distances(metric, queries, self.values, distances)
        return distances


@parallel_kernel
def _pack(rows: np.ndarray, order: np.ndarray, slots: np.ndarray, values: np.ndarray) -> None:
    for place in prange(len(order)):
        row, panel, lane = rows[order[place]], values[slots[place] // LANES], slots[place] % LANES
        for column in range(len(row)):
            panel[column, lane] = row[column]


@parallel_kernel
def _fill_distances(metric: int, queries: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    n_queries, n_rows = out.shape
    n_tiles, last = ceil_div(n_queries, TILE), n_queries - 1
    # A run of panels stays in the second-level cache while the queries pass over it.
    run = max(1, COLUMNS_IN_CACHE // queries.shape[1])
    n_tasks = ceil_div(len(values), run) * n_tiles
    for chunk in prange(CHUNKS):
        for task in chunk_range(chunk, n_tasks):
            first, first_panel = task % n_tiles * TILE, task // n_tiles * run
            chosen = (first, min(first + 1, last), min(first + 2, last), min(first + 3, last))
            for panel in range(first_panel, min(first_panel + run, len(values))):
                distances = panels.tile(metric, queries, chosen, values, panel)
                column = panel * LANES
                for member in range(TILE):
                    simd.store_first(
                        out, chosen[member] * n_rows + column, distances[member], n_rows - column
                    )


@parallel_kernel
def pair_distances(metric: int, rows: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = np.empty(len(first), np.float32)
    for pair in prange(len(first)):
        distances[pair] = panels.pair(metric, rows, first[pair], second[pair])
    return distances
