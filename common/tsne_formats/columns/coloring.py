"""How labels colour a map unless the caller says otherwise. Plots and the page both go by this."""

import re
from collections.abc import Mapping, Sequence

from tsne_formats.columns.names import is_label_name
from tsne_formats.table import Cell

MAX_CLASSES = 30  # as many as there are colours
LAST_RESORT = 5  # the rank of a label that is the same in every row
CLASS_NAME = re.compile("label|class|cluster|categor|group", re.IGNORECASE)


def lies_on_a_scale(name: str, cells: Sequence[Cell]) -> bool:
    """Numbers name classes if there are few of them, or if they are whole and their column's name says so."""
    values = set(cells) - {None}
    numbers = [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
    if len(numbers) < len(values) or len(numbers) <= MAX_CLASSES:
        return False
    return not (CLASS_NAME.search(name) and all(number % 1 == 0 for number in numbers))


def default_color_column(labels: Mapping[str, Sequence[Cell]]) -> str | None:
    """Return the first of the labels that show the most, or None if all are free text."""
    ranks = {name: rank for name, cells in labels.items() if (rank := _rank(name, cells)) is not None}
    return min(ranks, key=ranks.__getitem__, default=None)


def _rank(name: str, cells: Sequence[Cell]) -> int | None:
    """Return how well the label would colour a map, 0 being the best, or None if it is free text."""
    values = set(cells) - {None}
    if len(values) <= 1:
        return LAST_RESORT if values else None
    is_few = len(values) <= MAX_CLASSES
    is_numeric = not any(isinstance(value, str) for value in values)
    mostly_repeats = 2 * len(values) <= len(cells)
    if is_label_name(name) and (is_few or is_numeric or len(values) < len(cells)):
        return 0
    if is_few and mostly_repeats:
        return 2 if is_numeric else 1
    if mostly_repeats or is_numeric:
        return 3
    return 4 if is_few else None
