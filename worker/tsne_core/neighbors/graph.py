"""The k-nearest-neighbour graph that a fit leaves behind: plain arrays, in the data's own units."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class NeighborGraph:
    """A node is a distinct row. Its edges are in no order, and one that is absent is infinitely long."""

    row_of_node: np.ndarray  # the first input row of each node
    node_of_row: np.ndarray
    neighbors: np.ndarray  # nodes, (n_nodes, k)
    distances: np.ndarray  # in the fit's metric, (n_nodes, k)

    def nearest_rows(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Return an input row's neighbours as input rows, nearest first, and their distances."""
        node = self.node_of_row[row]
        order = np.argsort(self.distances[node], kind="stable")
        order = order[np.isfinite(self.distances[node, order])]
        return self.row_of_node[self.neighbors[node, order]], self.distances[node, order]

    def as_matrix(self) -> sparse.csr_array:
        """Return the nodes' distances as `metric=precomputed` and SciPy's graph routines take them."""
        is_edge = np.isfinite(self.distances)
        starts = np.concatenate([[0], np.cumsum(is_edge.sum(axis=1))])
        n_nodes = len(self.row_of_node)
        return sparse.csr_array(
            (self.distances[is_edge], self.neighbors[is_edge], starts), (n_nodes, n_nodes)
        )
