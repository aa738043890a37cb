"""Searches that cannot afford to find every neighbour: they must find enough, and say how many."""

import numba
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold._utils import _binary_search_perplexity
from sklearn.metrics import pairwise_distances

from tests.core.helpers import embed, warning_codes
from tsne_core.neighbors import dense
from tsne_core.neighbors.approximate import nn_descent
from tsne_core.planning.params import Geometry
from tsne_core.preparing.pca import principal_axes
from tsne_core.preparing.prepared import prepare
from tsne_core.progress import unreported


def one_wide_cloud(n_rows=24_000):
    """It has no clusters for cells to follow, but few enough dimensions to have neighbourhoods."""
    return np.random.default_rng(0).normal(size=(n_rows, 24)).astype(np.float32)


def documents(n_rows=8000, n_words=3000):
    """Counts of words, of which a few are common and the others belong to topics."""
    random = np.random.default_rng(0)
    topics = random.integers(n_words, size=(n_rows, 1))
    words = np.hstack([random.zipf(1.5, (n_rows, 5)), topics + random.zipf(1.3, (n_rows, 12))]) % n_words
    return sparse.csr_array((np.ones(words.size), (np.arange(n_rows).repeat(17), words.ravel())))


def space_of(data, metric):
    return prepare(data, np.arange(data.shape[0]), Geometry(metric), unreported).space


def true_recall(data, metric, neighbors):
    """Return the shares of the ten nearest and of the affinities' weight, for some rows. Ties count."""
    order, (ids, _), _ = neighbors
    rows = np.arange(0, len(order), len(order) // 300)
    if metric not in ("euclidean", "cosine"):
        full = sparse.csr_array(data).toarray()[order]
        full = full != 0 if metric == "jaccard" else full
        distances = cdist(full[rows], full, metric.replace("manhattan", "cityblock"))
    else:
        distances = pairwise_distances(
            data[order[rows]].astype(float), data[order].astype(float), metric=metric
        )
    distances[np.arange(len(rows)), rows] = np.inf
    assert all(len(set(row)) == 90 for row in ids[rows])
    true, found = np.sort(distances)[:, :90], np.sort(np.take_along_axis(distances, ids[rows], axis=1))
    assert np.isfinite(found).all()
    weights = _binary_search_perplexity(np.float32((true / true.mean()) ** 2), 30, 0)
    ranks = (true[:, None, :] < found[:, :, None] * (1 - 1e-6)).sum(axis=2)
    weight = (np.take_along_axis(weights, ranks.clip(max=89), axis=1) * (ranks < 90)).sum(axis=1)
    return (ranks[:, :10] < 10).mean(), weight.clip(max=1).mean()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_nn_descent_makes_up_for_what_the_cells_miss(metric, monkeypatch):
    data = one_wide_cloud()
    neighbors = space_of(data, metric).neighbors(90, unreported)
    nearest, weight = true_recall(data, metric, neighbors)
    assert nearest >= 0.95
    assert weight >= 0.9
    assert neighbors.weight_found == pytest.approx(weight, abs=0.015)
    monkeypatch.setattr(nn_descent, "FANS", ())
    monkeypatch.setattr(dense, "LONGEST_SCAN", 0)
    assert true_recall(data, metric, space_of(data, metric).neighbors(90, unreported))[0] < nearest - 0.02


def test_where_nn_descent_fails_a_longer_scan_finds_enough():
    data = one_wide_cloud()
    nearest, weight = true_recall(data, "chebyshev", space_of(data, "chebyshev").neighbors(90, unreported))
    assert nearest >= 0.95
    assert weight >= 0.9


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "manhattan", "hamming", "jaccard"])
def test_sparse_rows_find_their_neighbors_without_meeting_every_row(metric):
    data = documents(5000, 600)
    neighbors = space_of(data, metric).approximate_neighbors(90, unreported)
    nearest, weight = true_recall(data, metric, neighbors)
    assert nearest >= 0.95
    assert weight >= 0.9
    assert neighbors.weight_found == pytest.approx(weight, abs=0.015)


def test_the_thread_count_changes_no_neighbor():
    cloud, words = space_of(one_wide_cloud(), "euclidean"), space_of(documents(), "cosine")

    def search():
        searches = cloud.neighbors(90, unreported), words.approximate_neighbors(90, unreported)
        return [array.tobytes() for found in searches for array in found.nearest]

    together, threads = search(), numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        assert search() == together
    finally:
        numba.set_num_threads(threads)


def test_pure_noise_is_not_searched_for_ever_and_the_map_says_what_was_missed():
    data = np.random.default_rng(0).normal(size=(60_000, 100)).astype(np.float32)
    result = embed(data, max_iter=1)
    rows = np.arange(0, len(data), 150)
    true = np.argsort(pairwise_distances(data[rows], data), axis=1)[:, 1:11]
    found = (result.neighbor_graph.neighbors[rows][:, :, None] == true[:, None, :]).any(axis=2).mean()
    assert result.quality["search_recall"] == pytest.approx(found, abs=0.04)
    assert "low_search_recall" in warning_codes(result)


@pytest.mark.parametrize("store", [sparse.csr_array, lambda data: data.toarray()])
@pytest.mark.parametrize(("n_rows", "n_words"), [(600, 3000), (3000, 600)])
def test_many_principal_components_hold_the_variance_that_exact_ones_do(n_rows, n_words, store):
    data = documents(n_rows, n_words).astype(np.float32)
    projection = principal_axes(store(data), 50, unreported)
    np.testing.assert_allclose(projection.axes @ projection.axes.T, np.eye(50), atol=0.02)
    exact = PCA(50, svd_solver="full").fit(data.toarray()).explained_variance_.sum()
    assert projection(store(data)).var(axis=0, ddof=1).sum() == pytest.approx(exact, rel=0.01)
