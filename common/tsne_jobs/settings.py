"""Every setting of the service. `max_rows` is read from TSNE_MAX_ROWS, and so on."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tsne_base.errors import InputError
from tsne_base.parameters import Choice, Flag, ListOf, Number, Text, parameter, parameters_of

KIB, MIB, GIB = 2**10, 2**20, 2**30
DEFAULT_OWNER = "default"


class Size:
    """A number of bytes, with or without a unit."""

    UNITS = (("kib", KIB), ("mib", MIB), ("gib", GIB), ("", 1))

    def parse(self, value: Any) -> int:
        text = str(value).lower()
        unit, factor = next(pair for pair in self.UNITS if text.endswith(pair[0]))
        return int(Number(1, 2**50).parse(float(text.removesuffix(unit)) * factor))

    def describe(self) -> str:
        return "a size such as 1048576, 512MiB or 2GiB"

    def json_schema(self) -> dict[str, Any]:
        return {"type": "string"}


COUNT = Number(1, 10**12, whole=True)
SECONDS = Number(0.1, 10**9)
# No length is refused, because a refusal would print the value.
SECRET = Text(2**31)


@dataclass(frozen=True, repr=False)
class Settings:
    redis_url: str | None = parameter(
        None, "redis://, rediss:// or unix://. Without it, `tsne up` runs a Redis of its own.", SECRET
    )
    redis_timeout_seconds: float = parameter(1.5, "How long Redis may take to answer.", SECONDS)
    redis_max_memory: int | None = parameter(
        None, "`maxmemory` of the Redis that `tsne up` runs, or of one that does not tell its own.", Size()
    )
    redis_fsync: str = parameter(
        "always", "`appendfsync` of the Redis that `tsne up` runs.", Choice("always", "everysec")
    )
    data_dir: str = parameter("~/.local/share/tsne-service", "Where that Redis keeps its files.", Text(4096))

    storage_url: str | None = parameter(None, "file:// or s3://: where large arrays are kept.", SECRET)
    storage_bytes: int | None = parameter(None, "The most that may be kept there.", Size())
    owner_share: float | None = parameter(
        None,
        "The part of the room that one owner may fill. By default a half, if there are several.",
        Number(1e-6, 1),
    )
    purge_seconds: float = parameter(60, "How soon Redis's log is rewritten after a deletion.", SECONDS)

    host: str = parameter("127.0.0.1", "The address to listen on.", Text())
    port: int = parameter(8000, "The port to listen on.", Number(1, 65_535, whole=True))
    api_keys: str = parameter("", "Bearer tokens, separated by commas: `token` or `owner:token`.", SECRET)
    allow_open_access: bool = parameter(False, "Listen beyond loopback although no keys are set.", Flag())
    allowed_hosts: tuple[str, ...] = parameter(
        (), "With no keys: the host names, besides loopback's, that requests may use.", ListOf(Text())
    )
    api_processes: int = parameter(1, "gunicorn's processes.", COUNT)

    max_body_bytes: int = parameter(4 * GIB, "The largest request body.", Size())
    max_rows: int = parameter(5_000_000, "The most rows in a job.", COUNT)
    max_decoded_bytes: int = parameter(4 * GIB, "The largest matrix that a file may decode to.", Size())
    max_read_seconds: float = parameter(300, "How long reading one file may take.", SECONDS)
    max_concurrent_uploads: int = parameter(4, "Large uploads that an API process reads at once.", COUNT)
    max_waiters: int = parameter(256, "Long polls that an API process holds open.", COUNT)
    max_queued_jobs: int = parameter(1000, "Jobs that one owner may have waiting.", COUNT)
    default_ttl: int = parameter(7 * 86_400, "Seconds to keep a job that gave no `ttl`.", COUNT)

    small_job_seconds: float = parameter(1.5, "Jobs estimated below this take the small lane.", SECONDS)
    worker_memory: int | None = parameter(
        None, "The most that one job may need. By default three quarters of the memory.", Size()
    )
    map_cache_bytes: int = parameter(GIB, "Maps that a worker keeps loaded for transforms.", Size())
    lease_seconds: float = parameter(10, "How long a silent worker keeps its job.", SECONDS)
    max_attempts: int = parameter(3, "How many workers a job may take down before it fails.", COUNT)
    stranded_seconds: float = parameter(600, "How long a job waits for a worker that can hold it.", SECONDS)
    deadline_seconds: float = parameter(600, "A job is hung if it is silent for this long, plus...", SECONDS)
    deadline_factor: float = parameter(20, "...this many times its estimate.", Number(0, 10**6))

    log_level: str = parameter("info", "The least that is logged.", Choice("info", "warning", "error"))

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        """Read the TSNE_* variables. An empty one counts as unset; a bad one raises InputError."""
        values = {}
        for name, declared in parameters_of(cls).items():
            try:
                values[name] = declared.parse(environment.get(variable_for(name)) or None)
            except InputError as error:
                raise InputError(error.detail.replace(name, variable_for(name), 1)) from None
        return cls(**values)

    @property
    def owners_by_token(self) -> dict[str, str]:
        """Who holds each key. A token that names no owner is an owner of its own."""
        owners = {}
        for entry in self.api_keys.split(",") if self.api_keys else ():
            owner, _, token = entry.strip().rpartition(":")
            if not token or token in owners:
                raise InputError("TSNE_API_KEYS holds an empty or a repeated token.")
            owners[token] = owner or f"key-{hashlib.sha256(token.encode()).hexdigest()[:16]}"
        return owners


def variable_for(name: str) -> str:
    return f"TSNE_{name.upper()}"
