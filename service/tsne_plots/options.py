"""What a caller may ask of a plot, and the colours that plots share with the page."""

from dataclasses import dataclass

from tsne_base.parameters import Choice, Text, parameter

PLOT_MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml"}

# Ten hues, then a light and a dark shade of each.
CLASS_COLORS = (
    *("#3b6fd4", "#f08a24", "#2fa36b", "#e04848", "#8e5bd0"),
    *("#22b0c9", "#e86bb4", "#d9b81c", "#96603f", "#66758a"),
    *("#9dbcf5", "#fbc48a", "#93d9a5", "#f7a19a", "#c9aef0"),
    *("#96e0e6", "#f7bbdc", "#b9d147", "#cfa98f", "#aeb8c6"),
    *("#1b3585", "#b3520a", "#14603c", "#911c2c", "#522785"),
    *("#0d6f80", "#a82c78", "#7f7a10", "#55341f", "#2b333f"),
)
NO_VALUE_COLOR = "#c9ccd1"


@dataclass(frozen=True)
class PlotOptions:
    format: str = parameter("png", "The picture's format.", Choice(*PLOT_MEDIA_TYPES))
    color: str | None = parameter(
        None,
        "The label column to colour by, or point_quality, novelty or none. By default, input.color_column.",
        Text(),
    )
    color_as: str = parameter(
        "auto",
        "Whether a column of numbers names classes or lies on a scale.",
        Choice("auto", "classes", "numbers"),
    )
    compare: str | None = parameter(None, "Draw this baseline beside the map.", Choice("pca"))
