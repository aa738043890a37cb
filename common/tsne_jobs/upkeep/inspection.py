"""What each part checks as it starts, so that a setting that would lose jobs is named before it does."""

import logging
from contextlib import closing

import redis

from tsne_jobs.arrays.opening import files_at, open_files
from tsne_jobs.connection import Connection
from tsne_jobs.errors import MisconfiguredError, UnavailableError
from tsne_jobs.settings import Settings

log = logging.getLogger(__name__)

OLDEST_VERSION = 7  # scripts' flags, which let workers write while Redis is full, came with it


def inspect(settings: Settings) -> None:
    """Raise what only the operator can mend. A Redis or a store that is merely away may yet come."""
    connection = Connection(settings)
    with closing(connection.redis):
        try:
            _check_scripts(connection)
            _check_eviction(connection, settings)
            _check_persistence(connection)
            open_files(connection, settings.storage_url)
        except MisconfiguredError:
            raise
        except UnavailableError as error:
            log.warning(error.detail)
            if settings.storage_url:
                files_at(settings.storage_url)  # which refuses a malformed one


def _check_scripts(connection: Connection) -> None:
    try:
        connection.run("probe")
    except redis.ResponseError as error:
        raise MisconfiguredError(
            f"Redis refuses the service's scripts: {error}. It must be version {OLDEST_VERSION} or "
            "later, not a cluster, and let a script use keys that it has not declared.",
            code="redis_unavailable",
        ) from None


def _check_eviction(connection: Connection, settings: Settings) -> None:
    memory = connection.if_allowed("INFO", "memory") or {}
    policy = memory.get("maxmemory_policy")
    if policy is None:
        log.warning(
            "Redis does not tell its settings. Make sure of maxmemory-policy noeviction and appendonly yes."
        )
    elif policy != "noeviction":
        raise MisconfiguredError(
            f"Redis has maxmemory-policy {policy}, under which it drops jobs when it is full. "
            "Set it to noeviction.",
            code="redis_unavailable",
        )
    if not (memory.get("maxmemory") or settings.redis_max_memory):
        log.warning(
            "Redis tells of no maxmemory, so owners have no share of it. Set it, or TSNE_REDIS_MAX_MEMORY."
        )


def _check_persistence(connection: Connection) -> None:
    """These are only warnings, because a hosted Redis may keep its data safe with replicas instead."""
    fsync = (connection.if_allowed("CONFIG GET", "appendfsync") or {}).get("appendfsync", "always")
    if (connection.if_allowed("INFO", "persistence") or {}).get("aof_enabled") == 0:
        log.warning("Redis has appendonly no, so a restart loses jobs. Set it to yes.")
    elif fsync != "always":
        log.warning("Redis has appendfsync %s, so a power cut loses the latest jobs.", fsync)
