"""Turn rows of any type, scale and offset into float32 rows that keep their neighbours.

A preprocessor is fitted to the map's rows, and treats new ones in the same way. It standardises, then
reduces, and then scales the rows for the metric.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from tsne_base.matrices import Matrix, is_dense
from tsne_core.planning.params import Geometry
from tsne_core.preparing.dense import DenseScaling
from tsne_core.preparing.pca import principal_axes
from tsne_core.preparing.sparse import SparseScaling
from tsne_core.progress import Advance, unreported, within


class Preprocessor:
    def __init__(self, geometry: Geometry) -> None:
        self.unit = 1.0  # the length, in the data's units, of 1 in the prepared rows
        self.n_directionless = 0  # rows that cosine or correlation is not defined for
        self.geometry = geometry
        self._steps: list[Callable[[Matrix, Advance], Matrix]] = []
        self._exact_steps: list[Callable[[Matrix], Matrix]] = []
        self._is_dense = True
        self._n_columns = 0

    def fit_transform(self, rows: Matrix, advance: Advance) -> Matrix:
        self._is_dense, self._n_columns = is_dense(rows), rows.shape[1]
        geometry = self.geometry
        if not geometry.pca_components:
            return self._add_scaling(rows, geometry, advance)
        rows = self._add_scaling(rows, replace(geometry, metric="euclidean"), within(advance, 0, 0.3))
        projection = principal_axes(rows, geometry.pca_components, within(advance, 0.3, 0.8))
        self._steps.append(lambda new_rows, _: projection(new_rows))
        self._exact_steps.append(projection.exactly)
        return self._add_scaling(projection(rows), Geometry(geometry.metric), within(advance, 0.8, 1))

    def transform(self, rows: Matrix) -> Matrix:
        rows = self._stored_alike(rows)
        for step in self._steps:
            rows = step(rows, unreported)
        return rows

    def transform_exactly(self, rows: Matrix) -> Matrix:
        """Take the same steps in float64, so that the rows keep every digit that they came with."""
        rows = self._stored_alike(rows)
        for step in self._exact_steps:
            rows = step(rows)
        return rows

    def in_metric(self, distances: np.ndarray) -> np.ndarray:
        """Turn a search's distances between prepared rows into the metric's own, in the data's units."""
        distances = distances.clip(0).astype(float)
        with np.errstate(over="ignore"):
            if self.geometry.is_angular:
                # Between unit rows, the squared distance is twice the cosine distance.
                return distances * (self.unit**2 / 2)
            if self.geometry.metric == "euclidean":
                return np.sqrt(distances) * self.unit
            if self.geometry.metric == "hamming":
                return distances / self._n_columns
            return distances * self.unit

    def _stored_alike(self, rows: Matrix) -> Matrix:
        """New rows may be dense where the map's were sparse, or the other way round."""
        if is_dense(rows) == self._is_dense:
            return rows
        return rows.toarray() if self._is_dense else sparse.csr_array(rows.astype(float))

    def _add_scaling(self, rows: Matrix, geometry: Geometry, advance: Advance) -> Matrix:
        scaling = DenseScaling(rows, geometry) if is_dense(rows) else SparseScaling(rows, geometry)
        self._steps.append(scaling.transform)
        self._exact_steps.append(scaling.transform_exactly)
        prepared = scaling.transform(rows, advance)
        if geometry.is_angular:
            self.unit = scaling.unit  # a direction has lost whatever unit its row had
            self.n_directionless = scaling.count_directionless(prepared)
        else:
            self.unit *= scaling.unit
        return prepared
