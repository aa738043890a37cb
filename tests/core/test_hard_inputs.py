"""Inputs that break other implementations."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

from tests.core.helpers import blobs, embed, label_error, neighbor_graph, plan, recall, warning_codes
from tsne_base.errors import InputError
from tsne_core.errors import DivergedError
from tsne_core.layout.objective import Objective
from tsne_core.layout.optimize import Optimizer
from tsne_core.layout.schedule import Step
from tsne_core.progress import unreported

DATA, LABELS = blobs()
STORAGES = [np.asarray, sparse.csr_array]


@pytest.fixture(scope="module")
def usual_recall():
    return recall(DATA, embed(DATA).embedding)


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("value", [0, 7.5])
def test_identical_rows_are_all_at_the_origin(store, value):
    result = embed(store(np.full((120, 4), value)))
    np.testing.assert_array_equal(result.embedding, np.zeros((120, 2)))
    assert warning_codes(result) == ["identical_rows"]


@pytest.mark.parametrize("store", STORAGES)
def test_repeated_rows_are_fitted_once(store):
    copies = np.concatenate([np.arange(300), np.random.default_rng(0).integers(20, size=1200)])
    repeated, plain = embed(store(DATA[copies])), embed(store(DATA))
    np.testing.assert_array_equal(repeated.embedding, plain.embedding[copies])
    assert repeated.quality == plain.quality
    assert "repeated_rows" in warning_codes(repeated)


@pytest.mark.parametrize("algorithm", ["tsne", "sne", "symmetric_sne", "pca"])
@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("n_rows", [1, 2, 3, 7, 20])
def test_a_few_rows(n_rows, dims, algorithm):
    result = embed(DATA[:n_rows], n_components=dims, algorithm=algorithm)
    assert result.embedding.shape == (n_rows, dims)
    assert np.isfinite(result.embedding).all()
    assert len(np.unique(result.embedding, axis=0)) == n_rows
    assert algorithm == "pca" or 1 <= result.params.descent.perplexity <= max(n_rows - 1, 1)
    assert n_rows == 1 or 0 <= result.quality["trustworthiness"] <= 1


def test_twenty_rows_keep_their_groups():
    assert label_error(embed(DATA[:20]).embedding, LABELS[:20]) == 0


def test_too_large_a_perplexity_is_refused_by_distinct_rows():
    with pytest.raises(InputError, match=r"20 distinct rows.*largest that fits is 19"):
        embed(np.tile(DATA[:20], (10, 1)), perplexity=30)
    assert embed(DATA[:20], perplexity=19).params.descent.perplexity == 19


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("shape", ["one column", "constant columns", "line"])
def test_data_of_one_dimension(shape, dims):
    column = np.random.default_rng(0).random((300, 1))
    data = {
        "one column": column,
        "constant columns": np.hstack([column, np.ones((300, 5))]),
        "line": column * [1, 2, -3],
    }[shape]
    assert recall(data, embed(data, n_components=dims).embedding) > 0.85


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize(
    ("offset", "scale"), [(1e9, 1), (-1e13, 1), (0, 1e-200), (0, 1e200), (0, 1e306), (0, 1e-310)]
)
def test_offsets_and_scales_change_nothing(store, offset, scale, usual_recall):
    assert recall(DATA, embed(store(DATA * scale + offset)).embedding) > usual_recall - 0.02


@pytest.mark.parametrize(
    "params", [{"standardize": True}, {"metric": "cosine"}, {"metric": "correlation"}, {"pca_components": 5}]
)
@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scales_with_each_preparation(scale, store, params):
    assert label_error(embed(store(DATA * scale), **params).embedding, LABELS) == 0


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("n_far", [1, 60])
@pytest.mark.parametrize("distance", [1e4, 1e12, 9.97e36])
def test_far_rows_leave_the_rest_as_good(distance, n_far, store, usual_recall):
    result = embed(store(np.vstack([DATA, DATA[:n_far] + 3 * distance])))
    assert recall(DATA, result.embedding[:300]) > usual_recall - 0.02
    assert "remote_rows" in warning_codes(result)


def test_a_fill_value_in_a_large_input():
    data = blobs(4000, 12, 20)[0]
    filled = data.copy()
    filled[3500:, 3] = -1e12
    result = embed(filled)
    assert result.quality["search_recall"] >= 0.95
    assert (
        recall(data[:3500], result.embedding[:3500])
        > recall(data[:3500], embed(data[:3500]).embedding) - 0.01
    )


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_is_named(store, value):
    data = DATA.copy()
    data[17, 4] = value
    with pytest.raises(InputError, match="Row 17, column 4") as refusal:
        embed(store(data))
    assert (refusal.value.row, refusal.value.column) == (17, 4)


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize(("metric", "values"), [("cosine", [0]), ("correlation", [0, 0.1, -7])])
def test_rows_without_a_direction_are_counted(store, metric, values):
    result = embed(store(np.vstack([DATA, np.outer(values, np.ones(10))])), metric=metric)
    (message,) = [notice.message for notice in result.warnings if notice.code == "rows_without_direction"]
    assert f" {len(values)} " in message
    assert label_error(result.embedding[:300], LABELS) == 0


@pytest.mark.parametrize("store", STORAGES)
def test_nearly_parallel_rows_under_cosine(store):
    lengths = np.random.default_rng(0).uniform(1, 100, (300, 1))
    embedding = embed(store((1 + 1e-8 * DATA) * lengths), metric="cosine").embedding
    angles = DATA - DATA.mean(axis=1, keepdims=True)  # what is left across the common direction
    assert recall(angles, embedding) > recall(angles, embed(angles).embedding) - 0.02


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("params", [{}, {"max_iter": 3000}, {"early_exaggeration": 500}])
def test_noise_gives_a_spread_map(seed, params):
    data = np.random.default_rng(seed).normal(size=(100, 10))
    result = embed(data, **params)
    assert result.embedding.std(axis=0).min() > 1
    assert result.quality["kl_divergence"] > 0
    assert recall(data, result.embedding) > recall(data, result.pca) + 0.1


def test_a_block_distance_matrix():
    distances = 10 - 9 * block_diag(*[np.ones((size, size)) for size in (150, 40, 110)])
    np.fill_diagonal(distances, 0)
    assert (
        label_error(embed(distances, metric="precomputed").embedding, np.repeat([0, 1, 2], [150, 40, 110]))
        == 0
    )


def test_a_graph_in_many_parts():
    graph = sparse.csr_array(sparse.block_diag([neighbor_graph(DATA[:20], 9)] * 150))
    embed(graph, metric="precomputed", max_iter=1)  # so that loading kernels is not counted
    result, peak = peak_bytes(lambda: embed(graph, metric="precomputed"))
    assert label_error(result.embedding, np.arange(3000) // 20) < 0.01
    assert peak < 3000**2


def test_a_graph_with_rows_that_have_no_edges():
    graph = sparse.csr_array(sparse.block_diag([neighbor_graph(DATA, 30), sparse.csr_array((5, 5))]))
    result = embed(graph, metric="precomputed")
    assert label_error(result.embedding[:300], LABELS) == 0
    assert "few_neighbors" in warning_codes(result)
    assert np.isfinite(embed(sparse.csr_array((5, 5)), metric="precomputed").embedding).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda matrix: matrix[:, 1:], "must be square"),
        (lambda matrix: -matrix, "row 0, column 1 is negative"),
        (lambda matrix: matrix + np.triu(matrix), "must be symmetric"),
        (lambda matrix: np.exp(-matrix / 100), "similarities"),
    ],
)
def test_a_wrong_distance_matrix_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        embed(change(cdist(DATA, DATA)), metric="precomputed")


def test_rounding_in_a_distance_matrix_is_accepted(usual_recall):
    noisy = cdist(DATA, DATA) * np.random.default_rng(0).normal(1, 1e-6, (300, 300))
    assert recall(DATA, embed(noisy, metric="precomputed").embedding) > usual_recall - 0.02


@pytest.mark.parametrize("params", [{}, {"metric": "cosine"}, {"pca_components": 10}, {"standardize": True}])
def test_a_million_sparse_columns_stay_sparse(params):
    random = np.random.default_rng(0)
    columns = LABELS[:, None] * 200_000 + np.array([random.permutation(60)[:25] for _ in LABELS]) * 3001
    data = sparse.csr_array((np.ones(columns.size), columns.ravel(), np.arange(301) * 25), (300, 10**6))
    embed(data, max_iter=1, **params)
    result, peak = peak_bytes(lambda: embed(data, **params))
    assert label_error(result.embedding, LABELS) == 0
    assert peak < 8 * 10**6  # less than one dense row


@pytest.mark.parametrize("method", ["barnes_hut", "fft"])
@pytest.mark.parametrize("params", [{"exaggeration": 100}, {"exaggeration": 0.1}, {"learning_rate": 1e9}])
def test_memory_stays_level_however_the_map_grows(method, params):
    embed(DATA, method=method, max_iter=1)
    result, peak = peak_bytes(lambda: embed(DATA, method=method, max_iter=400, **params))
    assert np.isfinite(result.embedding).all()
    assert peak < 50e6


def test_a_map_that_is_not_finite_is_an_error():
    params = plan(DATA).params
    objective = Objective(
        np.int32([[1], [0]]), np.ones((2, 1), np.float32), params.algorithm, params.descent, unreported
    )
    with pytest.raises(DivergedError):
        Optimizer(objective, np.array([[0, 0], [np.inf, 0]])).step(Step(1.0, 1.0, 0.5))


@pytest.mark.parametrize(
    ("n_rows", "n_blobs", "perplexity"), [(90, 3, 10), (300, 3, 30), (2000, 50, 30), (2000, 200, 10)]
)
def test_tight_distant_groups_stay_whole(n_rows, n_blobs, perplexity):
    labels, random = np.arange(n_rows) % n_blobs, np.random.default_rng(0)
    data = random.normal(size=(n_rows, 3)) + 300 * random.normal(size=(n_blobs, 3))[labels]
    assert label_error(embed(data, perplexity=perplexity).embedding, labels) == 0


def test_three_dimensions_score_better_than_two(digits, digits_fit):
    solid = embed(digits[0], n_components=3)
    assert recall(digits[0], solid.embedding) > recall(digits[0], digits_fit.embedding) + 0.02
    assert solid.quality["kl_divergence"] < digits_fit.quality["kl_divergence"]


def test_isolated_nodes_do_not_lower_the_others_perplexity():
    connected = neighbor_graph(DATA, 90)
    result = embed(
        sparse.csr_array(sparse.block_diag([connected, sparse.csr_array((400, 400))])), metric="precomputed"
    )
    assert result.params.descent.perplexity == 30
    assert (
        recall(DATA, result.embedding[:300])
        > recall(DATA, embed(connected, metric="precomputed").embedding) - 0.03
    )


@pytest.mark.parametrize("triangle", [sparse.tril, sparse.triu])
def test_a_sparse_triangle_stands_for_the_whole_matrix(triangle):
    whole = sparse.csr_array(cdist(DATA, DATA))
    half, both = (embed(graph, metric="precomputed") for graph in (triangle(whole, format="csr"), whole))
    assert half.embedding.tobytes() == both.embedding.tobytes()


@pytest.mark.parametrize("store", STORAGES)
def test_distances_that_round_below_zero_count_as_zero(store):
    distances = cdist(DATA, DATA, "cosine")
    distances[[0, 5], [5, 0]] = distances[np.diag_indices(300)] = -2e-7
    result = embed(store(distances), metric="precomputed")
    assert label_error(result.embedding, LABELS) == 0
    rows, lengths = result.neighbor_graph.nearest_rows(0)
    assert (rows[0], lengths[0]) == (5, 0)
