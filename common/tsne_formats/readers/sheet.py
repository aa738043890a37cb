"""A sheet of an Excel or OpenDocument workbook, laid out as freely as a text table."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tsne_base.errors import Notice
from tsne_formats.assembly.metadata import Metadata
from tsne_formats.columns.cells import trim
from tsne_formats.frame import Frame
from tsne_formats.options import ReadOptions
from tsne_formats.readers.rows import Row, RowGrid
from tsne_formats.readers.text.layout import TextRow, find_layout
from tsne_formats.readers.text.sniffing import count_numbers, find_decimal
from tsne_formats.refusals import listing, no_rows, no_such_matrix, quoted
from tsne_formats.source import Source

HEAD_ROWS = 40


def read(source: Source, options: ReadOptions, input_format: str) -> Frame:
    sheet, others = _choose_sheet(source, options.matrix)
    layout = find_layout(_head(sheet, options.skip_rows or 0), options)
    # Numbers that were pasted in as text keep their own decimal mark.
    sampled = islice(_rows(sheet, layout.first_data_row - 1), HEAD_ROWS)
    typed = [[trim(cell) if isinstance(cell, str) else "" for cell in cells] for _, cells in sampled]
    decimal = options.decimal or find_decimal(typed, None) or "."
    grid = RowGrid(
        lambda: _rows(sheet, layout.first_data_row - 1),
        layout.sample,
        layout.header,
        trim=_as_text,
        unit=f"Sheet {quoted(sheet.name)}, row",
        decimal=decimal,
        decimal_is_given=options.decimal is not None,
        declared_labels=layout.declared_labels,
    )
    message = f"Sheet {quoted(sheet.name)} was read. Set matrix to read another: {listing(others)}."
    warnings = [*layout.warnings, *([Notice("other_sheets", message)] if others else [])]
    return Frame(grid, description={"matrix": sheet.name, **layout.description()}, warnings=warnings)


def read_metadata(source: Source, input_format: str) -> Metadata:
    sheet, _ = _choose_sheet(source, None)
    return Metadata([list(map(_as_text, cells)) for _, cells in _rows(sheet, 0)], None, ".")


def _choose_sheet(source: Source, wanted: str | None) -> tuple[CalamineSheet, list[str]]:
    """Return the named sheet, or else the first with a table of numbers and the names of the others."""
    if source.read(2) == b"PK":
        source.archive_members()  # refuses an archive that would unpack to too much
    with source.open() as file, CalamineWorkbook.from_filelike(file) as workbook:
        load = partial(workbook.get_sheet_by_name, load_merged_cells=False)
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        all_names = [sheet.name for sheet in sheets]
        if wanted in all_names:
            return load(wanted), []
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        chosen = None
        for sheet in map(load, names):
            head = _head(sheet, 0)
            if sum(any(map(count_numbers, cells)) for _, cells in head) > 1:
                chosen = sheet
                break
            chosen = chosen or (sheet if head else None)
    if chosen is None:
        raise no_rows()
    names_a_column = any(wanted in cells for _, cells in _head(chosen, 0))
    if wanted is not None and not names_a_column:
        raise no_such_matrix(wanted, all_names)
    return chosen, [name for name in names if name != chosen.name]


def _rows(sheet: CalamineSheet, skipped: int) -> Iterator[Row]:
    """Yield the rows that are not blank, numbered as the spreadsheet numbers them."""
    if sheet.start is None:
        return
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > skipped and any(map(_as_text, cells)):
            yield number, cells


def _head(sheet: CalamineSheet, skipped: int) -> list[TextRow]:
    return [
        (number, list(map(_as_text, cells))) for number, cells in islice(_rows(sheet, skipped), HEAD_ROWS)
    ]


def _as_text(cell: Any) -> str:
    """A sheet keeps every number as a float, but shows a whole one without a fraction."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else trim(str(cell))
