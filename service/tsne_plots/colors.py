"""Choose the column that colours a plot, and a colour for each row."""

import re
import reprlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_hex

from tsne_base.errors import InputError
from tsne_formats.columns.coloring import default_color_column, lies_on_a_scale
from tsne_formats.output.result import Result
from tsne_formats.table import Cell
from tsne_plots.options import CLASS_COLORS, NO_VALUE_COLOR, PlotOptions

SCALE = colormaps["viridis"].resampled(48)


@dataclass(frozen=True)
class Coloring:
    """Row i has the colour `palette[codes[i]]`. `legend` pairs names with colours; `scale` is for numbers."""

    codes: np.ndarray
    palette: Sequence[str]
    title: str = ""
    legend: list[tuple[str, str]] = field(default_factory=list)
    scale: ScalarMappable | None = None


def choose_coloring(result: Result, options: PlotOptions) -> Coloring:
    scores = {"point_quality": result.point_quality, "novelty": result.novelty}
    measured = {name: values for name, values in scores.items() if values is not None}
    name = options.color or default_color_column(result.labels) or "none"
    if name in result.labels:
        return _by_label(name, result.labels[name], options.color_as)
    if name != "none" and name not in measured:
        known = reprlib.Repr()
        known.maxlist = 30
        choices = known.repr([*result.labels, *measured, "none"])
        raise InputError(
            f"There is no column {known.repr(name)} to colour by. Choose from {choices}.", field="color"
        )
    if options.color_as not in ("auto", "numbers" if name in measured else "auto"):
        raise InputError(f"color_as={options.color_as} needs a label column to colour by.", field="color_as")
    if name in measured:
        return _by_number(name, measured[name], Normalize(0, 1))
    return Coloring(np.zeros(len(result.embedding), np.intp), CLASS_COLORS[:1])


def _by_label(name: str, cells: list[Cell], color_as: str) -> Coloring:
    counts = Counter(cells)
    numbers = [cell for cell in counts if isinstance(cell, int | float) and not isinstance(cell, bool)]
    is_numeric = bool(numbers) and len(numbers) == len(counts.keys() - {None})
    if color_as == "numbers" and not is_numeric:
        raise InputError(f"The column {reprlib.repr(name)} does not hold numbers.", field="color_as")
    if color_as == "numbers" or (color_as == "auto" and lies_on_a_scale(name, cells)):
        return _by_number(name, np.array(cells, dtype=float), Normalize())
    return _by_class(name, cells, counts)


def _by_number(name: str, values: np.ndarray, extent: Normalize) -> Coloring:
    known = np.isfinite(values)
    extent.autoscale_None(values[known])
    codes = np.full(len(values), SCALE.N)
    codes[known] = np.clip(extent(values[known]) * SCALE.N, 0, SCALE.N - 1)
    palette = [*(to_hex(SCALE(level)) for level in range(SCALE.N)), NO_VALUE_COLOR]
    return Coloring(codes, palette, name, scale=ScalarMappable(extent, SCALE))


def _by_class(name: str, cells: list[Cell], counts: Counter[Cell]) -> Coloring:
    """The legend lists as many classes as there are colours, the largest ones."""
    n_colors = len(CLASS_COLORS)
    by_size = [cell for cell, _ in counts.most_common() if cell is not None]
    listed, others = sorted(by_size[:n_colors], key=_natural_order), by_size[n_colors:]
    code_of = {cell: rank % n_colors for rank, cell in enumerate([*listed, *others])} | {None: n_colors}
    legend = [(str(cell), color) for cell, color in zip(listed, CLASS_COLORS, strict=False)]
    if None in counts:
        legend.append(("no value", NO_VALUE_COLOR))
    if others:
        legend += [(f"and {len(others):,} more;", "none"), ("colours repeat", "none")]
    codes = np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))
    return Coloring(codes, [*CLASS_COLORS, NO_VALUE_COLOR], name, legend)


def _natural_order(cell: Cell) -> tuple[float, str]:
    """Numbers by value, then text with "type 2" before "type 10"."""
    if isinstance(cell, int | float):
        return cell, ""
    return np.inf, re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(cell).casefold())
