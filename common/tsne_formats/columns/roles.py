"""Which columns are features, which is the id, and which are labels."""

import dataclasses
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from tsne_base.errors import InputError
from tsne_formats.columns.cells import Kind, has_fractions
from tsne_formats.columns.kinds import flags_are_features
from tsne_formats.columns.names import id_rank, is_label_name
from tsne_formats.frame import Grid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import listing, quoted

NO_ID = "none"
# Beside those of `id_rank`: a format's own index yields only to a plain `id`, and content to any name.
FORMATS_OWN_RANK = 0.5
CONTENT_RANK = 3
POSITION = re.compile(r"(?:column_)?(-?\d{1,10})", re.ASCII)


class Role(Enum):
    FEATURE = auto()
    ID = auto()
    LABEL = auto()
    EXCLUDED = auto()


@dataclass(frozen=True)
class Roles:
    """Columns not in `assigned` have the role `rest`, which keeps a matrix of a million columns cheap."""

    assigned: dict[int, Role]
    rest: Role

    def having(self, *roles: Role) -> list[int]:
        return sorted(position for position, role in self.assigned.items() if role in roles)

    def features(self, width: int) -> np.ndarray:
        if self.rest is not Role.FEATURE:
            return np.array(self.having(Role.FEATURE), dtype=np.intp)
        return np.delete(np.arange(width), self.having(Role.ID, Role.LABEL, Role.EXCLUDED))


def assign_roles(grid: Grid, options: ReadOptions, inherited: dict[int, Role]) -> Roles:
    """Give the columns that the caller named their roles, and judge the others by name and content."""
    assigned = inherited | _requested_roles(grid, options)
    undecided = [position for position in grid.kinds if position not in assigned]
    id_like = id_candidates(grid, undecided) if options.id_column != NO_ID else []
    if id_like and options.id_column is None and Role.ID not in assigned.values():
        assigned[id_like[0]] = Role.ID

    label = Role.LABEL if options.label_columns is None else Role.EXCLUDED
    rest = Role.FEATURE if options.columns is None else Role.EXCLUDED
    numeric = {Kind.NUMBER, Kind.COUNTER, Kind.KEY, Kind.CODE}
    if flags_are_features(grid, undecided):
        numeric.add(Kind.FLAG)
    spare_ids = set(id_like)
    for position in undecided:
        kind = grid.kinds[position]
        if kind is Kind.EMPTY or (kind is Kind.COUNTER and position in spare_ids):
            role = Role.EXCLUDED
        elif kind not in numeric or position in spare_ids or position in grid.declared_labels:
            role = label
        elif label is Role.LABEL and seems_a_label(grid, position):
            role = Role.LABEL
        else:
            role = rest
        assigned.setdefault(position, role)
    return Roles(assigned, rest)


def seems_a_label(grid: Grid, position: int) -> bool:
    return grid.kinds[position] is Kind.CODE or is_label_name(grid.name(position))


def attribute_roles(attributes: RowAttributes, options: ReadOptions) -> tuple[str | None, list[str]]:
    """Return the names of the attribute that is the id, and of those that are labels."""
    kept = attributes.columns.keys() - set(options.exclude_columns or ())
    id_name = options.id_column or (
        None if attributes.id_name in (options.label_columns or ()) else attributes.id_name
    )
    wanted = attributes.columns if options.label_columns is None else dict.fromkeys(options.label_columns)
    return id_name if id_name in kept else None, [name for name in wanted if name in kept and name != id_name]


def best_id_name(names: Collection[str]) -> str | None:
    ranks = {name: rank for name in names if (rank := id_rank(name)) is not None}
    return min(ranks, key=ranks.__getitem__, default=None)


def without_names(options: ReadOptions, names: Collection[str]) -> ReadOptions:
    """Return the options less their mentions of these columns, which are another table's to honour."""

    def others(references: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return references and tuple(name for name in references if name not in names)

    return dataclasses.replace(
        options,
        id_column=None if options.id_column in names else options.id_column,
        label_columns=others(options.label_columns),
        exclude_columns=others(options.exclude_columns),
    )


def id_candidates(grid: Grid, positions: list[int]) -> list[int]:
    """Return the columns that could be the id, the likeliest first."""
    ranks: dict[int, float] = {}
    has_other_numbers = not {Kind.NUMBER, Kind.FLAG}.isdisjoint(grid.kinds.values())
    for position in positions:
        kind = grid.kinds[position]
        name = None if grid.header is None else grid.header[position]
        if position == grid.id_position:
            ranks[position] = FORMATS_OWN_RANK
        elif kind is Kind.EMPTY or is_label_name(name or "") or _is_measured_index(grid, position):
            continue
        elif name is not None and (name or position == 0) and (rank := id_rank(name)) is not None:
            ranks[position] = rank
        elif kind is Kind.KEY or (kind is Kind.COUNTER and has_other_numbers):
            ranks[position] = CONTENT_RANK
    return sorted(ranks, key=ranks.__getitem__)


def _is_measured_index(grid: Grid, position: int) -> bool:
    """An index of prices or of refraction numbers no rows."""
    return grid.name(position).lower() == "index" and has_fractions(grid.first_cells([position])[position])


def _requested_roles(grid: Grid, options: ReadOptions) -> dict[int, Role]:
    roles: dict[int, Role] = {}
    by_name = None
    for parameter, reference, role in _requests(options):
        by_name = by_name or {name: position for position, name in enumerate(grid.names or ())}
        position = by_name[reference] if reference in by_name else _position(grid, reference, parameter)
        if roles.setdefault(position, role) is not role:
            detail = f"{parameter} names {quoted(reference)}, which another parameter gives another role."
            raise InputError(detail, field=parameter)
    return roles


def _requests(options: ReadOptions) -> Iterator[tuple[str, str, Role]]:
    if options.id_column is not None and options.id_column != NO_ID:
        yield "id_column", options.id_column, Role.ID
    lists = {"label_columns": Role.LABEL, "columns": Role.FEATURE, "exclude_columns": Role.EXCLUDED}
    for parameter, role in lists.items():
        for reference in getattr(options, parameter) or ():
            yield parameter, reference, role


def _position(grid: Grid, reference: str, parameter: str) -> int:
    match = POSITION.fullmatch(reference)
    if match and -grid.width <= int(match[1]) < grid.width:
        return int(match[1]) % grid.width
    names = f"one of {listing(grid.names)}, or " if grid.names else ""
    detail = f"There is no column {quoted(reference)}. Give {names}a position from 0 to {grid.width - 1}."
    raise InputError(detail, field=parameter, column=reference)
