"""The maps that a worker keeps loaded for transforms."""

import threading
from collections import OrderedDict
from collections.abc import Callable

from tsne_core.layout.place import FittedMap


class MapCache:
    """Drops the maps that were used longest ago, to stay within `max_bytes`.

    The latest map that is larger than that is kept besides, or each transform on it would load it again.
    """

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._maps: OrderedDict[str, FittedMap] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, name: str, load: Callable[[], FittedMap]) -> FittedMap:
        fitted = self._maps.get(name) or load()
        self.make_way_for(fitted.nbytes, name)
        with self._lock:
            self._maps[name] = fitted
            self._maps.move_to_end(name)
            ordinary = [name for name, kept in self._maps.items() if kept.nbytes <= self._max_bytes]
            while sum(self._maps[name].nbytes for name in ordinary) > self._max_bytes:
                del self._maps[ordinary.pop(0)]
        return fitted

    def make_way_for(self, n_bytes: int, name: str | None) -> None:
        """Before work that is itself larger than the cache, drop the oversize map, unless that is its own."""
        if n_bytes > self._max_bytes:
            self.drop(lambda other, kept: other != name and kept.nbytes > self._max_bytes)

    def drop(self, is_unwanted: Callable[[str, FittedMap], bool]) -> None:
        with self._lock:
            entries = list(self._maps.items())
        unwanted = [name for name, kept in entries if is_unwanted(name, kept)]
        with self._lock:
            for name in unwanted:
                self._maps.pop(name, None)
