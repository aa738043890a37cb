"""Turn rows of any type, scale and offset into float32 rows that keep their neighbours.

A preparation is learned from the map's rows, and applies to new ones in the same way. It standardises,
then reduces, and then fits the rows to the metric.
"""

from collections.abc import Callable
from typing import Any

from scipy import sparse

from tsne_base.matrices import Matrix, is_dense
from tsne_core.planning.options import Options
from tsne_core.preparing.dense import DenseScaling
from tsne_core.preparing.pca import principal_axes
from tsne_core.preparing.sparse import SparseScaling
from tsne_core.progress import Advance, unreported, within


class Preparation:
    def __init__(self) -> None:
        self.unit = 1.0  # the length, in the data's units, of 1 in the prepared rows
        self.n_directionless = 0  # rows that cosine or correlation is not defined for
        self._steps: list[Callable[[Any, Advance], Any]] = []
        self._is_dense = True

    def learn(self, rows: Matrix, options: Options, advance: Advance) -> Matrix:
        """Learn the preparation from the map's rows, and return them prepared."""
        self._is_dense = is_dense(rows)
        standardize = options.standardize
        if options.pca_components:
            rows = self._add_scaling(rows, "euclidean", standardize, within(advance, 0, 0.3))
            projection = principal_axes(rows, options.pca_components, within(advance, 0.3, 0.8))
            self._steps.append(lambda new, _: projection(new))
            rows, standardize, advance = projection(rows), False, within(advance, 0.8, 1)
        return self._add_scaling(rows, options.metric, standardize, advance)

    def apply(self, rows: Matrix) -> Matrix:
        """Prepare new rows, which may be dense where the map's were sparse, or the other way round."""
        if is_dense(rows) != self._is_dense:
            rows = rows.toarray() if self._is_dense else sparse.csr_array(rows.astype(float))
        for step in self._steps:
            rows = step(rows, unreported)
        return rows

    def _add_scaling(self, rows: Matrix, metric: str, standardize: bool, advance: Advance) -> Matrix:
        scaling = (DenseScaling if is_dense(rows) else SparseScaling)(rows, metric, standardize)
        self._steps.append(scaling.apply)
        self.unit = scaling.unit * (1 if metric in ("cosine", "correlation") else self.unit)
        prepared = scaling.apply(rows, advance)
        if metric in ("cosine", "correlation"):
            self.n_directionless = scaling.count_directionless(prepared)
        return prepared
