"""The row of totals with which a spreadsheet's table often ends."""

import re

import numpy as np

from tsne_base.errors import Notice
from tsne_formats.frame import Columns
from tsne_formats.refusals import quoted

CAPTION = re.compile(r"(grand )?totals?:?|sum(me)?|mean|average|gesamt|合计|总计|平均值?", re.IGNORECASE)


def without_totals(
    matrix: np.ndarray, columns: Columns, warnings: list[Notice]
) -> tuple[np.ndarray, Columns]:
    """Leave out a last row that both calls itself a summary and is one. Either way, say so."""
    if (caption := _caption(columns)) is None:
        return matrix, columns
    end = -1 if _adds_up(matrix) else None
    verdict = "sums up the others, and was left out" if end else "was read as data"
    warnings.append(Notice("totals_row", f"The last row, {quoted(caption)}, {verdict}."))
    return matrix[:end], {position: cells[:end] for position, cells in columns.items()}


def _caption(columns: Columns) -> str | None:
    """Return the word by which the last row calls itself a summary, if it does and no other row does."""
    for cells in columns.values():
        if len(cells) > 2 and CAPTION.fullmatch(str(cells[-1])) and cells.count(cells[-1]) == 1:
            return str(cells[-1])
    return None


def _adds_up(matrix: np.ndarray) -> bool:
    """Whether each number of the last row is, but for rounding, the sum or the mean of those above it."""
    last = matrix[-1]
    with np.errstate(all="ignore"):
        sums = np.nansum(matrix[:-1], axis=0)
        fits = np.isclose(last, sums, 1e-3, 0.01) | np.isclose(last, sums / (len(matrix) - 1), 1e-3, 0.01)
    return bool(fits.any() and (fits | np.isnan(last)).all())
