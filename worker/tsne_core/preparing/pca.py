"""Principal components, of dense or sparse rows, without centring a copy of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from tsne_base.blocks import blocks, map_blocks
from tsne_base.matrices import Matrix, is_dense
from tsne_core.neighbors.panels import Panels
from tsne_core.primitives.panels import PRODUCT
from tsne_core.progress import Advance

WORK_PER_BLOCK = 2e9  # multiply-adds
SMALL_MATRIX = 128


@dataclass(frozen=True)
class Projection:
    mean: np.ndarray
    axes: np.ndarray  # (n_components, n_columns); zero where the data has no more

    def __call__(self, rows: Matrix) -> np.ndarray:
        """Project rows. Unlike BLAS, both products give a row the same bytes in any batch."""
        products = (
            Panels.pack(self.axes).distances_from(rows, PRODUCT) if is_dense(rows) else rows @ self.axes.T
        )
        return products - (self.axes @ self.mean).astype(np.float32)

    def exactly(self, rows: Matrix) -> np.ndarray:
        """Project float64 rows without rounding them."""
        axes = self.axes.astype(float)
        products = np.einsum("ij,kj->ik", rows, axes) if is_dense(rows) else rows @ axes.T
        return products - axes @ self.mean


def principal_axes(rows: Matrix, n_components: int, advance: Advance) -> Projection:
    """Find the directions of most variance among float32 rows that are roughly centred, or sparse."""
    n_rows, n_columns = rows.shape
    mean = rows.sum(axis=0, dtype=float) / n_rows
    count = min(n_components, n_columns, n_rows - 1)
    axes = np.zeros((n_components, n_columns), np.float32)
    if count == 0:
        return Projection(mean, axes)

    # Lanczos iteration finds a few axes of many; a full decomposition is quicker for the rest.
    wants_few = n_columns > max(SMALL_MATRIX, 8 * count)
    if wants_few and not (is_dense(rows) and n_columns <= min(n_rows / 4, 2048)):
        variances, vectors = _lanczos(_implicit_scatter(rows, mean, advance), n_columns, count)
    else:
        scatter = _products(rows, advance) - n_rows * np.outer(mean, mean)
        if wants_few:
            variances, vectors = _lanczos(scatter.dot, n_columns, count)
        else:
            variances, vectors = np.linalg.eigh(scatter)

    found = vectors.T[np.argsort(-variances, kind="stable")[:count]]
    largest = np.take_along_axis(found, np.abs(found).argmax(axis=1, keepdims=True), axis=1)
    axes[:count] = found * np.sign(largest)
    return Projection(mean, axes)


def _products(rows: Matrix, advance: Advance) -> np.ndarray:
    """Return XᵀX, summed in float64 over blocks."""

    def of_block(block: slice) -> np.ndarray:
        products = rows[block].T @ rows[block]
        return products if is_dense(rows) else products.toarray()

    parts = blocks(rows.shape[0], min(8192, WORK_PER_BLOCK / rows.shape[1] ** 2))
    total = np.zeros((rows.shape[1], rows.shape[1]))
    for done, products in enumerate(map_blocks(of_block, parts), 1):
        total += products
        advance(done / len(parts))
    return total


def _implicit_scatter(rows: Matrix, mean: np.ndarray, advance: Advance) -> Callable[[np.ndarray], np.ndarray]:
    def multiply(vector: np.ndarray) -> np.ndarray:
        advance(0)  # the number of steps is unknown, but each is a chance to cancel
        scores = rows @ vector.astype(np.float32) - np.float32(mean @ vector)
        return rows.T @ scores - mean * scores.sum(dtype=float)

    return multiply


def _lanczos(
    multiply: Callable[[np.ndarray], np.ndarray], size: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    # Adding the identity changes no axis, and keeps ARPACK going where the rows have no variance at all.
    operator = LinearOperator((size, size), lambda vector: multiply(vector) + 1e-20 * vector, dtype=float)
    return eigsh(operator, count, tol=1e-4, rng=0)
