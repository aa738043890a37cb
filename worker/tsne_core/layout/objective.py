"""The cost that a map is fitted to, and the forces that make up its gradient."""

import math

import numpy as np
from scipy.special import xlogy

from tsne_core.affinities.symmetrize import Graph, symmetrize
from tsne_core.layout.forces import Repulsion
from tsne_core.layout.forces.attraction import edge_cost
from tsne_core.layout.forces.exact import ConditionalRepulsion, ExactRepulsion, log2_normalizers
from tsne_core.layout.forces.mesh import MeshRepulsion
from tsne_core.layout.forces.tree import TreeRepulsion
from tsne_core.planning.algorithms import Algorithm
from tsne_core.planning.params import DescentParams
from tsne_core.primitives.similarity import GAUSSIAN
from tsne_core.progress import Advance

REPULSIONS = {"exact": ExactRepulsion, "barnes_hut": TreeRepulsion, "fft": MeshRepulsion}
FINE_THETA = 0.12  # keeps the tree's Z, and so the KL, within about 0.005


class Objective:
    """KL(P‖Q) for t-SNE and symmetric SNE; for SNE, the mean over the rows of KL(Pi‖Qi)."""

    def __init__(
        self,
        ids: np.ndarray,
        probabilities: np.ndarray,
        algorithm: Algorithm,
        params: DescentParams,
        advance: Advance,
    ) -> None:
        self.graph: Graph = symmetrize(ids, probabilities, advance)
        self.dof = params.dof if algorithm.has_heavy_tails else GAUSSIAN
        self._is_conditional = algorithm.is_conditional
        self.repulsion: Repulsion
        if self._is_conditional:
            self.repulsion = ConditionalRepulsion()
            self._conditional_logs = float(xlogy(probabilities, probabilities).sum(dtype=float))
        elif params.method == "barnes_hut" and params.constant_rate is not None:
            # A coarse tree pushes a little too weakly, which the classic, slow descent never makes up for.
            self.repulsion = TreeRepulsion(self.dof, FINE_THETA)
        else:
            self.repulsion = REPULSIONS[params.method](self.dof)

    def cost(self, points: np.ndarray) -> float:
        """Return Σ p ln p - Σ p ln w + ln Z, where p is an edge's weight over the graph's mass."""
        strong, weak, mass = self.graph
        if mass == 0:
            return 0.0
        weight_logs, similarity_logs = np.add(
            edge_cost(strong, points, self.dof), edge_cost(weak, points, self.dof)
        )
        if self._is_conditional:
            mean_log_normalizer = math.log(2) * log2_normalizers(points).sum(dtype=float) / len(points)
            cost = (self._conditional_logs - similarity_logs) / mass + mean_log_normalizer
        else:
            cost = (weight_logs - similarity_logs) / mass + math.log(self._normalizer(points) / mass)
        return max(float(cost), 0.0)  # a perfect map's rounding can fall on either side

    def _normalizer(self, points: np.ndarray) -> float:
        is_tree = isinstance(self.repulsion, TreeRepulsion)
        repulsion = TreeRepulsion(self.dof, FINE_THETA) if is_tree else self.repulsion
        return repulsion(points, np.empty_like(points))
