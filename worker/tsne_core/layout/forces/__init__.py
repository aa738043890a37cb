"""The two halves of the gradient: attraction along the graph's edges, and repulsion between all pairs.

With s as in `primitives.similarity`, the gradient of KL(P‖Q) at point i is 4 Σj (p - q) s (yi - yj).
Points are float32, two floats wide in 2-D and four in 3-D; `as_points` makes them so.
A line is a plane whose points all have y = 0, where no force takes them out of it.
"""

from typing import Protocol

import numpy as np


class Repulsion(Protocol):
    def __call__(self, points: np.ndarray, push: np.ndarray) -> float:
        """Write Σj w s (yi - yj) to `push`, and return Z, the sum of w over all ordered pairs."""


def as_points(embedding: np.ndarray) -> np.ndarray:
    n_rows, dims = embedding.shape
    points = np.zeros((n_rows, 4 if dims == 3 else 2), np.float32)
    points[:, :dims] = embedding
    return points
