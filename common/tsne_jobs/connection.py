"""The link to Redis, and the Lua scripts that make each change of state atomic."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import redis
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError
from redis.retry import Retry

from tsne_base.errors import InputError
from tsne_jobs.errors import MisconfiguredError, NoAnswerError, StorageFullError, UnavailableError
from tsne_jobs.settings import Settings

LUA = Path(__file__).with_name("lua")
# Each may use those before it.
SHARED_LUA = ("basics", "ledger", "blobs", "lanes", "turns", "states", "describing", "admission")
# Refusals that pass, by the first word of Redis's answer.
PASSING_REFUSALS = {
    "BUSY": "is busy with a script",
    "LOADING": "is loading its data",
    "MASTERDOWN": "is a replica that has lost its primary",
    "MISCONF": "cannot write to its disk, which may be full",
    "NOREPLICAS": "has too few replicas to take a write",
    "READONLY": "has become a replica",
    "TRYAGAIN": "could not finish the step",
}


def key(*parts: str) -> str:
    """Name a key as the scripts do."""
    return ":".join(("tsne", *parts))


def redis_url(settings: Settings) -> str:
    if not settings.redis_url:
        raise InputError("TSNE_REDIS_URL is not set. Set it, or use `tsne up`, which runs a Redis for you.")
    return settings.redis_url


@dataclass(frozen=True)
class Memory:
    """Both are 0 where Redis does not tell, and the second where it has no limit."""

    used_bytes: int
    max_bytes: int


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

    def run(self, script: str, *binary: bytes | memoryview | int | str, **arguments: Any) -> Any:
        """Run the script of that name in `lua/`, and return its answer, decoded if it is JSON."""
        with self.errors():
            answer = self._scripts[script](args=[msgspec.json.encode(arguments), *binary])
        return msgspec.json.decode(answer) if isinstance(answer, bytes) else answer

    def if_allowed(self, *command: str) -> Any:
        """Run a command that an ACL or a host may withhold, and return None if it does."""
        with suppress(redis.ResponseError), self.errors(), suppress(NoPermissionError):
            return self.redis.execute_command(*command)
        return None

    def memory(self) -> Memory:
        figures = self.if_allowed("INFO", "memory") or {}
        return Memory(figures.get("used_memory", 0), figures.get("maxmemory", 0))

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn the ways in which Redis can be unable to serve into UnavailableError."""
        try:
            yield
        except redis.RedisError as error:
            if error.status_code in ("READONLY", "MASTERDOWN"):
                # After a failover, only a new connection finds the new primary.
                self.redis.connection_pool.disconnect(inuse_connections=False)
                self.redis.connection_pool.update_active_connections_for_reconnect()
            if unavailable := _as_unavailable(error):
                raise unavailable from error
            raise


def _as_unavailable(error: redis.RedisError) -> UnavailableError | None:
    if state := PASSING_REFUSALS.get(error.status_code or ""):
        detail = f"Redis {state} ({error.status_code}). Try again shortly."
        return UnavailableError(detail, code="redis_unavailable")
    match error:
        case redis.OutOfMemoryError():
            return StorageFullError("Redis has no room for this job (its maxmemory).")
        case redis.AuthenticationError():
            detail = "Redis refuses the user or the password in TSNE_REDIS_URL."
            return MisconfiguredError(detail, code="redis_unavailable")
        case NoPermissionError():
            detail = "The user in TSNE_REDIS_URL lacks a permission. It needs `~tsne:* +@all -@dangerous`."
            return MisconfiguredError(detail, code="redis_unavailable")
        case redis.ConnectionError() | redis.TimeoutError():
            detail = f"Redis cannot be reached ({type(error).__name__}). Try again shortly."
            return NoAnswerError(detail, code="redis_unavailable")
    return None


def _sources() -> dict[str, str]:
    prelude = "".join((LUA / "shared" / f"{name}.lua").read_text("utf-8") for name in SHARED_LUA)
    scripts = [path for path in LUA.glob("*/*.lua") if path.parent.name != "shared"]
    # The first line holds the script's flags, and has to stay first.
    return {path.stem: path.read_text("utf-8").replace("\n", f"\n{prelude}", 1) for path in scripts}
