"""From a reader's frame to the checked table: roles, transposition, row attributes and missing values."""

import math
from functools import partial
from typing import Any

import numpy as np

from tsne_base.errors import InputError, Notice
from tsne_base.matrices import Matrix
from tsne_formats.assembly.distances import arrange_distances, make_square, square_roles
from tsne_formats.assembly.draft import Draft
from tsne_formats.assembly.join import join
from tsne_formats.assembly.metadata import Metadata
from tsne_formats.assembly.missing import handle_missing
from tsne_formats.assembly.totals import without_totals
from tsne_formats.columns.cells import Kind
from tsne_formats.columns.coloring import default_color_column, lies_on_a_scale
from tsne_formats.columns.kinds import refine_kinds
from tsne_formats.columns.roles import Role, Roles, assign_roles, without_names
from tsne_formats.columns.warnings import column_warnings
from tsne_formats.context import PRECOMPUTED, Context
from tsne_formats.frame import Columns, Frame, Grid, MatrixGrid
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import invalid, listing, no_rows, not_a_matrix, quoted
from tsne_formats.table import Annotations, Table

MAX_LISTED = 1000  # the description is part of every answer about the job, so it stays small


def assemble(frame: Frame, options: ReadOptions, metadata: Metadata | None, context: Context) -> Table:
    grid, schema = frame.grid, context.schema
    if isinstance(grid, MatrixGrid) and grid.is_flat and context.metric != PRECOMPUTED:
        raise not_a_matrix(grid.matrix.shape[:1])
    metadata_names = metadata.names() if metadata else set()
    attribute_names = {*frame.attributes.columns, *metadata_names}
    grid_options = without_names(options, attribute_names - {*(grid.names or ())})
    inherited = schema.roles(grid, options) if schema else square_roles(frame, options, context.metric)
    draft, features = _read_grid(grid, grid_options, inherited, metadata_names)
    if context.metric == PRECOMPUTED:
        make_square(draft)
    draft.attach(frame.attributes, options)
    if options.transpose:
        draft = draft.transposed()
    are_distances = schema is None and arrange_distances(draft, context.metric)
    match = None if metadata is None else join(draft, metadata, options)

    # New rows keep their gaps for now. Their own means would make each row's place depend on the others.
    policy = "keep" if schema and options.missing == "mean" else options.missing
    refusal = partial(_bad_value, grid, features, options)
    matrix, dropped, n_missing = handle_missing(draft.matrix, policy, refusal)
    annotations = Annotations(draft.ids, draft.labels, draft.feature_names, dropped)
    warnings = [
        *frame.warnings,
        *draft.warnings,
        *_repeated_ids(draft),
        *_missing_warnings(n_missing, dropped),
    ]
    outcome = {
        "transpose": options.transpose,
        "missing": options.missing,
        "distances": are_distances,
        "has_metadata": metadata is not None,
        "metadata_match": match,
        "given": options.given(),
    }
    return Table(matrix, annotations, _describe(draft, dropped) | frame.description | outcome, warnings)


def _read_by_roles(
    grid: Grid, options: ReadOptions, inherited: dict[int, Role], shared: set[str]
) -> tuple[Roles, Matrix, Columns]:
    """Read the grid by the roles that its first rows suggest, and again if the whole columns differ."""
    roles = assign_roles(grid, options, inherited)
    matrix, cells = _read(grid, roles, shared)
    first_kinds = dict(grid.kinds)
    grid.infer_kinds(cells)
    if grid.kinds != first_kinds:
        refine_kinds(grid, cells)
    if grid.kinds == first_kinds or (revised := assign_roles(grid, options, inherited)) == roles:
        return roles, matrix, cells
    del matrix
    return revised, *_read(grid, revised, shared)


def _read_grid(
    grid: Grid, options: ReadOptions, inherited: dict[int, Role], shared: set[str]
) -> tuple[Draft, np.ndarray]:
    """Return the draft, and the position in the file of each of its features."""
    roles, matrix, cells = _read_by_roles(grid, options, inherited, shared)
    features = roles.features(grid.width)
    if matrix.shape[0] == 0:
        raise no_rows()
    if len(features) == 0:
        raise _no_features(grid)
    warnings = column_warnings(grid, roles, matrix, cells, options)
    if grid.decimal is not None:
        matrix, cells = without_totals(matrix, cells, warnings)
    draft = Draft(matrix, grid.names and [grid.names[position] for position in features], warnings=warnings)
    for position in roles.having(Role.ID):
        draft.set_ids(grid.name(position), cells[position])
    for position in roles.having(Role.LABEL):
        draft.add_label(grid.name(position), cells[position], grid.decimal)
    for position in roles.having(Role.EXCLUDED):
        may_be_key = grid.kinds.get(position) not in (Kind.COUNTER, Kind.EMPTY)
        draft.leave_out(grid.name(position), cells.get(position) if may_be_key else None, options)
    return draft, features


def _no_features(grid: Grid) -> InputError:
    numeric = [grid.name(p) for p, kind in grid.kinds.items() if kind not in (Kind.TEXT, Kind.EMPTY)]
    detail = "The data has no column of numbers to use as a feature."
    if numeric:
        return invalid(
            f"{detail} These are ids or labels, unless you name them in columns: {listing(numeric)}."
        )
    return invalid(
        f"{detail} Its columns are {listing(map(grid.name, range(grid.width)))}." if grid.width else detail
    )


def _read(grid: Grid, roles: Roles, shared: set[str]) -> tuple[Matrix, Columns]:
    # A column that is left out for the look of its first rows may yet turn out to be a feature,
    # and one whose name is `shared` with the metadata to be its key.
    unsure = [
        p
        for p in roles.having(Role.EXCLUDED)
        if grid.kinds.get(p, Kind.NUMBER) is not Kind.NUMBER or grid.name(p) in shared
    ]
    return grid.read(roles.features(grid.width), roles.having(Role.ID, Role.LABEL) + unsure)


def _bad_value(
    grid: Grid, features: np.ndarray, options: ReadOptions, row: int, column: int, value: float
) -> InputError:
    if options.transpose:
        row, column = column, row
    position = int(features[column])
    place, typed = grid.locate(row, position)
    if math.isinf(value):
        problem = f"{quoted(value if typed is None else typed)} is not a finite number. Correct it"
    elif options.missing == "mean":
        problem = "the value is missing, as are all that would give its mean. Supply them"
    else:
        shown = "NaN or null" if typed is None else quoted(typed)
        problem = f"the value is missing ({shown}). Set missing to drop or mean"
    name = grid.reference(position)
    # Leaving out one place of every vector, or one of the rows to be mapped, would mend nothing.
    can_exclude = bool(grid.kinds) and not options.transpose
    ending = ", or use exclude_columns." if can_exclude else "."
    return invalid(f"{place}, column {quoted(name)}: {problem}{ending}", row=row, column=name)


def _repeated_ids(draft: Draft) -> list[Notice]:
    n_repeats = len(draft.ids) - len(set(draft.ids)) if draft.ids else 0
    message = f"{n_repeats:,} ids repeat earlier ones. Every row is kept; id_column chooses another column."
    return [Notice("repeated_ids", message)] if n_repeats else []


def _missing_warnings(n_missing: int, dropped: list[int]) -> list[Notice]:
    if dropped:
        message = (
            f"Rows with missing values have no coordinates: {listing(dropped)} ({len(dropped):,} in all)."
        )
        return [Notice("rows_dropped", message)]
    message = f"Missing values were replaced by their column's mean: {n_missing:,} in all."
    return [Notice("values_filled", message)] if n_missing else []


def _describe(draft: Draft, dropped: list[int]) -> dict[str, Any]:
    return {
        "n_rows": draft.matrix.shape[0],
        "n_features": draft.matrix.shape[1],
        "sparse": not isinstance(draft.matrix, np.ndarray),
        "id_column": draft.id_column,
        "label_columns": list(draft.labels),
        "color_column": default_color_column(draft.labels),
        "scale_columns": [name for name, cells in draft.labels.items() if lies_on_a_scale(name, cells)],
        "feature_columns": draft.feature_names and draft.feature_names[:MAX_LISTED],
        "excluded_columns": draft.excluded[:MAX_LISTED],
        "n_dropped_rows": len(dropped),
        "dropped_rows": dropped[:MAX_LISTED],
    }
