"""Place new rows on a finished map, which never moves, and say how strange each one is."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numba import prange

from tsne_base.arrays import find
from tsne_base.matrices import Matrix, canonical, size_in_bytes
from tsne_core.affinities.perplexity import conditional_probabilities
from tsne_core.layout.align import RigidMotion
from tsne_core.neighbors import precision
from tsne_core.planning.cost import estimate_placement
from tsne_core.planning.distinct import distinct_rows, fingerprints
from tsne_core.planning.params import NEIGHBORS_PER_PERPLEXITY, Params
from tsne_core.planning.plan import plan_placement
from tsne_core.preparing.pca import principal_axes
from tsne_core.preparing.prepared import prepare
from tsne_core.primitives.jit import inlined, parallel_kernel, threads_for
from tsne_core.progress import Advance, Report, Tracker, unreported, within

# A new row has no other rows' repulsion to balance, so it attends to fewer neighbours than a fitted one.
PERPLEXITY = 5
NEIGHBORS = NEIGHBORS_PER_PERPLEXITY * PERPLEXITY
SECONDS_PER_ROW = 1e-4  # roughly: it only decides whether a batch gets every core
REWEIGHTING_STEPS = 20
NOVELTY_NEIGHBORS = 5
CALIBRATION_ROWS = 4000  # 40 of them lie beyond the outliers' threshold
OUTLIER_NOVELTY = 0.99


@dataclass(frozen=True)
class Placement:
    embedding: np.ndarray
    novelty: np.ndarray  # the share of the map's own rows that lie closer to their neighbours
    is_outlier: np.ndarray


class FittedMap:
    """A map with an index of its data. `params` are those that it was fitted with."""

    def __init__(
        self, data: Matrix, params: Params, embedding: np.ndarray, report: Report | None = None
    ) -> None:
        data = canonical(data)
        distinct = distinct_rows(data)
        self._params = params
        self._n_features = data.shape[1]
        self._embedding = np.array(embedding[distinct.rows], np.float32)
        self._fingerprints = fingerprints(data)[distinct.rows]
        self._by_fingerprint = np.argsort(self._fingerprints)
        self._k = min(NEIGHBORS, len(distinct.rows))
        with (
            threads_for(estimate_placement(data[:1], data.shape[0]).seconds),
            Tracker({"loading": 1}, report).stage("loading") as advance,
        ):
            self._prepared = prepare(data, distinct.rows, params.geometry, within(advance, 0, 0.3))
            rows = self._prepared.rows
            assert rows is not None, "precomputed distances are refused when a placement is planned"
            self._projection = self._linear_map(rows) if params.algorithm.is_linear else None
            self._own_remoteness = self._calibrate(within(advance, 0.3, 1))
        if not precision.may_blur(self._prepared):
            self._prepared = replace(self._prepared, data=data[:0].copy())  # only its type is still needed
        self.nbytes = size_in_bytes(self._prepared.data) + 3 * size_in_bytes(rows) + 40 * len(distinct.rows)

    def place(self, rows: Matrix, report: Report | None = None) -> Placement:
        """Place each row by itself, so that its batch makes no difference."""
        rows = canonical(rows)
        plan_placement(rows, len(self._embedding), self._n_features, self._params)
        space = self._prepared.space
        with (
            threads_for(rows.shape[0] * SECONDS_PER_ROW),
            Tracker({"placing": 1}, report).stage("placing") as advance,
        ):
            queries = self._prepared.preprocessor.transform(rows)
            ids, distances = precision.nearest(self._prepared, rows, queries, self._k, advance)
            remoteness = self._remoteness(distances, skip=0)
            if self._projection:
                embedding = self._projection(queries)
            else:
                conditional_probabilities(distances, space.squared, PERPLEXITY, unreported)
                embedding = _find_places(self._embedding, ids, distances)

        novelty = np.searchsorted(self._own_remoteness, remoteness) / len(self._own_remoteness)
        twins = find(fingerprints(rows), self._fingerprints, self._by_fingerprint)
        is_known = twins >= 0
        embedding[is_known], novelty[is_known] = self._embedding[twins[is_known]], 0
        return Placement(embedding, novelty.astype(np.float32), novelty > OUTLIER_NOVELTY)

    def _linear_map(self, rows: Matrix) -> Callable[[Matrix], np.ndarray]:
        """Recover a PCA map's projection, with the motion that `align_to` may have added."""
        axes = principal_axes(rows, self._params.n_components, unreported)
        in_data_units = self._prepared.in_data_units
        motion = RigidMotion(in_data_units(axes(rows)), self._embedding)
        return lambda queries: motion(in_data_units(axes(queries)))

    def _calibrate(self, advance: Advance) -> np.ndarray:
        """Measure, in rising order, how remote a sample of the map's own rows are from the others."""
        prepared = self._prepared
        sample = np.random.default_rng(0).permutation(prepared.space.n_rows)[:CALIBRATION_ROWS]
        rows, queries = prepared.data[prepared.input_rows[sample]], prepared.space.take(sample)
        found = precision.nearest(prepared, rows, queries, self._k, advance)
        return np.sort(self._remoteness(found.distances, skip=1))

    def _remoteness(self, distances: np.ndarray, skip: int) -> np.ndarray:
        """Sum the distances to the nearest few, after skipping a row's own."""
        count = max(1, min(NOVELTY_NEIGHBORS, self._k - 1))
        return np.sort(distances, axis=1)[:, skip : skip + count].sum(axis=1, dtype=float)


@parallel_kernel
def _find_places(embedding: np.ndarray, ids: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Minimise each new row's attraction, Σj p ln(1 + d²), starting from the best of its neighbours' places.

    That cost has a minimum in each cluster that the neighbours lie in, so a row that resembles two
    clusters joins the likelier one. A weighted mean would leave it in the gap between them.
    """
    places = np.empty((len(ids), embedding.shape[1]), np.float32)
    for row in prange(len(ids)):
        anchors, weights = embedding[ids[row]], probabilities[row]
        best, lowest = 0, np.inf
        for candidate in range(len(anchors)):
            cost = 0.0
            for other in range(len(anchors)):
                cost += weights[other] * np.log1p(_squared_distance(anchors[candidate], anchors[other]))
            if cost < lowest:
                best, lowest = candidate, cost
        place, sums = anchors[best].copy(), np.empty(embedding.shape[1])
        for _ in range(REWEIGHTING_STEPS):
            _reweighted_mean(place, anchors, weights, sums)
        for axis in range(len(place)):
            places[row, axis] = place[axis]
    return places


@inlined
def _reweighted_mean(place: np.ndarray, anchors: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Move to the anchors' mean under weights p / (1 + d²), which always lowers the cost."""
    sums[:] = 0
    total = 0.0
    for other in range(len(anchors)):
        weight = weights[other] / (1 + _squared_distance(place, anchors[other]))
        total += weight
        for axis in range(len(place)):
            sums[axis] += weight * anchors[other, axis]
    for axis in range(len(place)):
        place[axis] = sums[axis] / total


@inlined
def _squared_distance(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for axis in range(len(first)):
        total += (first[axis] - second[axis]) ** 2
    return total
