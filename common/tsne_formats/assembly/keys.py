"""A column by which the rows of two files might be matched."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tsne_formats.columns.cells import counts_rows, has_fractions, to_ids
from tsne_formats.columns.names import ROW_NAMES
from tsne_formats.table import Cell

# What a format adds to a whole number or a date.
PADDED = re.compile(r"(-?\d+)\.0+|(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?")
WHOLE = re.compile(r"-?\d+", re.ASCII)


@dataclass(frozen=True, eq=False)
class Key:
    name: str | None
    cells: Sequence[Cell]
    is_id: bool = False
    feature: int | None = None  # its place in the matrix, if it was read as a measurement
    parts: tuple[str, ...] = ()  # the columns of which it is made, if there are several

    @classmethod
    def of_several(cls, keys: Sequence["Key"]) -> "Key":
        names = tuple(str(key.name) for key in keys)
        rows = zip(*(key.values for key in keys), strict=True)
        return cls(", ".join(names), list(map(", ".join, rows)), parts=names)

    @cached_property
    def values(self) -> list[str]:
        """As text, so that 7, 7.0 and "7" agree across formats."""
        texts = (str(cell).strip() for cell in to_ids(self.cells))
        return [match[1] or match[2] if (match := PADDED.fullmatch(text)) else text for text in texts]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.values)

    @cached_property
    def is_distinct(self) -> bool:
        return len(set(self.cells)) == len(self.cells)

    @cached_property
    def is_mostly_distinct(self) -> bool:
        return 2 * len(set(self.cells)) > len(self.cells)

    @cached_property
    def is_whole(self) -> bool:
        return all(map(WHOLE.fullmatch, self.values))

    @cached_property
    def has_fractions(self) -> bool:
        return has_fractions(self.values)

    @cached_property
    def is_index(self) -> bool:
        return self.name is not None and bool(ROW_NAMES.fullmatch(self.name)) and self.is_whole

    @cached_property
    def is_row_numbers(self) -> bool:
        """Whether a program numbered the rows as it saved them, which says nothing of which row is which."""
        return self.is_index and counts_rows(self.values)

    @cached_property
    def is_permutation(self) -> bool:
        """Any two columns of ranks or row numbers have the same values, so sharing them proves little."""
        return self.is_whole and counts_rows(sorted(self.values, key=lambda value: (len(value), value)))


Pair = tuple[Key, Key]  # the data's column, and the metadata's
