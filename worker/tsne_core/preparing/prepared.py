"""The distinct rows, made ready for the search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from tsne_base.blocks import blocks, map_blocks
from tsne_base.matrices import BLOCK_VALUES, Matrix, is_dense, row_lengths
from tsne_core.neighbors.dense import DenseSpace
from tsne_core.neighbors.precomputed import GraphSpace, MatrixSpace
from tsne_core.neighbors.space import Nearest, Space
from tsne_core.neighbors.sparse import SparseSpace
from tsne_core.planning.params import Geometry
from tsne_core.preparing.pca import principal_axes
from tsne_core.preparing.preprocessor import Preprocessor
from tsne_core.preparing.scales import lower_median
from tsne_core.progress import Advance

FAR, DRAWN_IN = 30, 3  # times the median row's distance from the centre


@dataclass(frozen=True)
class PreparedRows:
    data: Matrix  # the input, as it came
    input_rows: np.ndarray  # the number of each row in the input
    space: Space
    preprocessor: Preprocessor
    rows: Matrix | None  # None for precomputed distances

    @cached_property
    def remoteness(self) -> np.ndarray:
        """Each row's distance from the centre, over the median one's."""
        if self.rows is None:
            return np.ones(self.space.n_rows, np.float32)
        lengths = row_lengths(self.rows)
        return lengths / lower_median(lengths[lengths > 0]) if lengths.any() else lengths

    def exact_rows(self, rows: np.ndarray) -> Matrix:
        """Return some rows anew from the input, in float64."""
        assert self.rows is not None, "given distances have no rows"
        numbers = self.input_rows[rows]
        if not is_dense(self.data):
            return self.preprocessor.transform_exactly(self.data[numbers])
        exact = np.empty((len(rows), self.rows.shape[1]))

        def fill(block: slice) -> None:
            exact[block] = self.preprocessor.transform_exactly(self.data[numbers[block]])

        list(map_blocks(fill, blocks(len(rows), BLOCK_VALUES / self.data.shape[1])))
        return exact

    def pca_layout(self, dims: int, advance: Advance) -> np.ndarray | None:
        return None if self.rows is None else principal_axes(self.rows, dims, advance)(self.rows)

    def robust_layout(self, pca_layout: np.ndarray, advance: Advance) -> np.ndarray:
        """Return the PCA layout; or, if far rows have taken its axes, the one with those rows drawn in."""
        if self.rows is None or self.remoteness.max() <= FAR:
            return pca_layout
        drawn_in = sparse.diags_array(DRAWN_IN / np.maximum(self.remoteness, DRAWN_IN)) @ self.rows
        return principal_axes(drawn_in, pca_layout.shape[1], advance)(drawn_in)

    def distances_in_metric(self, nearest: Nearest) -> np.ndarray:
        """Return the distance from each row to its nearest, as the caller would measure it."""
        if self.rows is not None:
            return self.preprocessor.in_metric(nearest.distances)
        n_rows, k = nearest.ids.shape
        given = self.space.between(np.arange(n_rows).repeat(k), nearest.ids.ravel()).reshape(n_rows, k)
        return np.where(np.isfinite(nearest.distances), given.clip(0).astype(float), np.inf)

    def in_data_units(self, layout: np.ndarray) -> np.ndarray:
        """Scale a projection back to the data's units, if float32 can hold those."""
        unit = self.preprocessor.unit
        return layout * np.float32(unit if 1e-20 < unit < 1e20 else 1)


def prepare(data: Matrix, distinct: np.ndarray, geometry: Geometry, advance: Advance) -> PreparedRows:
    """Prepare the rows whose numbers are in `distinct`."""
    preprocessor = Preprocessor(geometry)
    space: Space
    if geometry.is_precomputed:
        space = MatrixSpace(data, distinct) if is_dense(data) else GraphSpace(data)
        return PreparedRows(data, distinct, space, preprocessor, None)
    rows = preprocessor.fit_transform(data if len(distinct) == data.shape[0] else data[distinct], advance)
    space = DenseSpace(rows, geometry.metric) if is_dense(rows) else SparseSpace(rows, geometry.metric)
    return PreparedRows(data, distinct, space, preprocessor, rows)
