"""Principal components, of dense or sparse rows, without centring a copy of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from tsne_base.blocks import blocks, map_blocks
from tsne_base.matrices import Matrix, is_dense, row_lengths
from tsne_core.neighbors.panels import Panels
from tsne_core.primitives.panels import PRODUCT
from tsne_core.progress import Advance

WORK_PER_BLOCK = 2e9  # multiply-adds
SMALL_MATRIX = 128  # which is decomposed whole
MAX_SCATTER = 2048  # columns, up to which XᵀX is worth forming
FEW_COMPONENTS = 8  # Lanczos iteration finds these one by one; more are quicker to find together
SUBSPACE_ROUNDS = 8
VECTORS_AT_ONCE = 16
NO_VARIANCE = 1e-6  # of the first axis's deviation: float32's rounding, with no direction of its own

Multiply = Callable[[np.ndarray], np.ndarray]  # a matrix times some columns


class Projection:
    def __init__(self, mean: np.ndarray, axes: np.ndarray) -> None:
        self.axes = axes  # (n_components, n_columns); zero where the data has no more
        self._offset = np.array([axis @ mean for axis in axes])

    def __call__(self, rows: Matrix) -> np.ndarray:
        """Project rows. Unlike BLAS, both products give a row the same bytes in any batch."""
        products = self._panels.distances_from(rows, PRODUCT) if is_dense(rows) else self._sparse_times(rows)
        return products - self._offset.astype(np.float32)

    def exactly(self, rows: Matrix) -> np.ndarray:
        """Project float64 rows without rounding them."""
        return (rows @ self._exact_axes.T if is_dense(rows) else self._sparse_times(rows)) - self._offset

    def _sparse_times(self, rows: Matrix) -> np.ndarray:
        # SciPy copies the axes that it is given, which may be larger than the rows.
        groups = blocks(len(self.axes), VECTORS_AT_ONCE)
        return np.hstack(list(map_blocks(lambda group: rows @ self.axes[group].T, groups)))

    @cached_property
    def _panels(self) -> Panels:
        return Panels.pack(self.axes)

    @cached_property
    def _exact_axes(self) -> np.ndarray:
        return self.axes.astype(float)


def principal_axes(rows: Matrix, n_components: int, advance: Advance) -> Projection:
    """Find the directions of most variance among float32 rows that are roughly centred, or sparse."""
    n_rows, n_columns = rows.shape
    mean = _column_means(rows)
    count = min(n_components, n_columns, n_rows - 1)
    axes = np.zeros((n_components, n_columns), np.float32)
    if count == 0:
        return Projection(mean, axes)

    centred = _Centred(rows, mean, advance)
    is_narrow = n_columns <= SMALL_MATRIX or (is_dense(rows) and n_columns <= min(n_rows / 4, MAX_SCATTER))
    if is_narrow:
        scatter = _products(rows, advance) - n_rows * np.outer(mean, mean)
        found = _top_eigenvectors(scatter.dot, n_columns, count)
    elif n_columns <= n_rows:
        found = _top_eigenvectors(centred.scatter_times, n_columns, count)
    else:
        # XXᵀ is the smaller matrix here, and Xᵀ turns its eigenvectors into those of XᵀX.
        found = centred.transposed_times(_top_eigenvectors(centred.gram_times, n_rows, count))
        lengths = row_lengths(found.T)
        found *= np.divide(
            1, lengths, out=np.zeros_like(lengths), where=lengths > NO_VARIANCE * lengths.max()
        )

    axes[:count] = found.T
    # An axis has no sign of its own, so its largest entry is made positive.
    axes *= np.where(axes.max(axis=1) >= -axes.min(axis=1), np.float32(1), np.float32(-1))[:, None]
    return Projection(mean, axes)


@dataclass(frozen=True)
class _Centred:
    """The matrix X of rows less their mean, which is multiplied without ever being made."""

    rows: Matrix
    mean: np.ndarray
    advance: Advance

    def times(self, vectors: np.ndarray) -> np.ndarray:
        vectors = vectors.astype(np.float32, copy=False)
        return self.rows @ vectors - self.mean.astype(np.float32) @ vectors

    def transposed_times(self, vectors: np.ndarray) -> np.ndarray:
        # Centring the rows' weights is the same as centring the rows, and they are fewer.
        return self.rows.T @ (vectors - vectors.mean(axis=0, dtype=float)).astype(np.float32)

    def scatter_times(self, vectors: np.ndarray) -> np.ndarray:
        return self._in_groups(lambda some: self.transposed_times(self.times(some)), vectors)

    def gram_times(self, vectors: np.ndarray) -> np.ndarray:
        return self._in_groups(lambda some: self.times(self.transposed_times(some)), vectors)

    def _in_groups(self, multiply: Multiply, vectors: np.ndarray) -> np.ndarray:
        self.advance(0)  # the number of steps is unknown, but each is a chance to cancel
        groups = blocks(vectors.shape[1], VECTORS_AT_ONCE)
        return np.hstack(list(map_blocks(lambda group: multiply(vectors[:, group]), groups)), dtype=float)


def _column_means(rows: Matrix) -> np.ndarray:
    if not is_dense(rows):
        return np.bincount(rows.indices, rows.data, rows.shape[1]) / rows.shape[0]
    sums = map_blocks(
        lambda block: rows[block].sum(axis=0, dtype=float), blocks(len(rows), 2**20 / rows.shape[1])
    )
    return sum(sums, np.zeros(rows.shape[1])) / len(rows)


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


def _top_eigenvectors(multiply: Multiply, size: int, count: int) -> np.ndarray:
    """Return a symmetric matrix's leading eigenvectors as columns, the largest eigenvalue's first."""
    if size <= max(SMALL_MATRIX, 4 * count):
        values, vectors = np.linalg.eigh(multiply(np.eye(size)))
    elif count <= FEW_COMPONENTS:
        values, vectors = _lanczos(multiply, size, count)
    else:
        values, vectors = _subspace_iteration(multiply, size, count)
    return vectors[:, np.argsort(-values, kind="stable")[:count]]


def _lanczos(multiply: Multiply, size: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    # Adding the identity changes no axis, and keeps ARPACK going where the rows have no variance at all.
    operator = LinearOperator(
        (size, size), lambda vector: multiply(vector[:, None])[:, 0] + 1e-20 * vector, dtype=float
    )
    return eigsh(operator, count, tol=1e-4, rng=0)


def _subspace_iteration(multiply: Multiply, size: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Turn random vectors towards the leading eigenvectors, all at once, and solve within their span."""
    basis = np.random.default_rng(0).standard_normal((size, count + max(10, count // 4)))
    for _ in range(SUBSPACE_ROUNDS - 1):
        basis = scipy.linalg.lu(multiply(basis), permute_l=True)[
            0
        ]  # keeps them apart, for less than QR costs
    basis = scipy.linalg.qr(multiply(basis), mode="economic")[0]
    values, turn = np.linalg.eigh(basis.T @ multiply(basis))
    return values, basis @ turn
