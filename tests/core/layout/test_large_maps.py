"""The short schedule and the coarse mesh serve only large inputs, so their quality is tested here."""

import numpy as np
import pytest

from benchmarks.compare import below_floor
from benchmarks.scoring import Scorer
from tests.core.helpers import embed, nearest
from tsne_core.digits import load_digits


def many_digits(n_rows):
    """Blend each of the bundled digits with two that resemble it, and add noise."""
    pixels, labels = load_digits()
    random = np.random.RandomState(0)  # its stream never changes, so the floors below hold
    own = random.randint(len(pixels), size=n_rows)
    similar = nearest(pixels, 30)[own[:, None], random.randint(30, size=(n_rows, 2))]
    weights = random.dirichlet([3, 1, 1], n_rows)
    blended = np.einsum("ij,ijk->ik", weights, pixels[np.column_stack([own, similar])])
    return (blended + random.normal(size=blended.shape)).astype(np.float32), labels[own]


# The floors are the scores of openTSNE 1.0.4 at its defaults, on the same rows.
@pytest.mark.parametrize(
    ("n_rows", "method", "floor"),
    [
        (8_000, "barnes_hut", {"kl": 0.9731, "recall": 0.6243, "error": 0.0192, "global": 0.5516}),
        (50_000, "fft", {"kl": 1.5013, "recall": 0.588, "error": 0.0179, "global": 0.5556}),
    ],
)
def test_a_large_map_is_as_good_as_a_classic_run(n_rows, method, floor):
    data, labels = many_digits(n_rows)
    result = embed(data)
    assert (result.params.descent.method, result.params.descent.max_iter) == (method, 250)
    scores = Scorer(data, labels)(result.embedding)
    assert below_floor(scores, floor) == []
    assert result.quality["neighbor_recall"] == pytest.approx(scores["recall"], abs=0.01)
    assert result.warnings == []
