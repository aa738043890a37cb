"""Draw a map as a PNG or SVG figure."""

import io
import math
import threading
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tsne_base.errors import InputError
from tsne_core.planning.algorithms import ALGORITHMS
from tsne_formats.output.result import Result
from tsne_plots.colors import Coloring, choose_coloring
from tsne_plots.lettering import BUNDLED_FAMILY, Lettering
from tsne_plots.options import NO_VALUE_COLOR, PlotOptions

PANEL_INCHES = 5
DPI = 300
MAX_VECTOR_POINTS = 10_000  # beyond it an SVG holds its points as an image, and stays small
LAYERS = 8
LEGEND_ROWS = 24
LABEL_WIDTH, TITLE_WIDTH = 30, 60
ELEVATION, AZIMUTH = 22, -58
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": "#22262c",
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tsne",
}
OUTLIER_MARK: dict[str, Any] = {"marker": "x", "markersize": 6, "markeredgewidth": 1, "color": "black"}

# matplotlib's settings and fonts are shared by the whole process.
_drawing = threading.Lock()


@dataclass(frozen=True)
class Panel:
    algorithm: str
    points: np.ndarray
    scores: Mapping[str, Any]


def draw_plot(
    result: Result,
    options: PlotOptions,
    *,
    algorithm: str,
    quality: Mapping[str, Any] | None = None,
    title: str | None = None,
    base: np.ndarray | None = None,
) -> bytes:
    """Return the picture. `base` is the map on which a transform placed its rows. Thread-safe."""
    panels = _panels(result, options, algorithm, quality or {})
    coloring = choose_coloring(result, options)
    texts = [title or "", coloring.title, *(name for name, _ in coloring.legend)]
    with _drawing, warnings.catch_warnings():
        # An SVG keeps such characters as text, for its viewer's fonts to draw.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        lettering = Lettering(texts, viewer_has_fonts=options.format == "svg")
        fonts: dict[Any, Any] = {"font.family": [BUNDLED_FAMILY, *lettering.families, "sans-serif"]}
        with matplotlib.rc_context(STYLE | fonts):
            figure = Figure(figsize=(PANEL_INCHES * len(panels), PANEL_INCHES))
            for index, panel in enumerate(panels):
                axes = _add_axes(figure, index, len(panels), panel)
                _draw_map(axes, panel.points, coloring, base, result.is_outlier)
            _draw_key(figure, coloring, lettering, result.is_outlier)
            if title:
                figure.suptitle(lettering.fit(title, TITLE_WIDTH), y=1.06, fontsize=13)
            return _save(figure, options.format)


def _panels(result: Result, options: PlotOptions, algorithm: str, quality: Mapping[str, Any]) -> list[Panel]:
    panels = [Panel(algorithm, result.embedding, quality)]
    if options.compare is None:
        return panels
    if result.pca is None:
        detail = "This job has no PCA map to compare with: placed rows and precomputed distances have none."
        raise InputError(detail, field="compare")
    return [*panels, Panel("pca", result.pca, quality.get("pca") or {})]


def _add_axes(figure: Figure, index: int, n_panels: int, panel: Panel) -> Any:
    """A map's coordinates have no units, so its axes have no ticks."""
    box = ((index + 0.02) / n_panels, 0, 0.96 / n_panels, 0.9)
    if panel.points.shape[1] == 3:
        axes: Any = figure.add_axes(box, projection="3d", elev=ELEVATION, azim=AZIMUTH)
        for axis, shade in {axes.xaxis: "#f3f4f6", axes.yaxis: "#f8f9fa", axes.zaxis: "#ebedf0"}.items():
            axis.set_ticks([])
            axis.set_pane_color(shade)
            axis.line.set_color("none")
    else:
        axes = figure.add_axes(box, xticks=[], yticks=[])
        axes.spines[:].set(color="#d5d8dd", linewidth=0.6)
    centre = (index + 0.5) / n_panels
    figure.text(centre, 0.96, ALGORITHMS[panel.algorithm].title, ha="center", fontsize=12, weight="bold")
    if (recall := panel.scores.get("neighbor_recall")) is not None:
        figure.text(centre, 0.92, f"keeps {recall:.0%} of nearest neighbours", ha="center", color="#5c6470")
    return axes


def _draw_map(
    axes: Any, points: np.ndarray, coloring: Coloring, base: np.ndarray | None, is_outlier: np.ndarray | None
) -> None:
    if base is not None:
        _draw_points(axes, base, Coloring(np.zeros(len(base), np.intp), [NO_VALUE_COLOR]))
    _draw_points(axes, points, coloring)
    if is_outlier is not None:
        axes.plot(*points[is_outlier].T, linestyle="", **OUTLIER_MARK)
    if points.shape[1] == 3:
        axes.set_box_aspect((1, 1, 1), zoom=1.1)
    axes.set_aspect("equal", adjustable="datalim")


def _draw_points(axes: Any, points: np.ndarray, coloring: Coloring) -> None:
    """One colour at a time is many times faster than `scatter`; layers keep any from hiding the rest."""
    style = {
        "markersize": np.clip(130 / len(points) ** 0.5, 0.4, 6),
        "markeredgewidth": 0,
        "alpha": 0.85,
        "rasterized": len(points) > MAX_VECTOR_POINTS,
    }
    for rows in np.array_split(_back_to_front(points), LAYERS):
        codes = coloring.codes[rows]
        for code in np.unique(codes):
            axes.plot(*points[rows[codes == code]].T, "o", color=coloring.palette[code], **style)


def _back_to_front(points: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(~np.isnan(points[:, 0]))
    if points.shape[1] == 2:
        return np.random.default_rng(0).permutation(rows)
    elevation, azimuth = np.radians([ELEVATION, AZIMUTH])
    towards_viewer = [np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]
    return rows[np.argsort(points[rows] @ towards_viewer)]


def _draw_key(
    figure: Figure, coloring: Coloring, lettering: Lettering, is_outlier: np.ndarray | None
) -> None:
    title = lettering.fit(coloring.title, LABEL_WIDTH)
    entries = [
        Line2D([], [], linestyle="", marker="o", color=color, label=lettering.fit(name, LABEL_WIDTH))
        for name, color in coloring.legend
    ]
    if is_outlier is not None and is_outlier.any():
        entries.append(Line2D([], [], linestyle="", label="unlike the map's rows", **OUTLIER_MARK))
    if coloring.scale is not None:
        bar = figure.add_axes((1.01, 0, 0.12 / figure.get_figwidth(), 0.6))
        figure.colorbar(coloring.scale, cax=bar, label=title).outline.set_visible(False)
    if entries:
        figure.legend(
            entries,
            [str(entry.get_label()) for entry in entries],
            title=title if coloring.legend else None,
            title_fontproperties={"size": 10},
            loc="upper left",
            bbox_to_anchor=(0.995, 0.92),
            ncols=math.ceil(len(entries) / LEGEND_ROWS),
            alignment="left",
            frameon=False,
            handletextpad=0.2,
            columnspacing=0.8,
        )


def _save(figure: Figure, format: str) -> bytes:
    picture = io.BytesIO()
    # With no date in it, the same job always gives the same file.
    figure.savefig(picture, format=format, dpi=DPI, bbox_inches="tight", metadata={"Date": None})
    return picture.getvalue()
