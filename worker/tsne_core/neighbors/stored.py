"""A neighbour search as plain arrays, so that a later fit of the same data can skip its own."""

from dataclasses import astuple

import numpy as np

from tsne_core.neighbors.space import Nearest, Neighbors
from tsne_core.planning.params import Geometry

StoredSearch = dict[str, np.ndarray]

# Raise this when the search's results change: a reused search must give a fresh one's bytes.
VERSION = 3
# Below, searching again is as quick as loading. Above, keeping it would raise the fit's peak memory.
MIN_ROWS, MAX_BYTES = 3000, 2**28


def pack(neighbors: Neighbors, geometry: Geometry, k: int) -> StoredSearch:
    """Return the search's own arrays, uncopied."""
    return {
        "key": _key(geometry, k),
        "order": neighbors.order,
        "ids": neighbors.nearest.ids,
        "distances": neighbors.nearest.distances,
        "weight_found": np.array([] if neighbors.weight_found is None else [neighbors.weight_found]),
    }


def copy_to_keep(search: StoredSearch) -> StoredSearch:
    """Return arrays that calibrating will not overwrite; or none, if they are not worth keeping."""
    ids, distances = search["ids"], search["distances"]
    was_given = not search["weight_found"].size
    if was_given or len(ids) <= MIN_ROWS or ids.nbytes + distances.nbytes > MAX_BYTES:
        return {}
    return {**search, "distances": distances.copy()}


def unpack(stored: StoredSearch, geometry: Geometry, k: int) -> Neighbors | None:
    """Return the stored search if it is the one that this geometry and k would give."""
    if not stored or not np.array_equal(stored["key"], _key(geometry, k)):
        return None
    order, ids, distances = (np.array(stored[name]) for name in ("order", "ids", "distances"))
    weight_found = float(stored["weight_found"][0]) if stored["weight_found"].size else None
    return Neighbors(order, Nearest(ids, distances), weight_found)


def _key(geometry: Geometry, k: int) -> np.ndarray:
    text = " ".join(map(str, (VERSION, *astuple(geometry), k)))
    return np.frombuffer(text.encode(), np.uint8)
