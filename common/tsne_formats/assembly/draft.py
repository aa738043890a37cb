"""A table in the making."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tsne_base.errors import InputError, Notice
from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import to_ids, to_labels
from tsne_formats.columns.roles import attribute_roles
from tsne_formats.frame import RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import listing, quoted
from tsne_formats.table import Cell


@dataclass
class Draft:
    matrix: Matrix
    feature_names: list[str] | None
    ids: list[str | int] | None = None
    id_column: str | None = None
    labels: dict[str, list[Cell]] = field(default_factory=dict)
    excluded: list[str] = field(default_factory=list)
    # Columns that `columns` or `label_columns` passed over, by which metadata may yet be matched.
    unused: dict[str, list[Cell]] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)

    def set_ids(self, name: str, cells: list[Cell]) -> None:
        if self.id_column is not None:
            self.excluded.append(self.id_column)
        self.id_column, self.ids = name, to_ids(cells)

    def add_label(self, name: str, cells: list[Cell], decimal: str | None) -> None:
        while name in self.labels:
            name += "_"
        self.labels[name] = cells if decimal is None else to_labels(cells, decimal)

    def remove_feature(self, position: int) -> None:
        self.matrix = np.delete(self.matrix, position, axis=1)
        if self.feature_names is not None:
            del self.feature_names[position]

    def attach(self, attributes: RowAttributes, options: ReadOptions) -> None:
        """Take the attributes as labels, and their ids if they were asked for or there are no others."""
        self._check_lengths(attributes)
        id_name, label_names = attribute_roles(attributes, options)
        if id_name is not None:
            ids = attributes.columns[id_name]
            if self.ids is None or id_name == options.id_column or id_name in attributes.fields:
                self.set_ids(id_name, ids)
            elif options.label_columns is None and _as_text(self.ids) != _as_text(ids):
                label_names.append(id_name)
        for name in label_names:
            self.add_label(name, attributes.columns[name], attributes.decimal)
        used = {id_name, *label_names}
        for name, cells in attributes.columns.items():
            if name not in used:
                self.leave_out(name, cells, options)

    def leave_out(self, name: str, cells: list[Cell] | None, options: ReadOptions) -> None:
        self.excluded.append(name)
        if cells and name not in (options.exclude_columns or ()):
            self.unused[name] = cells

    def transposed(self) -> "Draft":
        matrix = self.matrix.T if isinstance(self.matrix, np.ndarray) else self.matrix.T.tocsr()
        turned = Draft(matrix, None if self.ids is None else _as_text(self.ids), warnings=self.warnings)
        turned.ids = None if self.feature_names is None else list(self.feature_names)
        turned.excluded = [*self.excluded, *self.labels]
        if self.labels:
            message = (
                f"With transpose, these labels describe features, and are left out: {listing(self.labels)}."
            )
            turned.warnings.append(Notice("labels_left_out", message))
        return turned

    def _check_lengths(self, attributes: RowAttributes) -> None:
        n_rows = self.matrix.shape[0]
        for name, cells in attributes.columns.items():
            if len(cells) != n_rows:
                detail = f"Column {quoted(name)} has {len(cells):,} values, but the data has {n_rows:,} rows."
                raise InputError(detail, code="invalid_data", field=attributes.fields.get(name, "data"))


def _as_text(cells: Sequence[Cell]) -> list[str]:
    return list(map(str, cells))
