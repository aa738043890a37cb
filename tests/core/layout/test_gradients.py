import numpy as np
import pytest
from scipy.spatial.distance import cdist, squareform
from sklearn.manifold import _t_sne

from tests.core.helpers import blobs, nearest, plan
from tsne_core.layout.forces import as_points
from tsne_core.layout.forces.attraction import attract
from tsne_core.layout.forces.exact import ExactRepulsion
from tsne_core.layout.forces.mesh import MeshRepulsion
from tsne_core.layout.forces.tree import TreeRepulsion
from tsne_core.layout.objective import Objective
from tsne_core.progress import unreported

N_ROWS = 40


def problem(algorithm, dof, dims):
    """Return an objective, its conditional probabilities as a dense matrix, and a random map."""
    random = np.random.default_rng(1)
    ids = nearest(blobs(N_ROWS)[0], 12).astype(np.int32)
    probabilities = random.dirichlet(np.full(12, 0.5), N_ROWS).astype(np.float32)
    conditional = np.zeros((N_ROWS, N_ROWS))
    np.put_along_axis(conditional, ids, probabilities, axis=1)
    params = plan(conditional, algorithm=algorithm, dof=dof).params
    objective = Objective(ids, probabilities, params.algorithm, params.descent, unreported)
    return objective, conditional, random.normal(size=(N_ROWS, dims))


def our_gradient(objective, embedding):
    """Return the gradient of the cost, which is the optimiser's times 4 / n."""
    points = as_points(embedding)
    strong, weak, push = np.zeros((3, *points.shape), np.float32)
    attract(objective.graph.strong, points, objective.dof, strong)
    attract(objective.graph.weak, points, objective.dof, weak)
    normalizer = objective.repulsion(points, push)
    return 4 * ((strong + weak) / N_ROWS - push / normalizer)[:, : embedding.shape[1]]


def textbook_cost(embedding, conditional, algorithm, dof):
    squared = cdist(embedding, embedding, "sqeuclidean")
    similarity = (1 + squared / dof) ** -dof if algorithm == "tsne" else np.exp(-squared)
    np.fill_diagonal(similarity, 0)
    if algorithm == "sne":
        p, q = conditional / N_ROWS, similarity / similarity.sum(axis=1, keepdims=True) / N_ROWS
    else:
        p, q = (conditional + conditional.T) / (2 * N_ROWS), similarity / similarity.sum()
    return (p[p > 0] * np.log(p[p > 0] / q[p > 0])).sum()


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize(
    ("algorithm", "dof"), [("tsne", 1), ("tsne", 0.5), ("tsne", 4), ("symmetric_sne", 1), ("sne", 1)]
)
def test_cost_and_gradient_match_finite_differences(algorithm, dof, dims):
    objective, conditional, embedding = problem(algorithm, dof, dims)
    expected = np.zeros_like(embedding)
    for index in np.ndindex(embedding.shape):
        step = np.zeros_like(embedding)
        step[index] = 1e-5
        ahead, behind = (
            textbook_cost(embedding + move, conditional, algorithm, dof) for move in (step, -step)
        )
        expected[index] = (ahead - behind) / 2e-5
    assert relative_error(our_gradient(objective, embedding), expected) < 1e-4
    cost = textbook_cost(embedding, conditional, algorithm, dof)
    assert objective.cost(as_points(embedding)) == pytest.approx(cost, rel=1e-4)


@pytest.mark.parametrize("dims", [2, 3])
def test_gradient_matches_scikit_learn(dims):
    objective, conditional, embedding = problem("tsne", 1, dims)
    joint = squareform((conditional + conditional.T) / (2 * N_ROWS))
    cost, gradient = _t_sne._kl_divergence(embedding.ravel(), joint, 1, N_ROWS, dims)
    assert relative_error(our_gradient(objective, embedding).ravel(), gradient) < 1e-5
    assert objective.cost(as_points(embedding)) == pytest.approx(cost, rel=1e-4)


def push_of(repulsion, embedding):
    points = as_points(embedding)
    push = np.zeros_like(points)
    return repulsion(points, push), push


@pytest.mark.parametrize("dof", [1, 0.5, 3])
@pytest.mark.parametrize("scale", [1e-4, 0.3, 3])
@pytest.mark.parametrize(("method", "dims"), [(TreeRepulsion, 2), (TreeRepulsion, 3), (MeshRepulsion, 2)])
def test_approximations_match_the_exact_sum(method, dims, scale, dof):
    embedding = blobs(3000, dims, 12)[0] * scale
    exact_total, exact_push = push_of(ExactRepulsion(dof), embedding)
    total, push = push_of(method(dof), embedding)
    assert total == pytest.approx(exact_total, rel=0.03)
    assert relative_error(push, exact_push) < 0.05


@pytest.mark.parametrize("dims", [2, 3])
def test_tree_at_theta_zero_is_exact_even_when_stale(dims):
    tree = TreeRepulsion(1, theta=0)
    for seed in range(3):
        embedding = blobs(500, dims, seed=seed)[0]
        exact_total, exact_push = push_of(ExactRepulsion(1), embedding)
        total, push = push_of(tree, embedding)
        assert total == pytest.approx(exact_total, rel=1e-5)
        assert relative_error(push, exact_push) < 1e-5


@pytest.mark.parametrize("method", [TreeRepulsion, MeshRepulsion])
def test_coincident_points_and_a_far_one(method):
    embedding = np.vstack([blobs(500, 2)[0], np.ones((500, 2)), [[1e7, -1e7]]])
    exact_total, exact_push = push_of(ExactRepulsion(1), embedding)
    total, push = push_of(method(1), embedding)
    assert total == pytest.approx(exact_total, rel=0.02)
    assert relative_error(push, exact_push) < 0.05
