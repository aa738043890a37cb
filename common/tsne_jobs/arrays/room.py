"""How much may be stored, where and by whom. The ledger in `lua/shared/ledger.lua` keeps the count."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

import msgspec

from tsne_base.errors import InputError
from tsne_jobs.arrays.disk import Disk
from tsne_jobs.arrays.folder import Folder
from tsne_jobs.arrays.interface import Files
from tsne_jobs.connection import Connection
from tsne_jobs.errors import DiskFullError, ShareFullError, StorageFullError
from tsne_jobs.settings import MIB, Settings

UNLIMITED = 2**52
# New fits may fill this part of `maxmemory`. The rest is for transforms, and Redis's own buffers.
USABLE_MEMORY = 0.9
HEADROOM = 1.05
SPARES_UP_TO = 0.5
SHARE_AMONG_SEVERAL = 0.5
# A full store frees room when a job expires or is deleted, and neither comes within a second.
SOONEST_RETRY, LATEST_RETRY = 60, 3600


class Where(StrEnum):
    REDIS = "redis"
    FILES = "files"


class Need(Enum):
    """What the room is for. Each may use room that those before it may not."""

    SPARE = auto()  # it can be computed again
    FIT = auto()
    PLACING = auto()  # a small transform
    RESULT = auto()  # of a job that was accepted


@dataclass(frozen=True)
class Bound:
    """An account may take `bytes` more if it then holds no more than `limit`."""

    account: str
    bytes: int
    limit: int


@dataclass(frozen=True)
class Space:
    """One place as it stands. Its limits count what it holds."""

    where: Where
    held: int
    spare: int
    owned: int
    limit: int  # by its settings
    disk: Disk | None

    def capacity(self, need: Need) -> int:
        if need == Need.SPARE:
            return int(SPARES_UP_TO * self.capacity(Need.FIT))
        by_settings = {Need.FIT: self.limit, Need.PLACING: int(HEADROOM * self.limit), Need.RESULT: UNLIMITED}
        return min(by_settings[need], self.disk_capacity(need))

    def disk_capacity(self, need: Need) -> int:
        if self.disk is None:
            return UNLIMITED
        return self.held + self.disk.free - (self.disk.reserve if need == Need.FIT else self.disk.floor)

    @property
    def greatest_capacity(self) -> int:
        """What it could hold if nothing else used its disk."""
        return min(self.limit, self.disk.total - self.disk.reserve) if self.disk else self.limit


class Room:
    """One owner's room, at one moment."""

    def __init__(self, connection: Connection, settings: Settings, files: Files | None, owner: str) -> None:
        self._owner = owner
        several_owners = len(set(settings.owners_by_token.values())) > 1
        self._share = settings.owner_share or (SHARE_AMONG_SEVERAL if several_owners else 1)
        names = [name for where in Where for name in (where, f"{where}:spare", self._own_account(where))]
        answer = connection.run("room", accounts=[*names, "redis:promised"])
        held = {name: int(n_bytes) for name, n_bytes in answer["held"].items()}
        self._retry_after = int(
            min(max(SOONEST_RETRY, answer.get("seconds_to_next_expiry", 0)), LATEST_RETRY)
        )

        def space(where: Where, limit: int, disk: Disk | None) -> Space:
            return Space(
                where, held[where], held[f"{where}:spare"], held[self._own_account(where)], limit, disk
            )

        memory = connection.memory()
        most = memory.max_bytes or settings.redis_max_memory
        # Records, queues, and blobs of format 1 take memory that the ledger does not count.
        uncounted = max(0, memory.used_bytes - held[Where.REDIS] + held["redis:promised"])
        redis_disk = msgspec.convert(answer.get("redis_disk"), Disk | None)
        self._usable_memory = int(USABLE_MEMORY * most) if most else UNLIMITED
        self.spaces = {Where.REDIS: space(Where.REDIS, self._usable_memory - uncounted, redis_disk)}
        if files:
            disk = files.disk() if isinstance(files, Folder) else None
            self.spaces[Where.FILES] = space(Where.FILES, settings.storage_bytes or UNLIMITED, disk)

    def accounts(self, where: Where, need: Need) -> list[str]:
        return [where, f"{where}:spare" if need == Need.SPARE else self._own_account(where)]

    def bounds(self, wanted: Mapping[Where, int], need: Need) -> list[Bound]:
        """Return what the script that takes the room must check again, since others take room too."""
        return [
            bound
            for where, n_bytes in wanted.items()
            for bound in (
                Bound(where, n_bytes, self.spaces[where].capacity(need)),
                Bound(self._own_account(where), n_bytes, self._share_of(self.spaces[where], need)),
            )
        ]

    def shortfalls(self, wanted: Mapping[Where, int], need: Need) -> dict[Where, int]:
        """Return how many spare bytes must give way in each place, or refuse if all would not do."""
        shortfalls = {}
        for where, n_bytes in wanted.items():
            space = self.spaces[where]
            self._check_size(space, n_bytes, need)
            shortfall = space.held + n_bytes - space.capacity(need)
            if shortfall > (0 if need == Need.SPARE else space.spare):
                raise self._full(space, need)
            if space.owned + n_bytes > (share := self._share_of(space, need)):
                raise ShareFullError(space.owned, n_bytes, share, retry_after=self._retry_after)
            if shortfall > 0:
                shortfalls[where] = shortfall
        return shortfalls

    def _own_account(self, where: Where) -> str:
        return f"{where}:owner:{self._owner}"

    def _share_of(self, space: Space, need: Need) -> int:
        if self._share == 1 or need in (Need.SPARE, Need.RESULT):
            return UNLIMITED
        if need == Need.PLACING:
            return int(self._share * HEADROOM * space.greatest_capacity)
        return int(self._share * space.capacity(need))

    def _check_size(self, space: Space, n_bytes: int, need: Need) -> None:
        """A job that could never fit is not told to try again."""
        is_redis = space.where == Where.REDIS
        most = self._share * (self._usable_memory if is_redis else space.greatest_capacity)
        if need == Need.FIT and n_bytes > most:
            place = "Redis (its maxmemory)" if is_redis else "the store (its disk, or TSNE_STORAGE_BYTES)"
            share = f", of which an owner has {self._share:.0%} (TSNE_OWNER_SHARE)" if self._share < 1 else ""
            raise InputError(
                f"The job needs {n_bytes / MIB:,.0f} MiB, and {place} has "
                f"{most / self._share / MIB:,.0f} MiB for jobs in all{share}. Send less, or raise that.",
                code="too_large",
            )

    def _full(self, space: Space, need: Need) -> StorageFullError:
        if space.disk_capacity(need) == space.capacity(need):
            return DiskFullError(retry_after=self._retry_after)
        if space.where == Where.REDIS:
            cause = "Redis has no room for this job (its maxmemory)."
        else:
            cause = "The store has no room for this job (TSNE_STORAGE_BYTES)."
        return StorageFullError(cause, retry_after=self._retry_after)
