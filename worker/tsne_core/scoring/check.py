"""The check of a search and its maps against the input as it was sent, on a sample of the rows."""

import numpy as np

from tsne_base.matrices import Matrix, is_dense
from tsne_core.neighbors.approximate.recall import sample_size
from tsne_core.neighbors.on_map import MapIndex
from tsne_core.neighbors.space import Nearest
from tsne_core.preparing.prepared import PreparedRows
from tsne_core.progress import Advance
from tsne_core.scoring.ranks import ranks_of
from tsne_core.scoring.reference import Reference

TRUSTED_NEIGHBORS = 5  # scikit-learn's default
# The jury, and the rows among which pairs are drawn, are as many as hold this many values, within bounds.
JURY_VALUES, MIN_JURY, MAX_JURY = 2**18, 128, 1024
PAIRED_VALUES, MIN_PAIRED, MAX_PAIRED = 2**21, 1024, 4096
MIN_PAIRS, MAX_PAIRS = 12_000, 50_000
SPARSE_ENTRY_COST = 16  # in dense values: merging two rows' entries cannot be vectorised


class InputCheck:
    def __init__(
        self, prepared: PreparedRows, found: Nearest, indexes: list[MapIndex], advance: Advance
    ) -> None:
        """`found` holds each row's nearest rows by the search, and `indexes` has one for each map."""
        space = prepared.space
        self._n_rows, self._k = found.ids.shape
        # Spread over the last map, since the baseline's scores vary most from row to row.
        sample = indexes[-1].evenly_spread(sample_size(self._n_rows))
        width = _cost_of_a_row(prepared.rows)
        paired = indexes[-1].evenly_spread(np.clip(PAIRED_VALUES // width, MIN_PAIRED, MAX_PAIRED))
        jury = indexes[-1].evenly_spread(np.clip(JURY_VALUES // width, MIN_JURY, MAX_JURY))

        self._found = found.ids[sample]
        self._on_maps = [index.nearest(sample, self._k).nearest_first().ids for index in indexes]
        by_brute_force = space.exact_nearest(
            space.take(sample), self._k, advance, own=sample.astype(np.int32)
        ).ids
        shortlist = np.hstack([by_brute_force, self._found, *self._on_maps])

        reference = Reference(prepared, sample, shortlist, jury, paired)
        ranks = ranks_of(reference, sample, shortlist, jury, self._n_rows)
        _, self._found_ranks, *self._map_ranks = np.hsplit(ranks, 2 + len(indexes))
        self._pairs = _pairs_among(paired)
        self._pair_ranks = _centred_ranks(reference.between(*self._pairs))

    def search_recall(self) -> float:
        return float((self._found_ranks <= self._k).mean())

    def recall_error(self, which: int) -> float:
        """Return how much too high a map's recall is if the search's neighbours pass for the true ones."""
        is_found = (self._on_maps[which][:, :, None] == self._found[:, None, :]).any(axis=2)
        is_true = self._map_ranks[which] <= self._k
        # Where the search is right, they differ only by ties for the last place, which are no error.
        search_erred = (self._found_ranks > self._k).any(axis=1, keepdims=True)
        return float(((is_found.astype(int) - is_true) * search_erred).mean())

    def trustworthiness(self, which: int) -> float:
        """Penalise each map neighbour by how far its rank in the data lies beyond k (Venna and Kaski)."""
        k = min(TRUSTED_NEIGHBORS, (self._n_rows - 1) // 2)  # the scale below holds only for k < n / 2
        if k == 0:
            return 1.0
        penalty = (self._map_ranks[which][:, :k] - k).clip(0).mean()
        # The worst map shows each row its k farthest, for a mean penalty of (2n - 3k - 1) / 2.
        return float(1 - 2 * penalty / (2 * self._n_rows - 3 * k - 1))

    def global_correlation(self, embedding: np.ndarray) -> float | None:
        """Return Spearman's correlation between pairs' distances in the data and on a map."""
        first, second = self._pairs
        offsets = embedding.take(first, axis=0) - embedding.take(second, axis=0)
        in_data, on_map = self._pair_ranks, _centred_ranks(np.einsum("ij,ij->i", offsets, offsets))
        scale = np.sqrt((in_data @ in_data) * (on_map @ on_map))
        return in_data @ on_map / scale if scale else None


def _cost_of_a_row(rows: Matrix | None) -> int:
    if rows is None:
        return 1
    return rows.shape[1] if is_dense(rows) else 1 + SPARSE_ENTRY_COST * rows.nnz // rows.shape[0]


def _pairs_among(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return all pairs of these rows, or random ones in which each appears about equally often."""
    if len(rows) * (len(rows) - 1) // 2 <= MIN_PAIRS:
        first, second = np.triu_indices(len(rows), 1)
        return rows[first], rows[second]
    count = max(MAX_PAIRS * len(rows) // MAX_PAIRED, MIN_PAIRS)
    first = rows[np.arange(count) * len(rows) // count]
    return first, np.random.default_rng(0).permutation(first)


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    """Rank values about 0; equal ones share a rank. SciPy's version takes longer to import than a fit."""
    _, kind, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts + len(values)) / 2)[kind]
