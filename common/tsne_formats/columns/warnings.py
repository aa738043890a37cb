"""Warnings for the guesses about columns that could change a map without anyone noticing."""

import re

import numpy as np

from tsne_base.errors import Notice
from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import Kind
from tsne_formats.columns.coloring import MAX_CLASSES
from tsne_formats.columns.names import is_label_name
from tsne_formats.columns.roles import Role, Roles, seems_a_label
from tsne_formats.frame import Columns, Grid
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import listing
from tsne_formats.table import Cell

QUANTITY = re.compile(r"[<>+\-]?[$€£¥]? ?-?\d[\d.,]*( ?[%$€£¥]| [a-zA-Zµ°/]{1,4})?")
MESSAGES = {
    "numbers_as_text": "These columns look like numbers but are text, so they are not features: {}. "
    "To use them, save them as plain numbers.",
    "empty_columns": "These columns have no values, and were left out: {}.",
    "label_as_feature": "These columns seem to be labels, but label_columns leaves them features: {}.",
    "class_as_feature": "{} has a few whole numbers, as a class has, but no name, and is a feature. "
    "If it is a class, name it in label_columns.",
}
MIN_ROWS_PER_CLASS = 3


def column_warnings(
    grid: Grid, roles: Roles, matrix: Matrix, cells: Columns, options: ReadOptions
) -> list[Notice]:
    """A column that the caller gave a role is in no doubt."""
    if options.columns is not None:
        return []
    named = {*(options.label_columns or ()), *(options.exclude_columns or ())}
    found: dict[str, list[str]] = {}
    for position in grid.kinds:
        name = grid.name(position)
        if name not in named and (code := _warning_code(grid, position, roles, cells.get(position, []))):
            found.setdefault(code, []).append(name)
    if grid.kinds and grid.header is None and options.label_columns is None:
        features = roles.features(grid.width)
        for column in _outer_classes(matrix):
            found.setdefault("class_as_feature", []).append(grid.name(features[column]))
    return [Notice(code, MESSAGES[code].format(listing(names))) for code, names in found.items()]


def _warning_code(grid: Grid, position: int, roles: Roles, cells: list[Cell]) -> str | None:
    kind, role = grid.kinds[position], roles.assigned[position]
    if role is Role.FEATURE:
        return "label_as_feature" if seems_a_label(grid, position) and not grid.is_square else None
    if is_label_name(grid.name(position)) or position in grid.declared_labels or role is Role.ID:
        return None
    if kind is Kind.EMPTY:
        return "empty_columns"
    sample = [str(cell)[:50] for cell in cells[:100]]
    mostly_quantities = 2 * sum(bool(QUANTITY.fullmatch(cell)) for cell in sample) > len(sample)
    return "numbers_as_text" if kind is Kind.TEXT and mostly_quantities else None


def _outer_classes(matrix: np.ndarray) -> list[int]:
    """Data sets with no header keep the class first or last, where it stands out from its neighbour."""
    if matrix.shape[1] < 3:
        return []
    neighbors = {0: 1, -1: -2}
    return [
        outer
        for outer, inner in neighbors.items()
        if _has_few_whole_values(matrix[:, outer]) and not _has_few_whole_values(matrix[:, inner])
    ]


def _has_few_whole_values(column: np.ndarray) -> bool:
    values = np.unique(column[np.isfinite(column)])
    is_few = 2 <= len(values) <= min(MAX_CLASSES, len(column) / MIN_ROWS_PER_CLASS)
    return is_few and bool((values % 1 == 0).all())
