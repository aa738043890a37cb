"""Which rows are equal."""

from typing import NamedTuple

import numpy as np

from tsne_base.blocks import map_blocks
from tsne_base.matrices import Matrix, is_dense, row_blocks


class Distinct(NamedTuple):
    rows: np.ndarray  # the first input row of each kind, in input order
    of_row: np.ndarray  # for each input row, its place in `rows`

    @staticmethod
    def every_row(data: Matrix) -> "Distinct":
        return Distinct(np.arange(data.shape[0]), np.arange(data.shape[0]))


def distinct_rows(data: Matrix) -> Distinct:
    prints = fingerprints(data)
    ordered = np.sort(prints)
    if (ordered[1:] != ordered[:-1]).all():
        return Distinct.every_row(data)
    _, first, kind = np.unique(prints, return_index=True, return_inverse=True)
    rows = np.sort(first)
    return Distinct(rows, np.searchsorted(rows, first)[kind])


def count_distinct(data: Matrix, enough: int) -> int | None:
    """Count the distinct rows, or return None as soon as there are clearly more than `enough`."""
    seen: set[int] = set()
    for block in row_blocks(data):
        if len(seen) > enough:
            return None
        seen.update(_fingerprints(data[block]).tolist())
    return len(seen)


def fingerprints(data: Matrix) -> np.ndarray:
    """Hash each row to 64 bits, by value: the type, the sign of zero and sparse storage make no difference.

    Among five million rows, the chance that any two unequal ones share a hash is below one in a million.
    """
    return np.concatenate(list(map_blocks(lambda block: _fingerprints(data[block]), row_blocks(data))))


def _fingerprints(rows: Matrix) -> np.ndarray:
    if is_dense(rows):
        return _hash_entries(rows, np.arange(rows.shape[1])).sum(axis=1)
    totals = np.concatenate([np.zeros(1, np.uint64), _hash_entries(rows.data, rows.indices).cumsum()])
    return np.diff(totals[rows.indptr])


def _hash_entries(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Scramble each value together with its column. Zero stays zero, so it need not be stored."""
    bits = np.add(values, 0.0, dtype=float).view(np.uint64)
    column_keys = _scramble(columns.astype(np.uint64) + np.uint64(1), np.uint64(0x9E3779B97F4A7C15))
    return _scramble(bits, column_keys | np.uint64(1))


def _scramble(bits: np.ndarray, odd_key: np.ndarray | np.uint64) -> np.ndarray:
    for multiplier in (odd_key, np.uint64(0xD6E8FEB86659FD93)):
        bits ^= bits >> np.uint64(32)
        bits *= multiplier
    bits ^= bits >> np.uint64(32)
    return bits
