"""The link to Redis, and the Lua scripts that make each change of state atomic."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tsne_base.errors import InputError
from tsne_jobs.errors import StorageFullError, UnavailableError
from tsne_jobs.settings import Settings

LUA = Path(__file__).with_name("lua")
SHARED_LUA = ("basics", "blobs", "states", "describing", "admission")  # each may use those before it


def key(*parts: str) -> str:
    """Name a key as the scripts do."""
    return ":".join(("tsne", *parts))


def redis_url(settings: Settings) -> str:
    if not settings.redis_url:
        raise InputError("TSNE_REDIS_URL is not set. Set it, or use `tsne up`, which runs a Redis for you.")
    return settings.redis_url


class Connection:
    """Safe to share between threads. It connects on first use, and again after any failure."""

    def __init__(self, settings: Settings) -> None:
        self.redis = redis.Redis.from_url(
            redis_url(settings),
            socket_timeout=settings.redis_timeout_seconds,
            socket_connect_timeout=settings.redis_timeout_seconds,
            # Callers decide: the API answers 503 at once, and a worker waits for Redis to return.
            retry=Retry(NoBackoff(), 0),
            max_connections=10_000,
        )
        self._scripts = {name: self.redis.register_script(source) for name, source in _sources().items()}

    def run(self, script: str, *binary: bytes | memoryview, **arguments: Any) -> Any:
        """Run the script of that name in `lua/`, and return its answer, decoded if it is JSON."""
        with redis_errors():
            answer = self._scripts[script](args=[msgspec.json.encode(arguments), *binary])
        return msgspec.json.decode(answer) if isinstance(answer, bytes) else answer


@contextmanager
def redis_errors() -> Iterator[None]:
    """Turn the ways in which Redis can be unable to serve into UnavailableError."""
    try:
        yield
    except redis.OutOfMemoryError as error:
        raise StorageFullError from error
    except (
        redis.ConnectionError,
        redis.TimeoutError,
        redis.ReadOnlyError,
        redis.exceptions.TryAgainError,
    ) as error:
        detail = f"Redis cannot be reached ({type(error).__name__}). Try again shortly."
        raise UnavailableError(detail, code="redis_unavailable") from error


def _sources() -> dict[str, str]:
    prelude = "".join((LUA / "shared" / f"{name}.lua").read_text("utf-8") for name in SHARED_LUA)
    scripts = [path for path in LUA.glob("*/*.lua") if path.parent.name != "shared"]
    # The first line holds the script's flags, and has to stay first.
    return {path.stem: path.read_text("utf-8").replace("\n", f"\n{prelude}", 1) for path in scripts}
