"""Given distances: a square matrix of all of them, or a sparse graph of some."""

import numpy as np
from scipy import sparse

from tsne_base.blocks import blocks
from tsne_base.matrices import Matrix, canonical, entry_rows, is_dense
from tsne_core.planning.params import Geometry
from tsne_core.planning.values import first_wrong, invalid_data

# Distances computed in float32, or written with four digits, disagree by about this much.
ROUNDING = 1e-3


def standard_form(data: Matrix, geometry: Geometry) -> Matrix:
    """Return the data as a fit takes it. A graph that fills only one triangle stands for both."""
    data = canonical(data)
    if not is_graph(data, geometry) or data.shape[0] != data.shape[1]:
        return data
    rows, columns = entry_rows(data), data.indices
    if (rows < columns).any() and (rows > columns).any():
        return data
    # Adding the transpose would drop the edges of length zero.
    off_diagonal = rows != columns
    rows, columns, lengths = rows[off_diagonal], columns[off_diagonal], data.data[off_diagonal]
    both_ways = np.concatenate([rows, columns]), np.concatenate([columns, rows])
    return canonical(sparse.csr_array((np.tile(lengths, 2), both_ways), data.shape))


def is_graph(data: Matrix, geometry: Geometry) -> bool:
    """Whether the data gives only some pairs' distances."""
    return geometry.is_precomputed and not is_dense(data)


def neighbor_counts(graph: sparse.csr_array) -> np.ndarray:
    """Count each row's edges to other rows."""
    rows = entry_rows(graph)
    return np.bincount(rows[rows != graph.indices], minlength=graph.shape[0])


def check_distances(data: Matrix) -> None:
    """Check a square matrix of distances, or a sparse graph of them, which may be asymmetric."""
    if data.shape[0] != data.shape[1]:
        raise invalid_data(
            f"A precomputed matrix must be square; this one is {data.shape[0]} x {data.shape[1]}."
        )
    tolerance = _rounding_error(data)
    if found := first_wrong(data, lambda values: values < -tolerance):
        row, column = found
        raise invalid_data(
            f"The distance in row {row}, column {column} is negative: {data[row, column]}.", *found
        )
    if is_dense(data):
        _check_symmetry(data, tolerance)


def _rounding_error(data: Matrix) -> float:
    """Return how far rounding may have moved a distance, as when 1 - cos falls just below zero."""
    sample = data[0] if is_dense(data) else data.data[:10_000]
    return ROUNDING * float(np.median(sample.clip(0))) if sample.size else 0.0


def _check_symmetry(matrix: np.ndarray, tolerance: float) -> None:
    if (own := np.flatnonzero(matrix.diagonal() > 10 * tolerance)).size:
        row = int(own[0])
        raise invalid_data(
            f"The distance from row {row} to itself is {matrix[row, row]}, not 0. "
            "If these are similarities, turn them into distances.",
            row,
            row,
        )
    tiles = blocks(len(matrix), 256)
    for at, rows in enumerate(tiles):
        for columns in tiles[at:]:
            upper, lower = matrix[rows, columns].astype(float), matrix[columns, rows].T
            differs = np.abs(upper - lower) > tolerance + ROUNDING * upper
            if differs.any():
                row, column = (np.argwhere(differs)[0] + (rows.start, columns.start)).tolist()
                raise invalid_data(
                    f"A dense precomputed matrix must be symmetric, but row {row}, column {column} is "
                    f"{matrix[row, column]} and its mirror is {matrix[column, row]}.",
                    row,
                    column,
                )
