"""A second file that describes the rows, as TensorBoard's projector has."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from tsne_base.errors import InputError
from tsne_formats.columns.cells import Kind, kind_of_cell, kind_of_column
from tsne_formats.columns.names import distinct_names, names_its_column, positional_name
from tsne_formats.columns.roles import best_id_name
from tsne_formats.frame import RowAttributes
from tsne_formats.refusals import quoted
from tsne_formats.table import Cell


@dataclass(frozen=True)
class Metadata:
    """`has_header` is None if only the number of the data's rows can tell."""

    rows: Sequence[Sequence[Cell]]
    has_header: bool | None
    decimal: str | None

    def names(self) -> set[str]:
        """Return every name that a column may have, with a header or without."""
        return {*self._header(), *self._positional_names()} - {str(n) for n in range(len(self.rows[0]))}

    def attributes(self, n_rows: int) -> RowAttributes:
        has_header = self._has_header(n_rows)
        body = self.rows[has_header:]
        if len(body) != n_rows:
            header = " below its header" if has_header else ""
            raise _mismatch(
                f"The metadata has {len(body):,} rows{header}, but the data has {n_rows:,}. "
                "It needs one for each; if it describes the data's columns, set transpose."
            )
        names = self._header() if has_header else self._positional_names()
        columns = {name: [row[position] for row in body] for position, name in enumerate(names)}
        return RowAttributes(columns, best_id_name(names), self.decimal)

    def _header(self) -> list[str]:
        return distinct_names(str(cell) for cell in self.rows[0])

    def _positional_names(self) -> list[str]:
        width = len(self.rows[0])
        return ["label"] if width == 1 else [f"metadata_{positional_name(n)}" for n in range(width)]

    def _has_header(self, n_rows: int) -> bool:
        """The count decides unless the first row plainly says otherwise: then a row is missing or spare."""
        if self.has_header is not None:
            return self.has_header
        columns = [(first, rest) for first, *rest in zip(*self.rows[:1000], strict=True)]
        if any(first in rest and first != "" for first, rest in columns):
            return False
        for first, rest in columns:
            over_numbers = kind_of_cell(first) is Kind.TEXT and set(map(kind_of_cell, rest)) == {Kind.NUMBER}
            if over_numbers or names_its_column(str(first), rest):
                return True
        return len(self.rows) == n_rows + 1 and kind_of_column(self.rows[0]) is not Kind.NUMBER


def in_order_of(ids: list[str | int] | None, attributes: RowAttributes) -> RowAttributes:
    """Where the data and the metadata name the same rows, match them by name and not by position."""
    if ids is None:
        return attributes
    wanted = [str(name) for name in ids]
    key = attributes.id_name or next(iter(attributes.columns))
    given = [str(cell) for cell in attributes.columns[key]]
    if given == wanted:
        return dataclasses.replace(attributes, id_name=key)
    rows = {name: row for row, name in enumerate(given)}
    absent = [name for name in wanted if name not in rows]
    only_counts = all(name.isdigit() for name in chain(wanted, given))
    if (
        len(absent) == len(wanted)
        or len(rows) < len(given)
        or (absent and only_counts and not attributes.id_name)
    ):
        return attributes
    if absent:
        raise _mismatch(
            f"The metadata's column {quoted(key)} has some of the data's ids, but not {quoted(absent[0])}."
        )
    columns = {
        name: [cells[rows[wanted_id]] for wanted_id in wanted] for name, cells in attributes.columns.items()
    }
    return RowAttributes(columns, key, attributes.decimal)


def _mismatch(detail: str) -> InputError:
    return InputError(detail, code="metadata_mismatch", field="metadata")
