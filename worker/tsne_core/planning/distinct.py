"""Which rows are equal."""

from typing import NamedTuple

import numpy as np

from tsne_base.blocks import blocks, map_blocks
from tsne_base.matrices import BLOCK_VALUES, Matrix, is_dense, row_blocks

# Most rows already differ in every eighth column, and so need not be hashed whole.
SIEVE_STEP = 8
# Odd multipliers with well-mixed bits: 2^64 over the golden ratio, and one from a 64-bit integer hash.
COLUMN_MULTIPLIER, VALUE_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


class Distinct(NamedTuple):
    rows: np.ndarray  # the first input row of each kind, in input order
    of_row: np.ndarray  # for each input row, its place in `rows`

    @staticmethod
    def every_row(data: Matrix) -> "Distinct":
        return Distinct(np.arange(data.shape[0]), np.arange(data.shape[0]))


def distinct_rows(data: Matrix) -> Distinct:
    keys = _row_keys(data)
    if not _repeats(keys).size:
        return Distinct.every_row(data)
    _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
    rows = np.sort(first)
    return Distinct(rows, np.searchsorted(rows, first)[kind])


def count_distinct(data: Matrix) -> int:
    return data.shape[0] - len(_repeats(_row_keys(data)))


def fingerprints(data: Matrix) -> np.ndarray:
    """Hash each row to 64 bits, by value: the type, the sign of zero and sparse storage make no difference.

    Among five million rows, the chance that any two unequal ones share a hash is below one in a million.
    """
    return np.concatenate(list(map_blocks(lambda block: _fingerprints(data[block]), row_blocks(data))))


def _row_keys(data: Matrix) -> np.ndarray:
    """Return a number for each row, which only equal rows share. It holds within this data alone."""
    if not is_dense(data) or data.shape[1] < 2 * SIEVE_STEP:
        return fingerprints(data)
    sieve, columns = data[:, ::SIEVE_STEP], np.arange(0, data.shape[1], SIEVE_STEP)
    parts = map_blocks(lambda block: _hash_entries(sieve[block], columns).sum(axis=1), row_blocks(sieve))
    keys = np.concatenate(list(parts))
    undecided = np.flatnonzero(np.isin(keys, _repeats(keys)))

    def hash_whole(block: slice) -> None:
        keys[undecided[block]] = _fingerprints(data[undecided[block]])

    list(map_blocks(hash_whole, blocks(len(undecided), BLOCK_VALUES / data.shape[1])))
    return keys


def _repeats(keys: np.ndarray) -> np.ndarray:
    """Return each key once for every time that it occurs again."""
    ordered = np.sort(keys)
    return ordered[1:][ordered[1:] == ordered[:-1]]


def _fingerprints(rows: Matrix) -> np.ndarray:
    if is_dense(rows):
        return _hash_entries(rows, np.arange(rows.shape[1])).sum(axis=1)
    totals = np.concatenate([np.zeros(1, np.uint64), _hash_entries(rows.data, rows.indices).cumsum()])
    return np.diff(totals[rows.indptr])


def _hash_entries(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Scramble each value together with its column. Zero stays zero, so it need not be stored."""
    bits = np.add(values, 0.0, dtype=float).view(np.uint64)  # adding 0 turns -0 into 0
    column_keys = _scramble(columns.astype(np.uint64) + np.uint64(1), COLUMN_MULTIPLIER)
    return _scramble(bits, column_keys | np.uint64(1))


def _scramble(bits: np.ndarray, odd_key: np.ndarray | np.uint64) -> np.ndarray:
    """Mix in place, by xorshift and multiplication. Each step can be undone, so no two inputs collide."""
    for multiplier in (odd_key, VALUE_MULTIPLIER):
        bits ^= bits >> np.uint64(32)
        bits *= multiplier
    bits ^= bits >> np.uint64(32)
    return bits
