"""The distinct rows, made ready for the search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from tsne_base.matrices import Matrix, is_dense
from tsne_core.neighbors.dense import DenseSpace
from tsne_core.neighbors.precomputed import GraphSpace, MatrixSpace
from tsne_core.neighbors.space import Space
from tsne_core.neighbors.sparse import SparseSpace
from tsne_core.planning.options import Options
from tsne_core.preparing.pca import principal_axes
from tsne_core.preparing.preparation import Preparation
from tsne_core.preparing.scales import lower_median
from tsne_core.progress import Advance

FAR, DRAWN_IN = 30, 3  # times the median row's distance from the centre


@dataclass(frozen=True)
class Prepared:
    input_rows: np.ndarray  # the number of each row in the input
    space: Space
    preparation: Preparation
    rows: Matrix | None  # None for precomputed distances

    @cached_property
    def remoteness(self) -> np.ndarray:
        """Each row's distance from the centre, over the median one's."""
        if self.rows is None:
            return np.ones(self.space.n_rows, np.float32)
        rows = self.rows
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows) if is_dense(rows) else (rows * rows).sum(axis=1))
        return lengths / lower_median(lengths[lengths > 0]) if lengths.any() else lengths

    def pca_layout(self, dims: int, advance: Advance) -> np.ndarray | None:
        return None if self.rows is None else principal_axes(self.rows, dims, advance)(self.rows)

    def robust_layout(self, pca_layout: np.ndarray, advance: Advance) -> np.ndarray:
        """Return the PCA layout; or, if far rows have taken its axes, the one with those rows drawn in."""
        if self.rows is None or self.remoteness.max() <= FAR:
            return pca_layout
        drawn_in = sparse.diags_array(DRAWN_IN / np.maximum(self.remoteness, DRAWN_IN)) @ self.rows
        return principal_axes(drawn_in, pca_layout.shape[1], advance)(drawn_in)

    def in_data_units(self, layout: np.ndarray) -> np.ndarray:
        """Scale a projection back to the data's units, if float32 can hold those."""
        unit = self.preparation.unit
        return layout * np.float32(unit if 1e-20 < unit < 1e20 else 1)


def prepare(data: Matrix, distinct: np.ndarray, options: Options, advance: Advance) -> Prepared:
    preparation = Preparation()
    if options.metric == "precomputed":
        return Prepared(
            distinct, MatrixSpace(data, distinct) if is_dense(data) else GraphSpace(data), preparation, None
        )
    rows = preparation.learn(data if len(distinct) == data.shape[0] else data[distinct], options, advance)
    return Prepared(
        distinct, (DenseSpace if is_dense(rows) else SparseSpace)(rows, options.metric), preparation, rows
    )
