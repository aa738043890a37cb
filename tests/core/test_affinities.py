import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist

from tests.core.helpers import blobs, neighbor_graph
from tsne_core.affinities.perplexity import conditional_probabilities
from tsne_core.affinities.symmetrize import symmetrize
from tsne_core.planning.params import Geometry
from tsne_core.preparing.prepared import prepare
from tsne_core.progress import unreported


def affinities(data, perplexity=30, metric="euclidean"):
    space = prepare(data, np.arange(data.shape[0]), Geometry(metric=metric), unreported).space
    ids, values = space.neighbors(90, unreported).nearest
    conditional_probabilities(values, space.squared, perplexity, unreported)
    matrix = np.zeros((data.shape[0],) * 2)
    np.put_along_axis(matrix, ids, values, axis=1)
    return matrix


def perplexities(matrix):
    return np.exp(stats.entropy(matrix, axis=1))


@pytest.mark.parametrize("perplexity", [1.5, 5, 30, 80])
def test_rows_have_the_perplexity_asked_for(perplexity):
    matrix = affinities(blobs()[0], perplexity)
    np.testing.assert_allclose(matrix.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(perplexities(matrix), perplexity, rtol=1e-3)


def test_neighbors_at_nearly_the_same_large_distance():
    data = np.hstack([100 * np.eye(200), blobs(200)[0]])
    np.testing.assert_allclose(perplexities(affinities(data)), 30, rtol=1e-3)
    distances = cdist(data, data) + 1e9 * (1 - np.eye(200))
    np.testing.assert_allclose(perplexities(affinities(distances, metric="precomputed")), 30, rtol=1e-3)


def test_integer_ties_give_the_nearest_perplexity_that_they_allow():
    data = np.unique(np.random.default_rng(0).integers(3, size=(500, 6)), axis=0)
    distances = cdist(data, data) + np.diag(np.full(len(data), np.inf))
    n_tied = (distances == distances.min(axis=1, keepdims=True)).sum(axis=1)
    assert n_tied.min() < 5 < n_tied.max()
    np.testing.assert_allclose(perplexities(affinities(data, 5)), np.maximum(n_tied, 5), rtol=1e-3)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "manhattan", "chebyshev"])
def test_vectors_and_their_distance_matrix_agree(metric):
    data = blobs()[0]
    distances = cdist(data, data, metric.replace("manhattan", "cityblock"))
    expected = affinities(data, metric=metric)
    np.testing.assert_allclose(affinities(distances, metric="precomputed"), expected, atol=1e-3)


def test_vectors_and_their_neighbor_graph_agree():
    data = blobs()[0]
    np.testing.assert_allclose(
        affinities(neighbor_graph(data, 120), metric="precomputed"), affinities(data), atol=1e-3
    )


def test_several_scales_are_averaged():
    data = blobs()[0]
    np.testing.assert_allclose(
        affinities(data, (5, 30)), (affinities(data, 5) + affinities(data, 30)) / 2, atol=1e-6
    )


@pytest.mark.parametrize(("n_rows", "k"), [(2, 1), (300, 17), (30_000, 90)])
def test_graph_is_the_mean_of_the_affinities_and_their_transpose(n_rows, k):
    random = np.random.default_rng(0)
    offsets = np.cumsum(random.integers(1, 3, (n_rows, k)) if k > 1 else np.ones((2, 1), int), axis=1)
    offsets = np.where(offsets > k // 2, offsets - k // 2, offsets - k // 2 - 1)  # both sides, never 0
    ids = ((np.arange(n_rows)[:, None] + offsets) % n_rows).astype(np.int32)
    values = random.dirichlet(np.full(k, 0.4), n_rows).astype(np.float32)
    conditional = sparse.csr_array((values.ravel(), ids.ravel(), np.arange(n_rows + 1) * k), (n_rows,) * 2)
    graph = symmetrize(ids, values, unreported)
    assert (
        abs(graph.strong.as_matrix() + graph.weak.as_matrix() - (conditional + conditional.T) / 2).max()
        < 1e-7
    )
