"""From neighbours to a map: affinities, a start, and the optimiser's run."""

import numpy as np

from tsne_core.affinities.perplexity import conditional_probabilities
from tsne_core.layout import initialize
from tsne_core.layout.align import Tether
from tsne_core.layout.objective import Objective
from tsne_core.layout.optimize import Optimizer
from tsne_core.neighbors.space import Neighbors
from tsne_core.planning.cost import neighbors_used
from tsne_core.planning.options import Options
from tsne_core.planning.schedule import steps
from tsne_core.preparing.prepared import Prepared
from tsne_core.preparing.scales import lower_median
from tsne_core.progress import Advance, within

PREVIEW_ROWS = 5000


class Descent:
    """Works in the search's order of the rows, and takes and gives arrays in their own."""

    def __init__(self, prepared: Prepared, neighbors: Neighbors, options: Options, advance: Advance) -> None:
        """Calibrate the affinities. This overwrites the neighbours' distances."""
        self._prepared = prepared
        self._options = options
        self._order = neighbors.order
        ids, values = neighbors.nearest.narrow(neighbors_used(options, len(self._order)))
        conditional_probabilities(values, prepared.space.squared, options.perplexity, within(advance, 0, 0.2))
        self._objective = Objective(ids, values, options, within(advance, 0.2, 1))
        self._optimizer: Optimizer

    def start(self, pca: np.ndarray | None, previous: np.ndarray | None, advance: Advance) -> None:
        tether = None if previous is None else Tether(previous[self._order])
        self._optimizer = Optimizer(self._objective, self._first_layout(pca, tether, advance), tether)

    def run(self, advance: Advance) -> np.ndarray:
        for done, step in enumerate(steps(self._options, len(self._order)), 1):
            self._optimizer.step(step)
            advance(done / int(self._options.max_iter))
        found = self._optimizer.embedding
        embedding = np.empty_like(found)
        embedding[self._order] = found - found.mean(axis=0, dtype=float)
        return embedding

    def preview(self) -> tuple[np.ndarray, np.ndarray]:
        """Return some input rows' numbers, and where they are now."""
        shown = np.linspace(0, len(self._order) - 1, min(len(self._order), PREVIEW_ROWS)).astype(int)
        return self._prepared.input_rows[self._order[shown]], self._optimizer.embedding[shown]

    def cost(self) -> float:
        return self._objective.cost(self._optimizer.points)

    def _first_layout(self, pca: np.ndarray | None, tether: Tether | None, advance: Advance) -> np.ndarray:
        init, dims, seed = self._options.init, self._options.n_components, self._options.random_state
        if tether:
            return initialize.shrunk_start(tether.layout, seed)
        if isinstance(init, np.ndarray):
            return init[self._prepared.input_rows[self._order]] - lower_median(init)
        if init == "random":
            return initialize.random_start(len(self._order), dims, seed)
        if init == "pca" and pca is not None:
            return initialize.shrunk_start(self._prepared.robust_layout(pca, advance)[self._order], seed)
        return initialize.shrunk_start(
            initialize.spectral_layout(self._objective.graph, dims, seed, advance), seed
        )
