"""Inputs whose neighbours float32 alone would get wrong, and scores that would tell if it did."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness

from tests.core.helpers import embed, label_error, recall, warning_codes
from tsne_core.layout.place import FittedMap
from tsne_core.neighbors import precision


def far_clusters(apart, n_rows=1200, n_clusters=6):
    random = np.random.default_rng(0)
    centres = apart * random.normal(size=(n_clusters, 8))
    return random.normal(size=(n_rows, 8)) + centres[np.arange(n_rows) % n_clusters]


def word_counts(n_rows=1500):
    random, topics = np.random.default_rng(0), np.arange(n_rows) % 10
    return random.poisson(0.01 + 0.8 * np.eye(10)[topics].repeat(30, axis=1)).astype(float), topics


LARGE_COLUMNS = {
    "prices": lambda random, n: random.choice(np.arange(5000, 50_001, 5000), n),
    "dates": lambda random, n: random.choice([20190305, 20200611, 20230101, 20241224], n),
    "fill value": lambda random, n: 99999 * (random.random(n) < 0.3),
    "huge fill value": lambda random, n: 1e12 * (random.random(n) < 0.3),
}


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("column", LARGE_COLUMNS)
def test_one_large_column_costs_sparse_rows_no_neighbors(column, metric):
    counts, topics = word_counts()
    data = np.column_stack([counts, LARGE_COLUMNS[column](np.random.default_rng(1), len(counts))])
    result = embed(sparse.csr_array(data), metric=metric)
    assert result.quality["search_recall"] == 1
    assert (
        label_error(result.embedding, topics)
        <= label_error(embed(data, metric=metric).embedding, topics) + 0.005
    )


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("apart", [1e7, 1e9, 1e12])
@pytest.mark.parametrize(("n_rows", "n_clusters"), [(1200, 6), (1200, 24), (3600, 3)])
def test_far_clusters_keep_their_inner_shape(n_rows, n_clusters, apart, store):
    near, far = (far_clusters(distance, n_rows, n_clusters) for distance in (1e4, apart))
    result = embed(store(far))
    assert recall(far, result.embedding) > recall(near, embed(near).embedding) - 0.015
    assert result.quality["neighbor_recall"] == pytest.approx(recall(far, result.embedding), abs=0.005)


@pytest.mark.parametrize(
    "params", [{"metric": "manhattan"}, {"metric": "cosine"}, {"standardize": True}, {"pca_components": 8}]
)
def test_far_clusters_under_other_geometries(params):
    near, far = (embed(far_clusters(apart), **params).quality for apart in (1e4, 1e9))
    assert far["search_recall"] > 0.99
    assert far["neighbor_recall"] > near["neighbor_recall"] - 0.015


def test_clusters_within_far_clusters():
    data = far_clusters(1e14, n_clusters=2) + np.repeat([[0], [1e7], [-1e7]], 400, axis=0)
    near = far_clusters(1e4)
    assert recall(data, embed(data).embedding) > recall(near, embed(near).embedding) - 0.015


def test_new_rows_find_their_place_within_a_far_cluster():
    data = far_clusters(1e9)
    result = embed(data)
    placed = FittedMap(data, result.params, result.embedding).place(
        np.vstack([data[:60] + 0.01, data[:1] + 20])
    )
    on_map = np.argsort(cdist(placed.embedding[:60], result.embedding), axis=1)[:, :10]
    assert (on_map == np.arange(60)[:, None]).any(axis=1).mean() > 0.9
    assert placed.is_outlier.tolist() == [False] * 60 + [True]


@pytest.mark.parametrize("n_rows", [900, 4200])
def test_the_scores_fall_when_the_search_is_misled(monkeypatch, n_rows):
    monkeypatch.setattr(precision, "may_blur", lambda prepared: False)
    data = far_clusters(1e9, n_rows)
    result = embed(data)
    assert recall(data, result.embedding) < 0.2  # where a right search gives 0.45
    assert result.quality["neighbor_recall"] == pytest.approx(recall(data, result.embedding), abs=0.05)
    expected = trustworthiness(cdist(data, data), result.embedding, metric="precomputed")
    assert result.quality["trustworthiness"] == pytest.approx(expected, abs=0.01)
    assert "low_search_recall" in warning_codes(result)
