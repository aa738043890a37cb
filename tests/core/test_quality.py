import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.manifold import _t_sne, trustworthiness
from sklearn.neighbors import kneighbors_graph

from tests.core.helpers import blobs, embed, kept_shares, label_error, plan, recall, warning_codes
from tsne_core.scoring.advice import about_map


@pytest.mark.parametrize("which", ["map", "pca"])
def test_scores_agree_with_independent_ones(digits, digits_fit, which):
    pixels = digits[0]
    embedding, scores = (
        (digits_fit.embedding, digits_fit.quality)
        if which == "map"
        else (digits_fit.pca, digits_fit.quality["pca"])
    )
    assert scores["neighbor_recall"] == pytest.approx(recall(pixels, embedding), abs=0.02)
    assert scores["trustworthiness"] == pytest.approx(trustworthiness(pixels, embedding), abs=0.02)
    assert scores["global_correlation"] == pytest.approx(
        stats.spearmanr(pdist(pixels), pdist(embedding))[0], abs=0.02
    )


def test_small_inputs_are_scored_exactly():
    data = blobs(140)[0]
    result = embed(data)
    np.testing.assert_allclose(result.point_quality, kept_shares(data, result.embedding))
    assert result.quality["trustworthiness"] == pytest.approx(
        trustworthiness(data, result.embedding), abs=1e-4
    )
    expected = stats.spearmanr(pdist(data), pdist(result.embedding))[0]
    assert result.quality["global_correlation"] == pytest.approx(expected, abs=1e-4)


def test_digits_reach_the_quality_of_a_classic_run(digits, digits_fit):
    """The floor is openTSNE's defaults on the same data: KL 0.756, recall 0.583, label error 0.013."""
    pixels, labels = digits
    squared = kneighbors_graph(pixels.astype(float), 90, mode="distance").power(2)
    joint = _t_sne._joint_probabilities_nn(squared, 30, 0)
    cost = _t_sne._kl_divergence_bh(digits_fit.embedding.ravel(), joint, 1, len(pixels), 2, angle=0)[0]
    assert digits_fit.quality["kl_divergence"] == pytest.approx(cost, rel=0.02)
    assert cost < 0.756 * 1.01
    assert recall(pixels, digits_fit.embedding) > 0.583 - 0.005
    assert label_error(digits_fit.embedding, labels) < 0.013 + 0.003
    assert digits_fit.warnings == []


def test_a_dominant_column_is_named_until_it_is_standardized():
    data = blobs()[0]
    data[:, 6] *= 1000
    assert any(
        "Feature 6" in notice.message and "standardize" in notice.message for notice in embed(data).warnings
    )
    assert embed(data, standardize=True).warnings == []


def test_maps_that_may_mislead_carry_a_warning():
    assert warning_codes(embed(np.random.default_rng(0).normal(size=(400, 500)))) == ["low_trustworthiness"]
    assert warning_codes(embed(blobs()[0], max_iter=20)) == ["few_iterations"]
    assert warning_codes(embed(blobs(40)[0])) == ["perplexity_lowered"]
    (notice,) = about_map(
        {"search_recall": 0.9, "search_weight": 0.97, "trustworthiness": 1}, plan(blobs()[0]).params
    )
    assert "90%" in notice.message
