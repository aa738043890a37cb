"""The rows of a text table, read one by one or, where the text is large and regular, in bulk."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import trim
from tsne_formats.frame import Columns
from tsne_formats.readers.rows import RowGrid
from tsne_formats.readers.text.dialect import Dialect
from tsne_formats.readers.text.layout import Layout, TextRow
from tsne_formats.refusals import invalid
from tsne_formats.source import Source, size_of

# Below this, loading pyarrow takes longer than reading the rows without it.
BULK_BYTES = 512 << 10


class TextGrid(RowGrid):
    def __init__(
        self, text: Source, dialect: Dialect, layout: Layout, decimal: str, decimal_is_given: bool
    ) -> None:
        self.text, self.dialect, self.first_line = text, dialect, layout.first_data_row
        self.promised_words: int | None = None
        super().__init__(
            self._rows,
            layout.sample,
            layout.header,
            trim=trim,
            unit="Line",
            decimal=decimal,
            decimal_is_given=decimal_is_given,
            declared_labels=layout.declared_labels,
        )

    def read(self, features: np.ndarray, others: list[int]) -> tuple[Matrix, Columns]:
        matrix, columns = self._read_in_bulk(features, others) or super().read(features, others)
        if self.promised_words not in (None, len(matrix)):
            raise invalid(
                f"The first line promises {self.promised_words:,} words, but {len(matrix):,} follow. "
                "If the file was cut on purpose, set skip_rows to 1."
            )
        return matrix, columns

    def _read_in_bulk(self, features: np.ndarray, others: list[int]) -> tuple[Matrix, Columns] | None:
        if size_of(self.text.content) < BULK_BYTES or self.dialect.has_bare_lists:
            return None
        from tsne_formats.readers.text.bulk import Body, read_regular

        offset = sum(len(line.encode()) for line in islice(self.text.lines(), self.first_line - 1))
        length = len(next(self._rows())[1])
        body = Body(self.text, offset, self.dialect, self.decimal or ".", self.width, length)
        return read_regular(body, features, others)

    def _rows(self) -> Iterator[TextRow]:
        return self.dialect.rows(islice(self.text.lines(), self.first_line - 1, None), self.first_line)
