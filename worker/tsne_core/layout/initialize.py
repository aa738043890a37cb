"""Where the points start."""

import numpy as np

from tsne_core.affinities.symmetrize import Graph
from tsne_core.layout.forces import as_points
from tsne_core.layout.forces.attraction import attract
from tsne_core.layout.optimize import START_SPREAD
from tsne_core.primitives.similarity import GAUSSIAN
from tsne_core.progress import Advance

JITTER = 0.01  # of the start's spread
# The normalised Laplacian's eigenvalues lie from 0 to 2. Those above 0.02 belong to detail, not to layout.
DAMPED_CENTRE, DAMPED_RADIUS = 1.01, 0.99
SPECTRAL_ROUNDS, SPECTRAL_DEGREE = 4, 15


def random_start(n_rows: int, dims: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal((n_rows, dims), np.float32) * START_SPREAD


def shrunk_start(layout: np.ndarray, seed: int) -> np.ndarray:
    """Shrink a layout to the starting size. A little noise parts points that coincide or lie on a line."""
    centred = layout - layout.mean(axis=0, dtype=float)
    spread = centred[:, 0].std()
    return centred * (START_SPREAD / (spread or 1)) + JITTER * random_start(
        len(layout), layout.shape[1], seed
    )


def spectral_layout(graph: Graph, dims: int, seed: int, advance: Advance) -> np.ndarray:
    """Approximate the Laplacian eigenmap: the smoothest functions on the graph.

    Chebyshev filters damp everything else out of random vectors. Stopping early is a help: each separate
    part of the graph gathers at a place of its own, and still keeps some shape.
    """
    n_rows = len(graph.strong.starts) - 1
    degrees = np.maximum(graph.degrees(), 1e-6)[:, None].astype(np.float32)

    def laplacian(points: np.ndarray) -> np.ndarray:
        strong, weak = np.zeros((2, *points.shape), np.float32)
        attract(graph.strong, points, GAUSSIAN, strong)
        attract(graph.weak, points, GAUSSIAN, weak)
        return (strong + weak) / degrees

    def shifted(points: np.ndarray) -> np.ndarray:
        """Map the unwanted eigenvalues onto [-1, 1], where Chebyshev polynomials stay small."""
        return (DAMPED_CENTRE * points - laplacian(points)) / np.float32(DAMPED_RADIUS)

    layout = random_start(n_rows, dims, seed)
    for done in range(SPECTRAL_ROUNDS):
        before = as_points(layout)
        current = shifted(before)
        for degree in range(1, SPECTRAL_DEGREE):
            # The Chebyshev recurrence: T(n+1) = 2x T(n) - T(n-1).
            before, current = current, 2 * shifted(current) - before
            advance((done + degree / SPECTRAL_DEGREE) / SPECTRAL_ROUNDS)
        centred = current[:, :dims] - np.average(current[:, :dims], axis=0, weights=degrees[:, 0])
        layout = np.zeros_like(layout)
        layout[:, : min(dims, n_rows)] = np.linalg.svd(centred, full_matrices=False)[0]
    return layout
