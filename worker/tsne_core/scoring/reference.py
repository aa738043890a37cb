"""Distances that scores can trust: measured anew from the input, in float64, and by no part of the search."""

import numpy as np

from tsne_core.neighbors.exact_pairs import exact_distances
from tsne_core.preparing.prepared import PreparedRows


class Reference:
    """Answers for the rows that it was given, which are few, however many the input has."""

    def __init__(self, prepared: PreparedRows, *row_sets: np.ndarray) -> None:
        self._space = prepared.space
        is_wanted = np.zeros(prepared.space.n_rows, bool)
        for rows in row_sets:
            is_wanted[rows] = True
        self._place_of = np.cumsum(is_wanted, dtype=np.int32) - 1
        self._rows = None if prepared.rows is None else prepared.exact_rows(np.flatnonzero(is_wanted))

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return a distance for each pair, in the shape that the two arrays of row numbers broadcast to."""
        if self._rows is None:  # the input is the distances themselves
            return self._space.between(first, second).astype(float)
        first, second, metric = self._place_of[first], self._place_of[second], self._space.metric
        n_rows = self._rows.shape[0]
        if n_rows**2 < np.broadcast(first, second).size:  # so few rows that most pairs are repeats
            every = np.arange(n_rows)
            return exact_distances(metric, self._rows, every[:, None], every)[first, second]
        return exact_distances(metric, self._rows, first, second)
