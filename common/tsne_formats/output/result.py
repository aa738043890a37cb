"""A finished map, with a row for each row of the input."""

from dataclasses import dataclass, field

import numpy as np

from tsne_formats.table import Annotations, Cell


@dataclass(frozen=True)
class Result:
    """In a dropped row the numbers are NaN, and `is_outlier` is false."""

    embedding: np.ndarray
    ids: list[str | int] | None = None
    labels: dict[str, list[Cell]] = field(default_factory=dict)
    point_quality: np.ndarray | None = None
    pca: np.ndarray | None = None
    novelty: np.ndarray | None = None
    is_outlier: np.ndarray | None = None

    @classmethod
    def of(cls, annotations: Annotations, embedding: np.ndarray, **extras: np.ndarray | None) -> "Result":
        """Build one from the core's arrays, which know nothing of the dropped rows."""
        # `np.insert` counts positions in the array as it was before any insertion.
        gaps = np.array(annotations.dropped_rows, dtype=np.intp) - np.arange(len(annotations.dropped_rows))

        def with_gaps(values: np.ndarray) -> np.ndarray:
            return np.insert(values, gaps, False if values.dtype == bool else np.nan, axis=0)

        columns = {name: with_gaps(values) for name, values in extras.items() if values is not None}
        return cls(with_gaps(embedding), annotations.ids, annotations.labels, **columns)
