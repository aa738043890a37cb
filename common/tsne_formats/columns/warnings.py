"""Warnings for the guesses about columns that could change a map without anyone noticing."""

import re

from tsne_base.errors import Notice
from tsne_formats.columns.cells import Kind
from tsne_formats.columns.names import is_label_name
from tsne_formats.columns.roles import Role, Roles
from tsne_formats.frame import Columns, Grid
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import listing
from tsne_formats.table import Cell

QUANTITY = re.compile(r"[(+\-]?[$€£¥]? ?-?\d[\d.,]*( ?[%$€£¥]| [a-zA-Zµ°/]{1,4}|\))?|\[\s*-?\d.*", re.DOTALL)
MESSAGES = {
    "numbers_as_text": "These columns look like numbers but are text, so they are not features: {}. "
    "To use them, save them as plain numbers.",
    "empty_columns": "These columns have no values, and were left out: {}.",
    "label_as_feature": "These columns are named like labels, but label_columns leaves them features: {}.",
}


def column_warnings(grid: Grid, roles: Roles, cells: Columns, options: ReadOptions) -> list[Notice]:
    """A column that the caller gave a role is in no doubt."""
    if options.columns is not None:
        return []
    named = {*(options.label_columns or ()), *(options.exclude_columns or ())}
    found: dict[str, list[str]] = {}
    for position, kind in grid.kinds.items():
        name, role = grid.name(position), roles.assigned[position]
        if name not in named and (code := _warning_code(name, kind, role, cells.get(position, []))):
            found.setdefault(code, []).append(name)
    return [Notice(code, MESSAGES[code].format(listing(names))) for code, names in found.items()]


def _warning_code(name: str, kind: Kind, role: Role, cells: list[Cell]) -> str | None:
    if is_label_name(name):
        return "label_as_feature" if role is Role.FEATURE else None
    if kind is Kind.EMPTY:
        return "empty_columns"
    sample = [str(cell)[:50] for cell in cells[:100]]
    mostly_quantities = 2 * sum(bool(QUANTITY.fullmatch(cell)) for cell in sample) > len(sample)
    return "numbers_as_text" if kind is Kind.TEXT and role is not Role.ID and mostly_quantities else None
