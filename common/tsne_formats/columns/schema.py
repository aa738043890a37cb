"""The columns of a map's own file and their roles, by which new rows for it are read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from tsne_formats.columns.cells import Kind
from tsne_formats.columns.roles import Role
from tsne_formats.frame import Grid
from tsne_formats.options import ReadOptions


@dataclass(frozen=True)
class Schema:
    """The part of a job's `input` that bears on later files."""

    input_format: str
    n_features: int
    id_column: str | None
    feature_columns: list[str] | None
    label_columns: list[str]
    excluded_columns: list[str]
    matrix: str | None = None
    first_index: int | None = None  # of libsvm

    @classmethod
    def of(cls, description: Mapping[str, Any]) -> "Schema":
        return msgspec.convert(description, cls)

    def roles(self, grid: Grid, options: ReadOptions) -> dict[int, Role]:
        """Return the roles that the grid's columns had then, but for those that the options settle anew."""
        by_name = dict.fromkeys(self.excluded_columns, Role.EXCLUDED)
        by_name |= dict.fromkeys(self.label_columns, Role.LABEL)
        by_name |= {self.id_column: Role.ID} if self.id_column else {}
        if grid.names is None:
            roles = self._by_position(grid, by_name)
        else:
            by_name |= dict.fromkeys(self.feature_columns or (), Role.FEATURE)
            roles = {position: by_name[name] for position, name in enumerate(grid.names) if name in by_name}
            if self.feature_columns and len(self.feature_columns) < self.n_features:
                # Only the first features are listed. A gap in all the new rows is a gap in one of the rest.
                empty = [position for position, kind in grid.kinds.items() if kind is Kind.EMPTY]
                roles = dict.fromkeys(empty, Role.FEATURE) | roles
        given = {Role.ID: options.id_column, Role.LABEL: options.label_columns, Role.FEATURE: options.columns}
        return {position: role for position, role in roles.items() if given.get(role) is None}

    def _by_position(self, grid: Grid, by_name: dict[str, Role]) -> dict[int, Role]:
        """Without names, only the same width shows that these are the same columns."""
        features = dict.fromkeys(grid.kinds, Role.FEATURE)
        if grid.width == self.n_features:
            return features
        if grid.width > self.n_features + len(by_name):
            return {}
        others = {p: by_name[grid.name(p)] for p in range(grid.width) if grid.name(p) in by_name}
        return features | others if grid.width == self.n_features + len(others) else {}
