import itertools
from dataclasses import fields

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import _t_sne

from tests.core.helpers import blobs, embed, label_error, neighbor_graph, plan, recall
from tsne_base.errors import InputError
from tsne_core.planning.conflicts import MAX_QUADRATIC_ROWS
from tsne_core.planning.params import Geometry, Params

DATA, LABELS = blobs(150, 30, 3)
COUNTS = np.round(DATA / 2).clip(0)
SETTINGS = {
    "algorithm": ["sne", "symmetric_sne", "pca"],
    "n_components": [3],
    "perplexity": [8, [5, 20]],
    "metric": ["cosine", "correlation", "manhattan", "chebyshev", "hamming", "jaccard"],
    "init": ["random", "spectral", DATA[:, :2].tolist()],
    "method": ["barnes_hut"],
    "max_iter": [400],
    "learning_rate": [2],
    "early_exaggeration": [4],
    "exaggeration": [2],
    "dof": [0.6],
    "standardize": [True],
    "pca_components": [6],
    "random_state": [5],
}
SINGLES = [{name: value} for name, values in SETTINGS.items() for value in values] + [{"method": "fft"}]


def name_of(params):
    return ",".join(f"{name}={str(value)[:14]}" for name, value in params.items())


@pytest.mark.parametrize("params", SINGLES, ids=name_of)
def test_each_option_changes_the_map_and_is_reported(params):
    result = embed(COUNTS, **params)
    assert not np.array_equal(result.embedding, embed(COUNTS).embedding)
    reported = result.params.to_document()
    assert reported | params == reported
    assert Params.from_document(reported).to_document() == reported
    assert label_error(result.embedding, LABELS) < 0.02
    assert embed(COUNTS, **reported).embedding.tobytes() == result.embedding.tobytes()


@pytest.mark.parametrize("kind", ["dense", "sparse", "matrix", "graph"])
def test_any_two_options_work_together_or_are_refused_with_a_reason(kind):
    data = {
        "dense": COUNTS,
        "sparse": sparse.csr_array(COUNTS),
        "matrix": cdist(DATA, DATA),
        "graph": neighbor_graph(DATA, 60),
    }[kind]
    fixed = {"metric": "precomputed"} if kind in ("matrix", "graph") else {}
    outcomes = {}
    for first, second in itertools.combinations(SINGLES[:-1], 2):
        params = {**first, **second, **fixed}
        if len(params) < 2 + len(fixed):
            continue
        try:
            outcomes[name_of(params)] = label_error(embed(data, **params).embedding, LABELS) < 0.05
        except InputError as refusal:
            outcomes[name_of(params)] = refusal.field in params and refusal.field in refusal.detail
    assert [name for name, is_right in outcomes.items() if not is_right] == []


def test_the_family_ranks_as_the_theory_says(digits, digits_fit):
    pixels = digits[0]
    linear, plain, symmetric = (
        recall(pixels, embed(pixels, algorithm=name).embedding) for name in ("pca", "sne", "symmetric_sne")
    )
    assert min(plain, symmetric) > 2 * linear
    assert recall(pixels, digits_fit.embedding) > max(plain, symmetric) + 0.1


@pytest.mark.parametrize("algorithm", ["sne", "symmetric_sne"])
def test_the_gaussian_methods_converge_by_default(digits, algorithm):
    usual, longer = (embed(digits[0][:600], algorithm=algorithm, max_iter=count) for count in ("auto", 3000))
    assert usual.quality["kl_divergence"] < 1.02 * longer.quality["kl_divergence"]


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n_rows", "n_columns"), [(300, 10), (1000, 200), (100, 400)])
def test_pca_matches_scikit_learn(store, n_rows, n_columns):
    data = blobs(n_rows, n_columns)[0] * 50 + 1000
    expected = PCA(3, svd_solver="full").fit_transform(data)
    np.testing.assert_allclose(
        embed(store(data), algorithm="pca", n_components=3).embedding, expected, atol=1e-3 * expected.max()
    )


def test_learning_rate_is_in_scikit_learns_units():
    start = np.random.default_rng(0).normal(size=(150, 2))
    common = {"init": start, "max_iter": 1, "early_exaggeration": 1, "perplexity": 49.7}
    moved = embed(DATA, learning_rate=10, **common).embedding - (start - start.mean(axis=0))
    joint = _t_sne._joint_probabilities(cdist(DATA, DATA, "sqeuclidean").astype(np.float32), 49.7, 0)
    gradient = _t_sne._kl_divergence(start.ravel(), joint, 1, 150, 2)[1]
    first_gain = 0.81
    np.testing.assert_allclose(moved.ravel(), -10 * first_gain * gradient, atol=0.02 * np.abs(moved).max())


@pytest.mark.parametrize("max_iter", [1, 7, 333])
def test_every_iteration_runs_and_progress_only_rises(max_iter):
    seen = []
    embed(DATA, max_iter=max_iter, report=seen.append)
    assert (
        sum(progress.stage == "optimizing" and progress.preview is not None for progress in seen) == max_iter
    )
    fractions = [progress.fraction for progress in seen]
    assert fractions == pytest.approx(sorted(fractions))
    rows, coordinates = seen[-1].preview(100)
    assert coordinates.shape == (len(rows), 2) == (100, 2)


@pytest.mark.parametrize("stage", ["preparing", "searching", "calibrating", "optimizing", "scoring"])
def test_an_exception_from_the_report_stops_the_fit(stage):
    def cancel(progress):
        if progress.stage == stage and progress.fraction > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed(DATA, report=cancel)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"perplexty": 5}, "Did you mean 'perplexity'"),
        ({"perplexity": float("nan")}, "perplexity must be"),
        ({"n_components": True}, "n_components must be"),
        ({"max_iter": 2.5}, "whole number"),
        ({"method": "fft", "n_components": 3}, "2-D maps only"),
        ({"algorithm": "pca", "perplexity": 30}, "perplexity does not apply"),
        ({"init": [[0, 0]]}, "150 points of 2 coordinates"),
        ({"init": DATA[:, :2] * 1e6}, "Scale it down"),
        ({"pca_components": 31}, "at most 30"),
    ],
)
def test_refusals_name_the_cause(params, message):
    with pytest.raises(InputError, match=message):
        plan(DATA, **params)


def test_quadratic_methods_have_a_limit_in_distinct_rows():
    many = np.arange(MAX_QUADRATIC_ROWS + 1.0)[:, None]
    with pytest.raises(InputError, match="at most 25,000"):
        plan(many, algorithm="sne")
    assert plan(many // 2, method="exact").params.descent.method == "exact"


def test_a_stored_search_gives_the_same_bytes_and_serves_only_its_own_geometry():
    data = blobs(3200, 20)[0]
    search = embed(data, max_iter=1).search
    served = [{"random_state": 3}, {"perplexity": 10}]
    other_geometries = [{field.name: SETTINGS[field.name][0]} for field in fields(Geometry)]
    for params in [*served, {"perplexity": 40}, *other_geometries]:
        again, fresh = (embed(data, search=given, max_iter=30, **params) for given in (search, None))
        assert again.embedding.tobytes() == fresh.embedding.tobytes()
        assert again.quality == fresh.quality
        assert (again.search is search) == (params in served)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_columns", [3, 40])
def test_the_plan_counts_distinct_rows_exactly(store, n_columns):
    random = np.random.default_rng(0)
    data = (random.random((5000, n_columns)) < 0.04) * random.integers(1, 30, (5000, n_columns))
    assert plan(store(data)).n_distinct_rows == len(np.unique(data, axis=0))


@pytest.mark.parametrize("stages", [["searching"], ["optimizing"], ["searching", "optimizing"]])
@pytest.mark.parametrize(("data", "metric"), [(DATA, "cosine"), (neighbor_graph(DATA, 60), "precomputed")])
def test_a_resumed_fit_skips_its_finished_stages_and_gives_the_same_bytes(data, metric, stages):
    saved, redone = {}, []

    def save(stage, arrays):
        saved[stage] = {
            name: np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape) for name, a in arrays.items()
        }

    whole = embed(data, metric=metric, checkpoint=save)
    finished = {stage: saved[stage] for stage in stages}
    resumed = embed(data, metric=metric, resume=finished, checkpoint=lambda stage, _: redone.append(stage))
    assert sorted([*stages, *redone]) == sorted(saved)
    assert (resumed.embedding.tobytes(), resumed.quality) == (whole.embedding.tobytes(), whole.quality)
