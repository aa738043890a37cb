import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from tests.core.helpers import blobs, embed, label_error, nearest
from tsne_core.neighbors.ivf.quantizer import ScalarQuantizer
from tsne_core.neighbors.on_map import MapIndex
from tsne_core.neighbors.panels import Panels
from tsne_core.neighbors.space import smallest
from tsne_core.planning.params import Geometry
from tsne_core.preparing.prepared import prepare
from tsne_core.primitives.panels import QUANTIZED
from tsne_core.progress import unreported

METRICS = ["euclidean", "cosine", "correlation", "manhattan", "chebyshev", "hamming", "jaccard"]
STORAGES = [(metric, store) for metric in METRICS for store in (np.asarray, sparse.csr_array)]
STORAGES.remove(("chebyshev", sparse.csr_array))


def counts(n_rows, seed=0):
    """Mostly zeros, with one full column."""
    random = np.random.default_rng(seed)
    data = random.integers(-3, 6, (n_rows, 37)) * (random.random((n_rows, 37)) < 0.3)
    data[:, 5] = random.integers(20, 24, n_rows)
    return data


def true_distances(first, second, metric):
    if metric == "jaccard":
        return cdist(first != 0, second != 0, metric)
    return cdist(first, second, {"manhattan": "cityblock", "euclidean": "sqeuclidean"}.get(metric, metric))


def prepared_for(data, **options):
    return prepare(data, np.arange(data.shape[0]), Geometry(**options), unreported)


def assert_proportional(found, expected):
    np.testing.assert_allclose(found * (expected.sum() / found.sum()), expected, atol=1e-4 * expected.max())


@pytest.mark.parametrize(("metric", "store"), STORAGES)
def test_distances_match_scipy(metric, store):
    data, new = counts(70), counts(9, seed=1)
    data[:, :2] = 0  # new rows fill columns that the map has never used
    prepared = prepared_for(store(data), metric=metric)
    space, expected = prepared.space, true_distances(data, data, metric)
    assert_proportional(space.distances_from(space.take(slice(None))), expected)
    first, second = np.triu_indices(70, 1)
    assert_proportional(space.between(first.copy(), second.copy()), expected[first, second])
    from_new = space.distances_from(prepared.preprocessor.transform(store(new)))
    assert_proportional(from_new, true_distances(new, data, metric))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_standardize_gives_every_column_unit_variance(store):
    data = counts(70) * np.geomspace(1e-6, 1e6, 37)
    space = prepared_for(store(data), standardize=True).space
    scaled = data / data.std(axis=0)
    assert_proportional(space.distances_from(space.take(slice(None))), cdist(scaled, scaled, "sqeuclidean"))


@pytest.mark.parametrize("metric", METRICS)
def test_approximate_search_of_clusters_finds_nearly_every_neighbor(metric):
    data = blobs(3500, 30, 8)[0]
    data = np.round(data / 3).clip(0) if metric in ("hamming", "jaccard") else data
    order, (ids, _), reported = prepared_for(data, metric=metric).space.neighbors(90, unreported)
    rows = np.arange(0, 3500, 5)
    distances = true_distances(data[order[rows]], data[order], metric)
    distances[np.arange(len(rows)), rows] = np.inf
    radius = np.sort(distances, axis=1)[:, 89:90]
    actual = (np.take_along_axis(distances, ids[rows], axis=1) <= radius * (1 + 1e-6)).mean()
    assert actual >= 0.95
    assert reported >= actual - 0.015  # of the weight, of which the far ones that are missed have little
    assert all(len(set(row)) == 90 for row in ids[rows])


@pytest.mark.parametrize("n_values", [1, 3, 50, 10**6])
@pytest.mark.parametrize("k", [1, 10, 90])
def test_selection_is_exact_among_ties(k, n_values):
    matrix = np.random.default_rng(0).integers(n_values, size=(40, 1003)).astype(np.float32)
    ids, distances = smallest(matrix, k)
    np.testing.assert_array_equal(np.sort(distances), np.sort(matrix)[:, :k])
    np.testing.assert_array_equal(np.take_along_axis(matrix, ids, axis=1), distances)
    assert all(len(set(row)) == k for row in ids)


@pytest.mark.parametrize(("n_rows", "dims"), [(11, 2), (33, 3), (1500, 2), (1500, 3)])
def test_neighbors_on_a_map_are_exact(n_rows, dims):
    embedding = blobs(n_rows, dims)[0].astype(np.float32)
    found = MapIndex(embedding).nearest(np.arange(n_rows), 10).ids
    np.testing.assert_array_equal(np.sort(found), np.sort(nearest(embedding)))


@pytest.mark.parametrize("n_blobs", [4, 60])
def test_tight_clusters_far_from_the_centre_keep_their_inner_neighbors(n_blobs):
    random = np.random.default_rng(0)
    data = random.normal(size=(3600, 32)) + 1e4 * random.normal(size=(n_blobs, 32))[np.arange(3600) % n_blobs]
    found = prepared_for(data).space.neighbors(90, unreported).in_own_order(10).ids
    assert (found[:, :, None] == nearest(data)[:, None, :]).any(axis=2).mean() > 0.95


def test_wide_rows_of_low_rank_keep_their_neighbors():
    data = blobs(9000, 12, 20)[0] @ np.random.default_rng(0).normal(size=(12, 200))
    order, (ids, _), reported = prepared_for(data).space.neighbors(90, unreported)
    true = np.argsort(cdist(data[order[::45]], data[order]), axis=1)[:, 1:91]
    assert np.mean([np.isin(true[row], ids[45 * row]).mean() for row in range(200)]) > 0.95
    assert reported >= 0.95


@pytest.mark.parametrize("n_columns", [16, 33, 500])
def test_rounded_rows_keep_their_distances(n_columns):
    rows = blobs(50, n_columns)[0].astype(np.float32)
    rounding = ScalarQuantizer.suited_to(rows)
    rounded = rounding(rows)
    found = np.sqrt(Panels.pack(rounded).distances_from(rounded, QUANTIZED).clip(0))
    others = ~np.eye(50, dtype=bool)
    np.testing.assert_allclose(found[others], rounding.scale * cdist(rows, rows)[others], atol=2.5)


def test_centred_float32_rows_are_not_copied_and_map_as_float64_ones_do():
    rows = np.random.default_rng(0).normal(size=(200, 20)).astype(np.float32)
    before = rows.copy()
    assert prepared_for(rows).rows is rows
    assert embed(rows).embedding.tobytes() == embed(rows.astype(float)).embedding.tobytes()
    np.testing.assert_array_equal(rows, before)


@pytest.mark.parametrize(("metric", "store"), STORAGES)
def test_a_fit_leaves_its_neighbor_graph_in_the_datas_own_units(metric, store):
    distinct = counts(120) * 1000
    data = np.vstack([distinct[:1], distinct])
    graph = embed(store(data), metric=metric, max_iter=1).neighbor_graph
    expected = true_distances(data, data, metric) ** (0.5 if metric == "euclidean" else 1)
    for row in (0, 1, 2, 120):
        rows, distances = graph.nearest_rows(row)
        others = np.delete(expected[row, 1:], max(row - 1, 0))
        np.testing.assert_allclose(distances, np.sort(others)[:10], rtol=1e-3)
        np.testing.assert_allclose(expected[row, rows], distances, rtol=1e-3)


def test_a_neighbor_graph_can_be_mapped_again_and_comes_back_unchanged():
    data, labels = blobs(4000, 20)
    graph = embed(data, max_iter=1).neighbor_graph.as_matrix()
    rows, columns = graph.nonzero()
    np.testing.assert_allclose(
        graph[rows, columns], np.linalg.norm(data[rows] - data[columns], axis=1), rtol=1e-3
    )
    again = embed(graph, metric="precomputed")
    assert label_error(again.embedding, labels) == 0
    assert (again.neighbor_graph.as_matrix() != graph).nnz == 0
