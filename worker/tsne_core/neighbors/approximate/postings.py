"""A first guess at sparse rows' neighbours, from the head of each column's list of rows.

Rows that share a rare column are likely neighbours, and its short list is read whole. A common column says
little, so only the rows in which it weighs most are read. Each row reads about equally many entries in all.
"""

import numba
import numpy as np
from numba import prange

from tsne_base.blocks import blocks
from tsne_core.neighbors.approximate.nn_descent import ROWS_PER_BLOCK, Candidates, Measure, merge
from tsne_core.neighbors.space import Nearest
from tsne_core.primitives import selection
from tsne_core.primitives.jit import inlined, parallel_kernel
from tsne_core.primitives.panels import JACCARD
from tsne_core.primitives.scalars import f32, i64, u64
from tsne_core.primitives.sparse_rows import ROW_MEAN, Compressed, correction, jaccard
from tsne_core.progress import Advance

POSTINGS_PER_NEIGHBOR = 40
CANDIDATES_PER_NEIGHBOR = 2  # the guessed distances are partial, so more than k rows are measured in full


def first_guess(
    metric: int,
    rows: Compressed,
    columns: Compressed,
    sizes: np.ndarray,
    k: int,
    measure: Measure,
    advance: Advance,
) -> Nearest:
    """`sizes` are the rows' distances from the origin."""
    n_rows = len(sizes)
    postings = _heaviest_first(columns, sizes)
    # A row that shares no column with another is nearest to the smallest rows.
    smallest = np.argsort(sizes, kind="stable")[: k + 1].astype(np.int32)
    found = Nearest(np.zeros((n_rows, k), np.int32), np.full((n_rows, k), np.inf, np.float32))
    room = Candidates.empty(ROWS_PER_BLOCK, CANDIDATES_PER_NEIGHBOR * k)
    for block in blocks(n_rows, ROWS_PER_BLOCK):
        candidates = room.first(block.stop - block.start)
        _guess(metric, rows, postings, sizes, smallest, block.start, numba.get_num_threads(), *candidates)
        measure(block, candidates)
        merge(*found.part(block), *candidates)
        advance(block.stop / n_rows)
    return found


def _heaviest_first(columns: Compressed, sizes: np.ndarray) -> Compressed:
    """Sort each column's rows by how much of the row the column is."""
    weights = np.abs(columns.values) / np.sqrt(sizes.clip(1e-30))[columns.indices]
    column_of_entry = np.repeat(np.arange(columns.width, dtype=np.uint64), np.diff(columns.starts))
    # The bits of a positive float rise with its value, so one sort of integers orders by column and weight.
    order = np.argsort(column_of_entry << np.uint64(32) | ~weights.view(np.uint32), kind="stable")
    return columns._replace(indices=columns.indices[order], values=columns.values[order])


@parallel_kernel
def _guess(
    metric: int,
    rows: Compressed,
    postings: Compressed,
    sizes: np.ndarray,
    smallest: np.ndarray,
    first: int,
    n_parts: int,
    out_ids: np.ndarray,
    out_counts: np.ndarray,
    out_distances: np.ndarray,
) -> None:
    """List the rows that seem nearest to each row from `first` on. A part of the rows goes to each thread."""
    k = len(smallest) - 1
    budget, n_wanted = POSTINGS_PER_NEIGHBOR * k, CANDIDATES_PER_NEIGHBOR * k
    for part in prange(n_parts):
        corrections = np.full(len(sizes), np.nan, np.float32)  # NaN until a row is met
        met = np.empty(budget + len(smallest) + 1, np.int32)
        guesses = np.empty(len(met), np.float32)
        distances = np.empty(selection.buffer_size(n_wanted + 1), np.float32)
        ids = np.empty(len(distances), np.int32)
        for place in range(i64(part), len(out_counts), n_parts):
            row = first + place
            n_met = _read_postings(metric, rows, row, postings, budget, smallest, corrections, met)
            for at in range(n_met):
                other = u64(met[at])
                both = sizes[row] + sizes[other]
                differing = both + corrections[other]
                guesses[at] = jaccard(differing, both) if metric == JACCARD else differing
                corrections[other] = np.nan
            count = selection.scan(guesses[:n_met], n_wanted + 1, distances, ids)
            for at in range(count):
                ids[at] = met[ids[at]]
            out_counts[place] = min(n_wanted, count - 1)
            listed = slice(0, out_counts[place])
            selection.write_nearest(
                distances, ids, 0, count, row, out_distances[place, listed], out_ids[place, listed]
            )


@inlined
def _read_postings(
    metric: int,
    rows: Compressed,
    row: int,
    postings: Compressed,
    budget: int,
    smallest: np.ndarray,
    corrections: np.ndarray,
    met: np.ndarray,
) -> int:
    """Sum what the shared columns take off each met row's distance. Return how many rows were met."""
    n_met = u64(0)
    for other in smallest:
        met[n_met], corrections[other] = other, 0
        n_met += u64(1)
    depth = _depth(rows, row, postings, budget)
    for at in range(rows.starts[row], rows.starts[row + 1]):
        column, own = rows.indices[at], rows.values[at]
        if column == rows.width + ROW_MEAN:
            continue
        start = postings.starts[column]
        length = min(postings.starts[column + 1] - start, depth, budget)
        budget -= length
        for entry in range(u64(start), u64(start + length)):
            other = postings.indices[entry]
            is_new = np.isnan(corrections[other])
            met[n_met] = other
            n_met += u64(is_new)
            before = f32(0) if is_new else corrections[other]
            corrections[other] = before + correction(metric, own, postings.values[entry])
    return i64(n_met)


@inlined
def _depth(rows: Compressed, row: int, postings: Compressed, budget: int) -> int:
    """Return how far down each of a row's lists it may read. What short lists leave goes to the long ones."""
    start, stop = rows.starts[row], rows.starts[row + 1]
    depth = budget // max(stop - start, 1)
    for _ in range(3):
        in_short_lists = n_long = 0
        for at in range(start, stop):
            length = postings.starts[rows.indices[at] + 1] - postings.starts[rows.indices[at]]
            in_short_lists += length if length <= depth else 0
            n_long += length > depth
        depth = max(depth, (budget - in_short_lists) // max(n_long, 1))
    return max(depth, 1)
