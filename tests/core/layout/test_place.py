import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from tests.core.helpers import blobs, embed
from tsne_base.errors import InputError
from tsne_core.layout.place import FittedMap

CASES = [
    (np.asarray, {}),
    (np.asarray, {"n_components": 3, "metric": "chebyshev"}),
    (np.asarray, {"algorithm": "pca"}),
    (np.asarray, {"algorithm": "sne"}),
    (np.asarray, {"standardize": True, "pca_components": 8, "metric": "cosine"}),
    (sparse.csr_array, {"standardize": True, "pca_components": 8}),
    (sparse.csr_array, {"algorithm": "pca", "n_components": 3}),
    *(
        (store, {"metric": metric})
        for store in (np.asarray, sparse.csr_array)
        for metric in ("cosine", "correlation", "manhattan", "hamming", "jaccard")
    ),
]


def fitted(data, **params):
    result = embed(data, **params)
    return FittedMap(data, result.params, result.embedding), result.embedding


@pytest.mark.parametrize(("store", "params"), CASES)
def test_new_rows_join_their_own_kind_and_known_rows_land_on_themselves(store, params):
    data, labels = blobs(360, 30, 3)
    data = np.round(data / 2).clip(0)
    fitted_map, embedding = fitted(store(data[:300]), **params)
    together = fitted_map.place(store(data))
    np.testing.assert_array_equal(together.embedding[:300], embedding)
    np.testing.assert_array_equal(
        labels[cdist(together.embedding[300:], embedding).argmin(axis=1)], labels[300:]
    )
    for row in (300, 333, 359):
        for other_store in (np.asarray, sparse.csr_array):
            alone = fitted_map.place(other_store(data[row : row + 1]))
            assert alone.embedding.tobytes() == together.embedding[row].tobytes()
            assert alone.novelty[0] == together.novelty[row]


def test_a_large_map_places_a_row_alike_in_any_batch():
    data = blobs(5000, 20, 10)[0]
    fitted_map, _ = fitted(data[:4000], max_iter=100)
    together, backwards = fitted_map.place(data[4000:]), fitted_map.place(data[:3999:-1])
    np.testing.assert_array_equal(together.embedding, backwards.embedding[::-1])
    np.testing.assert_array_equal(together.embedding[7:8], fitted_map.place(data[4007:4008]).embedding)


@pytest.mark.parametrize("params", [{}, {"metric": "cosine"}, {"pca_components": 30}])
def test_novelty_is_calibrated_and_noise_is_flagged(digits, params):
    pixels = np.random.default_rng(0).permutation(digits[0])
    fitted_map, _ = fitted(pixels[:1200], **params)
    real = fitted_map.place(pixels[1200:])
    assert real.is_outlier.mean() <= 0.025
    np.testing.assert_allclose(np.quantile(real.novelty, [0.25, 0.5, 0.75]), [0.25, 0.5, 0.75], atol=0.07)
    assert fitted_map.place(np.random.default_rng(0).uniform(0, 16, (300, 64))).is_outlier.mean() >= 0.99


def test_pca_places_rows_by_its_own_axes():
    data = blobs()[0]
    fitted_map, embedding = fitted(data, algorithm="pca")
    midway = fitted_map.place((data[:1] + data[1:2]) / 2).embedding
    np.testing.assert_allclose(midway, embedding[:2].mean(axis=0, keepdims=True), atol=1e-4)


def test_an_aligned_pca_map_places_rows_in_its_own_frame():
    data = blobs()[0]
    elsewhere = embed(data, algorithm="pca").embedding[:, ::-1] + 100
    result = embed(data, algorithm="pca", previous=elsewhere)
    fitted_map = FittedMap(data, result.params, result.embedding)
    midway = fitted_map.place((data[:1] + data[1:2]) / 2).embedding
    np.testing.assert_allclose(midway, elsewhere[:2].mean(axis=0, keepdims=True), atol=1e-3)


@pytest.mark.parametrize("n_rows", [1, 2, 5])
def test_tiny_maps_take_new_rows(n_rows):
    data = blobs()[0]
    placement = fitted(data[:n_rows])[0].place(np.vstack([data[:10], np.full(10, 1e300)]))
    assert np.isfinite(placement.embedding).all()
    assert placement.is_outlier[-1]


def test_rows_of_another_width_are_refused():
    with pytest.raises(InputError, match="10 features, but these rows have 9"):
        fitted(blobs()[0])[0].place(np.ones((1, 9)))
