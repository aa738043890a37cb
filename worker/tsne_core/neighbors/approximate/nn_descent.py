"""Improve a neighbour graph by NN-descent: a neighbour's neighbour is likely a neighbour too.

A round reads only the links of the round before, and each row writes only its own list. So its time is linear
in the rows, and its outcome is the same on any number of threads.
"""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from numba import prange

from tsne_base.blocks import blocks
from tsne_core.neighbors.approximate.recall import Recall
from tsne_core.neighbors.space import NO_ROW, Nearest
from tsne_core.primitives import selection, simd
from tsne_core.primitives.counts import ceil_div
from tsne_core.primitives.jit import CHUNKS, chunk_range, inlined, parallel_kernel
from tsne_core.primitives.scalars import i64, u32, u64
from tsne_core.primitives.simd import LANES
from tsne_core.progress import Advance, within

# How many of its nearest a row links to, round by round. A round's cost grows with the square of that.
FANS = (16, 20, 24, 32, 32)
# Noise has no neighbourhoods to follow. Once a round mends less than this of what is missing, we stop.
MIN_GAIN = 0.1
ROWS_PER_BLOCK = 4096
MAX_CANDIDATES = 1024


class Candidates(NamedTuple):
    """For each of a block of rows, the first `counts` of its `ids` are to be measured."""

    ids: np.ndarray
    counts: np.ndarray
    distances: np.ndarray

    @staticmethod
    def empty(n_rows: int, room: int) -> "Candidates":
        shape = (n_rows, room + LANES)
        return Candidates(np.zeros(shape, np.int32), np.zeros(n_rows, np.int64), np.empty(shape, np.float32))

    def first(self, n_rows: int) -> "Candidates":
        return Candidates(*(part[:n_rows] for part in self))


Measure = Callable[[slice, Candidates], None]  # fills in the distances from a block of rows


class Compared(NamedTuple):
    """The pairs that need no second look: each row has been compared with all the rows of some cells."""

    cells: np.ndarray  # (n_rows, n_probes)
    first_row: np.ndarray  # of each cell, and then the number of rows

    @staticmethod
    def nothing(n_rows: int) -> "Compared":
        return Compared(np.empty((n_rows, 0), np.int32), np.zeros(1, np.int64))


def descend(
    found: Nearest, compared: Compared, measure: Measure, recall_of: Callable[[], Recall], advance: Advance
) -> Recall:
    """Improve `found` in place, until its recall is good enough or has stopped rising."""
    n_rows = len(found.ids)
    recall = recall_of()
    links = np.empty((n_rows, 0), np.int32)
    room = Candidates.empty(ROWS_PER_BLOCK, MAX_CANDIDATES)
    for done, fan in enumerate(FANS):
        if recall.shortfall <= 1:
            break
        # Most searches end after two rounds, so each is shown as half of what is left.
        advance_round = within(advance, 1 - 0.5**done, 1 - 0.5 ** (done + 1))
        links = _links(found, fan, links)
        for block in blocks(n_rows, ROWS_PER_BLOCK):
            candidates = room.first(block.stop - block.start)
            _list_candidates(block.start, links, found.ids, *compared, candidates.ids, candidates.counts)
            measure(block, candidates)
            merge(*found.part(block), *candidates)
            advance_round(block.stop / n_rows)
        before, recall = recall, recall_of()
        if recall.shortfall > (1 - MIN_GAIN) * before.shortfall:
            break
    return recall


def _links(found: Nearest, fan: int, earlier: np.ndarray) -> np.ndarray:
    """Link each row to its `fan` nearest, and to as many of the nearest rows that link to it.

    A link that the last round had too is written as ~row: two old links lead to nothing new.
    """
    forward = found.narrow(fan)
    return _join_links(forward.ids, _reverse(*forward, numba.get_num_threads()), earlier)


@parallel_kernel
def _reverse(ids: np.ndarray, distances: np.ndarray, n_parts: int) -> np.ndarray:
    """Return the nearest of the rows that point to each row. Each thread fills its own range of targets."""
    n_rows, fan = ids.shape
    sources, lengths = np.empty((n_rows, fan), np.int32), np.empty((n_rows, fan), np.float32)
    for part in prange(n_parts):
        start, stop = i64(part) * n_rows // n_parts, (i64(part) + 1) * n_rows // n_parts
        counts = np.zeros(stop - start, np.int32)
        sources[start:stop] = NO_ROW
        for source in range(n_rows):
            for place in range(fan):
                target, length = ids[source, place], distances[source, place]
                if not start <= target < stop:
                    continue
                slot = i64(counts[target - start])
                if slot < fan:
                    counts[target - start] += 1
                else:
                    slot = _farthest(lengths[target])
                    if lengths[target, slot] <= length:
                        continue
                sources[target, slot], lengths[target, slot] = source, length
    return sources


@inlined
def _farthest(lengths: np.ndarray) -> int:
    farthest = 0
    for slot in range(1, len(lengths)):
        farthest = slot if lengths[slot] > lengths[farthest] else farthest
    return farthest


@parallel_kernel
def _join_links(forward: np.ndarray, backward: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Return each row's links. Its own number, marked as old, fills the places that are left."""
    n_rows, fan = forward.shape
    links = np.empty((n_rows, 2 * fan), np.int32)
    for signed_row in prange(n_rows):
        row, count = i64(signed_row), 0
        for place in range(2 * fan):
            other = forward[row, place] if place < fan else backward[row, place - fan]
            if other == NO_ROW or (place >= fan and _holds(forward[row], other)):
                continue
            was_linked = _holds(earlier[row], other) | _holds(earlier[row], ~other)
            links[row, count] = ~other if was_linked else other
            count += 1
        for place in range(count, 2 * fan):
            links[row, place] = ~row
    return links


@inlined
def _holds(values: np.ndarray, wanted: int) -> bool:
    is_held = False
    for place in range(len(values)):
        is_held |= values[place] == wanted
    return is_held


@parallel_kernel
def _list_candidates(
    first: int,
    links: np.ndarray,
    known: np.ndarray,
    cells: np.ndarray,
    first_row: np.ndarray,
    out_ids: np.ndarray,
    out_counts: np.ndarray,
) -> None:
    """List the rows within two links of each row that it has not met yet."""
    width = links.shape[1]
    for chunk in prange(CHUNKS):
        met = np.zeros(ceil_div(len(links), 64), np.uint64)  # a bit for each row
        for place in chunk_range(chunk, len(out_counts)):
            row, listed, count = first + place, out_ids[place], u64(0)
            for link in links[row]:
                simd.prefetch(links, _unmarked(link) * width)
                simd.prefetch(links, _unmarked(link) * width + LANES)
            _set_known(met, row, known[row], cells[row], first_row, True)
            for link in links[row]:
                via = _unmarked(link)
                if via == row or count + width >= MAX_CANDIDATES:
                    break
                count = _offer(met, via, link >= 0, listed, count)
                for onward in links[u32(via)]:
                    count = _offer(met, _unmarked(onward), (link >= 0) | (onward >= 0), listed, count)
            out_counts[place] = count
            _set_known(met, row, known[row], cells[row], first_row, False)
            for at in range(count):
                met[u32(listed[at]) >> 6] = 0


@inlined
def _unmarked(link: int) -> int:
    return max(link, ~link)


@inlined
def _offer(met: np.ndarray, other: int, is_wanted: bool, listed: np.ndarray, count: int) -> int:
    """Append a row unless it has been met. This has no branch, since the outcome cannot be predicted."""
    word, shift = u64(other) >> u64(6), u64(other) & u64(63)
    is_new = u64(is_wanted) & ~(met[word] >> shift)
    met[word] |= is_new << shift
    listed[count] = other
    return count + is_new


@inlined
def _set_known(
    met: np.ndarray, row: int, neighbors: np.ndarray, cells: np.ndarray, first_row: np.ndarray, is_met: bool
) -> None:
    """Mark the row, its neighbours and the rows of its probed cells; or clear the words that hold them."""
    _set_bits(met, row, row + 1, is_met)
    for other in neighbors:
        word = u64(other) >> u64(6)
        met[word] = met[word] | (u64(1) << (u64(other) & u64(63))) if is_met else u64(0)
    for cell in cells:
        _set_bits(met, first_row[cell], first_row[cell + 1], is_met)


@inlined
def _set_bits(met: np.ndarray, start: int, stop: int, is_met: bool) -> None:
    while start < stop:
        count = min(stop - start, 64 - start % 64)
        bits = (~u64(0) >> u64(64 - count)) << u64(start % 64)
        met[start // 64] = met[start // 64] | bits if is_met else u64(0)
        start += count


@parallel_kernel
def merge(
    ids: np.ndarray, distances: np.ndarray, new_ids: np.ndarray, counts: np.ndarray, new_distances: np.ndarray
) -> None:
    """Keep the nearest of each row's neighbours and its candidates."""
    k = ids.shape[1]
    room = k + new_ids.shape[1] + 2 * LANES
    for chunk in prange(CHUNKS):
        kept_distances, kept_ids = np.empty(room, np.float32), np.empty(room, np.int32)
        for row in chunk_range(chunk, len(ids)):
            count, limit = 0, np.float32(0)
            for at in range(0, k, LANES):
                some = simd.load_first(distances, row * k + at, k - at)
                lanes = simd.lanes_below(some, np.inf) & selection.first_lanes(k - at)
                count += selection.append(
                    kept_distances, kept_ids, count, some, simd.load_first(ids, row * k + at, k - at), lanes
                )
                limit = max(limit, simd.lane_max(some))
            n_before = count
            for at in range(0, counts[row], LANES):
                some = simd.load(new_distances[row], at)
                lanes = simd.lanes_below(some, limit) & selection.first_lanes(counts[row] - at)
                count += selection.append(
                    kept_distances, kept_ids, count, some, simd.load(new_ids[row], at), lanes
                )
            if count > n_before:
                selection.write_nearest(kept_distances, kept_ids, 0, count, NO_ROW, distances[row], ids[row])
