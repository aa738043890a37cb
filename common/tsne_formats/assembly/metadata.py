"""A second file that describes the rows, as TensorBoard's projector has."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tsne_base.errors import Notice
from tsne_formats.columns.cells import Kind, counts_rows, kind_of_cell, kind_of_column
from tsne_formats.columns.names import distinct_names, names_its_column, positional_name
from tsne_formats.columns.roles import best_id_name
from tsne_formats.frame import RowAttributes
from tsne_formats.refusals import quoted
from tsne_formats.table import Cell

ROWS_JUDGED = 1000


@dataclass(frozen=True)
class Metadata:
    rows: Sequence[Sequence[Cell]]
    has_header: bool | None  # None if the file does not say
    decimal: str | None
    id_name: str | None = None  # where the format itself says that the ids are
    lines: list[str] | None = None  # the rows unsplit, if their commas may be those of prose
    split: "Metadata | None" = None  # the one column as several, if its bars or spaces may separate values

    def split_if_it_has(self, ids: set[str]) -> "Metadata":
        """Only the data's ids in a column of their own show that a line is more than one label."""
        columns = zip(*self.split.rows, strict=True) if self.split else ()
        has_ids = any(2 * len(ids.intersection(column)) > len(column) for column in columns)
        return self.split if self.split and has_ids else self

    def names(self) -> set[str]:
        """Return every name that a column may have, with a header or without."""
        names = {*self._header(), *self._positional_names(), *(["label"] if self.lines else [])}
        names |= self.split.names() if self.split else set()
        return names - {str(position) for position in range(len(self.rows[0]))}

    def starts_with_header(
        self, n_rows: int, names: Collection[str], ids: Collection[str], warnings: list[Notice]
    ) -> bool:
        """The count decides unless the first row plainly says otherwise: then a row is missing or spare.

        `names` and `ids` are those of the data's columns and rows.
        """
        if self.has_header is not None:
            return self.has_header
        columns = [(first, rest) for first, *rest in zip(*self.rows[:ROWS_JUDGED], strict=True)]
        for first, rest in columns:
            if kind_of_cell(first) is Kind.TEXT and set(map(kind_of_cell, rest)) == {Kind.NUMBER}:
                return True
            if first == "" and counts_rows(rest):
                return True
        if any(first in rest and first != "" for first, rest in columns):
            return False
        if any(first in names or names_its_column(str(first), rest) for first, rest in columns):
            return True
        if len(self.rows) <= n_rows or kind_of_column(self.rows[0]) is Kind.NUMBER:
            return False
        if any(str(first) in ids for first, _ in columns):
            return False
        (first, rest), *other_columns = columns
        names_repeated_values = str(first)[:1].isalpha() and len(set(rest)) < len(rest)
        if not other_columns and not names_repeated_values and str(rest[0]) not in ids:
            message = (
                f"The metadata has one line more than the data has rows, so its first, {quoted(first)}, was "
                "taken for a header. If the spare line is another, labels are on the wrong rows: remove it."
            )
            warnings.append(Notice("header_guessed", message))
        return True

    def attributes(self, has_header: bool) -> RowAttributes:
        names = self._header() if has_header else self._positional_names()
        body = self.rows[has_header:]
        columns = {name: [row[position] for row in body] for position, name in enumerate(names)}
        return RowAttributes(columns, self.id_name or best_id_name(names), self.decimal)

    def _header(self) -> list[str]:
        return distinct_names(str(cell) for cell in self.rows[0])

    def _positional_names(self) -> list[str]:
        width = len(self.rows[0])
        return ["label"] if width == 1 else [f"metadata_{positional_name(n)}" for n in range(width)]
