"""Distances as people save them: square, as one triangle, or condensed into a single list."""

import math

import numpy as np

from tsne_base.errors import Notice
from tsne_base.matrices import row_blocks
from tsne_formats.assembly.draft import Draft
from tsne_formats.columns.cells import Kind
from tsne_formats.columns.names import are_same_names, positional_name
from tsne_formats.columns.roles import Role
from tsne_formats.context import PRECOMPUTED
from tsne_formats.frame import Frame
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import invalid, quoted

ROUNDING = 1e-4  # of the first row's largest distance: as much as printing with four digits loses
UNNAMED_SQUARE = Notice(
    "looks_like_distances",
    "The matrix is square and symmetric with a zero diagonal, but has no names to show that its columns are "
    "its rows, so they were used as features. If it holds distances, set metric to precomputed.",
)


def square_roles(frame: Frame, options: ReadOptions, metric: str | None) -> dict[int, Role]:
    """Where the columns are the rows, each is a feature, even one that is called `class` or is blank."""
    grid, attributes = frame.grid, frame.attributes
    if not grid.kinds or options.columns is not None or options.id_column is not None:
        return {}
    if attributes.id_name is None:
        names_at = grid.id_position or 0
        down, roles = grid.first_cells([names_at])[names_at], {names_at: Role.ID}
    else:
        down, roles = attributes.columns[attributes.id_name], {}
    others = [position for position in range(grid.width) if position not in roles]
    if grid.header is not None and are_same_names((grid.header[position] for position in others), down):
        grid.is_square = True
        return roles | {
            position: Role.FEATURE for position in others if grid.kinds[position] is not Kind.TEXT
        }
    if metric == PRECOMPUTED and grid.header is None and are_same_names(grid.sample[0], down):
        # Distances from the first row may happen to count the rows.
        return dict.fromkeys(grid.kinds, Role.FEATURE)
    blank = [position for position in others if grid.kinds[position] is Kind.EMPTY]
    return dict.fromkeys(blank, Role.FEATURE) if metric == PRECOMPUTED else {}


def arrange_distances(draft: Draft, metric: str | None) -> bool:
    """Return whether the draft holds distances, and if it does make them a whole square."""
    n_rows, n_columns = draft.matrix.shape
    is_dense_square = isinstance(draft.matrix, np.ndarray) and n_rows == n_columns >= 2
    if metric not in (None, PRECOMPUTED) or not is_dense_square:
        return metric == PRECOMPUTED
    _take_names_as_ids(draft)
    _add_empty_row_and_column(draft)
    matrix, names = _in_order_of_rows(draft)
    has_same_names = are_same_names(names or (), draft.ids or ())
    if metric is None and not has_same_names:
        if n_rows > 2 and _are_distances(matrix):
            draft.warnings.append(UNNAMED_SQUARE)
        return False
    matrix = _mirrored(matrix)
    if metric is None and not _are_distances(matrix):
        return False
    _refuse_gaps(matrix, draft)
    draft.matrix, draft.feature_names = matrix, names
    if draft.ids is None and names is not None:
        draft.ids = list(names)
    return True


def make_square(draft: Draft) -> None:
    """Unfold the condensed form, and take off names that were read as numbers."""
    matrix = draft.matrix
    if not isinstance(matrix, np.ndarray):
        return
    n_rows, n_columns = matrix.shape
    # Labels beside a single column would be the two ends of each distance, in an order of their own.
    if min(n_rows, n_columns) == 1 and matrix.size > 1 and not draft.labels:
        draft.matrix = _unfolded(matrix.ravel())
        draft.feature_names = draft.ids = draft.id_column = None
    elif n_columns == n_rows + 1 and draft.ids is None and not np.nan_to_num(matrix[:, 1:].diagonal()).any():
        names = draft.feature_names
        draft.set_ids(names[0] if names else positional_name(0), matrix[:, 0].tolist())
        draft.matrix, draft.feature_names = matrix[:, 1:], names and names[1:]


def _unfolded(condensed: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import squareform

    n_rows = (1 + math.isqrt(1 + 8 * len(condensed))) // 2  # solves n (n - 1) / 2 = len(condensed)
    if n_rows * (n_rows - 1) // 2 != len(condensed):
        raise invalid(
            f"The file has one list of {len(condensed):,} numbers. The condensed distances of n rows "
            "are n (n - 1) / 2 numbers, and no n gives that many."
        )
    return squareform(condensed, checks=False)


def _take_names_as_ids(draft: Draft) -> None:
    """The rows' names need not come first, nor be called an id."""
    across = set(draft.feature_names or ())
    for name, cells in draft.labels.items():
        if set(map(str, cells)) == across and len(across) == len(cells):
            draft.set_ids(name, draft.labels.pop(name))
            return


def _add_empty_row_and_column(draft: Draft) -> None:
    """R prints a triangle without its diagonal, and so without its first row and last column."""
    names, ids = draft.feature_names, draft.ids
    is_triangle = bool(np.isnan(draft.matrix[0, 1:]).all())
    if names and ids and is_triangle and not draft.labels and are_same_names(names[1:], ids):
        draft.matrix = np.pad(draft.matrix, ((1, 0), (0, 1)))
        draft.feature_names = [*names, str(ids[-1])]
        draft.ids = list(draft.feature_names)


def _in_order_of_rows(draft: Draft) -> tuple[np.ndarray, list[str] | None]:
    """Return the matrix and its columns' names, reordered if they are the rows' names in another order."""
    names, ids = draft.feature_names, list(map(str, draft.ids or ()))
    if names is None or names == ids or set(names) != set(ids):
        return draft.matrix, names
    positions = {name: position for position, name in enumerate(names)}
    return draft.matrix[:, [positions[name] for name in ids]], ids


def _mirrored(matrix: np.ndarray) -> np.ndarray:
    """Fill a triangle that is all blank or zero from the other one, and a blank diagonal with zeros."""
    triangle = next(filter(_is_lower_triangle, (matrix, matrix.T)), None)
    if triangle is None and not np.isnan(matrix.diagonal()).any():
        return matrix
    whole = matrix.copy() if triangle is None else np.tril(triangle, -1) + np.triu(triangle.T, 1)
    np.fill_diagonal(whole, np.nan_to_num(matrix.diagonal()))
    return whole


def _is_lower_triangle(matrix: np.ndarray) -> bool:
    return not any(np.nan_to_num(matrix[row, row + 1 :]).any() for row in range(len(matrix)))


def _are_distances(matrix: np.ndarray) -> bool:
    tolerance = ROUNDING * float(np.nan_to_num(matrix[0]).max())
    if not tolerance > 0 or not (np.abs(matrix.diagonal()) <= tolerance).all():
        return False
    for rows in row_blocks(matrix):
        block = matrix[rows].astype(np.float64)
        is_symmetric = np.allclose(block, matrix[:, rows].T, rtol=ROUNDING, atol=tolerance, equal_nan=True)
        if not is_symmetric or (block < -tolerance).any():
            return False
    return not _are_links(matrix)


def _are_links(matrix: np.ndarray) -> bool:
    """Rows at no distance from each other are alike. In a graph's matrix, a zero only means no link."""
    first = matrix[0].astype(np.float64)
    twins = np.flatnonzero(first == 0)[1:]
    n_unlike = sum(np.abs(matrix[twin] - first).max() > first.max() / 2 for twin in twins)
    return bool(2 * n_unlike > len(twins))


def _refuse_gaps(matrix: np.ndarray, draft: Draft) -> None:
    """`missing` cannot help: a dropped row would leave its column, and a column's mean is no distance."""
    for rows in row_blocks(matrix):
        if len(gaps := np.argwhere(np.isnan(matrix[rows]))):
            row, column = rows.start + int(gaps[0, 0]), int(gaps[0, 1])
            first, second = (quoted(draft.ids[at]) if draft.ids else f"row {at}" for at in (row, column))
            raise invalid(
                f"The distance between {first} and {second} is missing. "
                "Supply it, or remove one of them from both the rows and the columns.",
                row=row,
                column=column,
            )
