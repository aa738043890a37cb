"""Keep a new map in step with an earlier one."""

import numpy as np

from tsne_core.layout.forces import as_points
from tsne_core.planning.distinct import Distinct

# The forces between clusters fall off with the square of the map's radius, and so does the spring's
# stiffness: it holds the arrangement, but yields where a new cluster needs room.
STIFFNESS = 0.3
MAX_STIFFNESS = 0.003  # beside a row's edges, which weigh about 1 in all


class Springs:
    """A weak spring from each shared row to its old place.

    The old map is rescaled to the new one's current size. So the fit runs as any other does, and
    rows of a new kind can still gather into a cluster of their own.
    """

    def __init__(self, previous: np.ndarray) -> None:
        """`previous` has NaN for each new row."""
        self._is_shared = np.isfinite(previous[:, :1]).astype(np.float32)
        centred = np.nan_to_num(previous - np.nanmean(previous, axis=0, dtype=float))
        self.layout = centred / (np.linalg.norm(centred) or 1)
        self._targets = as_points(self.layout)

    def pull(self, points: np.ndarray) -> np.ndarray:
        centre = self._is_shared.T @ points / self._is_shared.sum()
        offsets = (points - centre) * self._is_shared
        size = np.vdot(
            offsets, self._targets
        )  # the targets have norm 1, so this is their least-squares scale
        squared_radius = size**2 / self._is_shared.sum()
        stiffness = STIFFNESS / max(squared_radius, STIFFNESS / MAX_STIFFNESS)
        return np.float32(stiffness) * (offsets - size * self._targets)


def of_distinct_rows(previous: np.ndarray, distinct: Distinct) -> np.ndarray:
    """Give each distinct row the old place of any of its copies."""
    places = np.full((len(distinct.rows), previous.shape[1]), np.nan)
    is_shared = np.isfinite(previous[:, 0])
    places[distinct.of_row[is_shared]] = previous[is_shared]
    return places


class RigidMotion:
    """The turn and shift that best lay one map on another (orthogonal Procrustes). It changes no distance."""

    def __init__(self, embedding: np.ndarray, previous: np.ndarray) -> None:
        is_shared = np.isfinite(previous[:, 0])
        new, old = embedding[is_shared].astype(float), previous[is_shared].astype(float)
        self._from, self._to = new.mean(axis=0), old.mean(axis=0)
        left, _, right = np.linalg.svd((new - self._from).T @ (old - self._to))
        self._turn = left @ right

    def __call__(self, points: np.ndarray) -> np.ndarray:
        # Unlike BLAS, einsum gives a row the same bytes in any batch.
        return (np.einsum("ij,jk->ik", points - self._from, self._turn) + self._to).astype(np.float32)


def movement(embedding: np.ndarray, previous: np.ndarray) -> dict[str, float]:
    """Say how far the shared rows moved, as shares of the longest side of their old map."""
    is_shared = np.isfinite(previous[:, 0])
    old = previous[is_shared].astype(float)
    shifts = np.linalg.norm(embedding[is_shared] - old, axis=1) / (np.ptp(old, axis=0).max() or 1)
    median, high = np.quantile(shifts, [0.5, 0.9]).round(4).tolist()
    return {"shared_rows": len(old), "median_shift": median, "p90_shift": high}
