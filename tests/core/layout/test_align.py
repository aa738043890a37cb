import numpy as np
import pytest
from scipy import sparse

from tests.core.helpers import blobs, embed, label_error, nearest, recall
from tsne_base.errors import InputError
from tsne_core.planning.matching import previous_positions


def refit(data, is_old, **params):
    old = embed(data[is_old], **params).embedding
    previous = previous_positions(data, None, data[is_old], None, old)
    return embed(data, previous=previous, **params), old


@pytest.mark.parametrize("dims", [2, 3])
def test_a_grown_map_stays_in_place_at_the_usual_quality(digits, dims):
    pixels, is_old = digits[0], np.arange(1797) % 11 != 0
    result, old = refit(pixels, is_old, n_components=dims, init="auto")
    shift = np.median(np.linalg.norm(result.embedding[is_old] - old, axis=1)) / np.ptp(old, axis=0).max()
    assert shift <= 0.03
    assert result.quality["alignment"]["median_shift"] == pytest.approx(shift, abs=1e-4)
    assert result.quality["alignment"]["shared_rows"] == is_old.sum()
    assert (
        recall(pixels, result.embedding) > recall(pixels, embed(pixels, n_components=dims).embedding) - 0.01
    )


def test_an_unseen_digit_gets_a_cluster_of_its_own(digits):
    pixels, labels = digits
    result, _ = refit(pixels, labels != 7)
    assert (labels[nearest(result.embedding, 30)[labels == 7]] == 7).mean() > 0.93
    assert result.quality["alignment"]["median_shift"] < 0.06


def test_a_turned_and_mirrored_map_is_followed():
    data, labels = blobs()
    old = embed(data).embedding[:, ::-1] + np.float32([500, -20])
    for algorithm in ("tsne", "pca"):
        embedding = embed(data, previous=old, algorithm=algorithm).embedding
        assert np.corrcoef(embedding[:, 0], old[:, 0])[0, 1] > (0.99 if algorithm == "tsne" else 0)
        np.testing.assert_allclose(embedding.mean(axis=0), old.mean(axis=0), atol=1e-2)
        assert algorithm == "pca" or label_error(embedding, labels) == 0


def test_one_shared_row_is_enough_for_a_map():
    data, labels = blobs()
    previous = np.full((300, 2), np.nan, np.float32)
    previous[3] = 1
    assert label_error(embed(data, previous=previous).embedding, labels) == 0


def test_rows_are_matched_by_id_or_else_by_value():
    old, places = np.array([[1, 0], [0, 2]]), np.array([[10.0, 10], [20, 20]])
    new = np.array([[-0.0, 2], [5, 5]], np.float32)
    np.testing.assert_array_equal(
        previous_positions(sparse.csr_array(new), ["a", "b"], old, None, places), [[20, 20], [np.nan] * 2]
    )
    np.testing.assert_array_equal(
        previous_positions(new, ["z", "a"], None, ["a", "b"], places), [[np.nan] * 2, [10, 10]]
    )
    for arguments, message in [
        ((["y", "z"], old, ["a", "b"]), "No row is in the earlier map"),
        ((["a", "b"], old, ["a", "a"]), "'a' twice"),
        ((None, None, ["a", "b"]), "kept no data"),
    ]:
        with pytest.raises(InputError, match=message):
            previous_positions(new, *arguments, places)
