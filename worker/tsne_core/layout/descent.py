"""From neighbours to a map: affinities, a start, and the optimiser's run."""

import numpy as np

from tsne_core.affinities.perplexity import conditional_probabilities
from tsne_core.layout import initialize
from tsne_core.layout.align import Springs
from tsne_core.layout.objective import Objective
from tsne_core.layout.optimize import Optimizer
from tsne_core.layout.schedule import steps
from tsne_core.neighbors.space import Neighbors
from tsne_core.planning.params import Params
from tsne_core.preparing.prepared import PreparedRows
from tsne_core.preparing.scales import lower_median
from tsne_core.progress import Advance, within


class Descent:
    """Works in the search's order of the rows, and takes and gives arrays in their own."""

    def __init__(
        self, prepared: PreparedRows, neighbors: Neighbors, params: Params, advance: Advance
    ) -> None:
        """Calibrate the affinities. This overwrites the neighbours' distances."""
        assert params.descent, "a linear algorithm has no descent"
        self._prepared = prepared
        self._params, self._descent = params, params.descent
        self._order = neighbors.order
        ids, values = neighbors.nearest.narrow(params.neighbors_used(len(self._order)))
        perplexities = params.descent.perplexities
        conditional_probabilities(values, prepared.space.squared, perplexities, within(advance, 0, 0.2))
        self._objective = Objective(ids, values, params.algorithm, params.descent, within(advance, 0.2, 1))
        self._optimizer: Optimizer

    def start(self, pca: np.ndarray | None, previous: np.ndarray | None, advance: Advance) -> None:
        springs = None if previous is None else Springs(previous[self._order])
        self._optimizer = Optimizer(self._objective, self._first_layout(pca, springs, advance), springs)

    def run(self, advance: Advance) -> np.ndarray:
        for done, step in enumerate(steps(self._params.algorithm, self._descent, len(self._order)), 1):
            self._optimizer.step(step)
            advance(done / self._descent.max_iter)
        found = self._optimizer.embedding
        embedding = np.empty_like(found)
        embedding[self._order] = found - found.mean(axis=0, dtype=float)
        return embedding

    def preview(self, max_rows: int) -> tuple[np.ndarray, np.ndarray]:
        """Return some input rows' numbers, and where they are now."""
        shown = np.linspace(0, len(self._order) - 1, min(len(self._order), max_rows)).astype(int)
        return self._prepared.input_rows[self._order[shown]], self._optimizer.embedding[shown]

    def cost(self) -> float:
        return self._objective.cost(self._optimizer.points)

    def _first_layout(self, pca: np.ndarray | None, springs: Springs | None, advance: Advance) -> np.ndarray:
        init, dims, seed = self._descent.init, self._params.n_components, self._params.random_state
        if springs:
            layout = springs.layout
        elif isinstance(init, np.ndarray):
            return init[self._prepared.input_rows[self._order]] - lower_median(init)
        elif init == "random":
            return initialize.random_start(len(self._order), dims, seed)
        elif init == "pca" and pca is not None:
            layout = self._prepared.robust_layout(pca, advance)[self._order]
        else:
            layout = initialize.spectral_layout(self._objective.graph, dims, seed, advance)
        return initialize.shrunk_start(layout, seed)
