"""The maps that a worker keeps loaded for transforms."""

from collections import OrderedDict
from collections.abc import Callable

from tsne_core.layout.place import FittedMap


class MapCache:
    """Drops the maps that were used longest ago, to stay within `max_bytes`."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._maps: OrderedDict[str, FittedMap] = OrderedDict()

    def get(self, name: str, load: Callable[[], FittedMap]) -> FittedMap:
        fitted = self._maps.pop(name) if name in self._maps else load()
        if fitted.nbytes <= self._max_bytes:
            self._maps[name] = fitted
        while sum(kept.nbytes for kept in self._maps.values()) > self._max_bytes:
            self._maps.popitem(last=False)
        return fitted
