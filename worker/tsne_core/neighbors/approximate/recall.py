"""How good a search is so far, by a sample of rows whose true neighbours are known."""

from typing import NamedTuple

import numpy as np

from tsne_core.affinities.perplexity import conditional_probabilities
from tsne_core.neighbors.space import Nearest, Space
from tsne_core.planning.params import NEIGHBORS_PER_PERPLEXITY, SCORED_NEIGHBORS
from tsne_core.progress import Advance, unreported

# A search stops here. That is far enough above the 95% and 90% that it promises for a sample's error.
TARGET_NEAREST, TARGET_WEIGHT = 0.975, 0.935
TIE_MARGIN = 1e-5  # two kernels may sum one distance in different orders


def sample_size(n_rows: int) -> int:
    """Among very many rows the misses gather in a few remote ones, so it takes more rows to count them."""
    return 256 if n_rows < 200_000 else 512


class Recall(NamedTuple):
    nearest: float  # the share of each row's ten nearest that were found
    weight: float  # the share of the true affinities' weight that lies on found rows

    @property
    def shortfall(self) -> float:
        """How many times too much is missing. At most 1 is good enough."""
        return max((1 - self.nearest) / (1 - TARGET_NEAREST), (1 - self.weight) / (1 - TARGET_WEIGHT))


class RecallSample:
    def __init__(self, space: Space, k: int, advance: Advance) -> None:
        self._space = space
        # The seed is fixed, so that one search serves every seed's fit.
        self.rows = (
            np.random.default_rng(1)
            .choice(space.n_rows, sample_size(space.n_rows), replace=False)
            .astype(np.int32)
        )
        self.true = space.exact_nearest(space.take(self.rows), k, advance, own=self.rows).nearest_first()
        self._weights = self.true.distances.copy()
        conditional_probabilities(self._weights, space.squared, k / NEIGHBORS_PER_PERPLEXITY, unreported)

    def measure(self, order: np.ndarray, found: Nearest) -> Recall:
        """Score a search that numbers rows by their place in `order`. Any of several tied rows will do."""
        place_of = np.empty_like(order)
        place_of[order] = np.arange(len(order))
        ids, found_distances = found.part(place_of[self.rows])
        k = ids.shape[1]
        distances = self._space.between(self.rows.repeat(k), order[ids.ravel()]).reshape(ids.shape)
        distances[np.isinf(found_distances)] = np.inf
        # A found row's rank, from 0, is the number of true neighbours that are nearer.
        ranks = np.array(
            [
                np.searchsorted(true, row * (1 - TIE_MARGIN))
                for true, row in zip(self.true.distances, distances, strict=True)
            ]
        )
        n_scored = min(k, SCORED_NEIGHBORS)
        nearest = (ranks < n_scored).sum(axis=1).clip(max=n_scored).mean() / n_scored
        weights = np.take_along_axis(self._weights, ranks.clip(max=k - 1), axis=1) * (ranks < k)
        return Recall(float(nearest), float(weights.sum(axis=1).clip(max=1).mean()))
