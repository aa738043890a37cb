"""How large arrays are kept: all that the API and the workers know of it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import numpy as np

from tsne_jobs.arrays.chunks import named_chunks
from tsne_jobs.arrays.in_redis import CHUNK_BYTES, STAGING_SECONDS, InRedis, count_chunks
from tsne_jobs.arrays.interface import (
    Arrays,
    BlobGoneError,
    Files,
    Manifest,
    Place,
    Pulse,
    manifest_of,
    new_blob_id,
    size_of,
)
from tsne_jobs.arrays.opening import open_files
from tsne_jobs.arrays.room import Need, Room, Where
from tsne_jobs.connection import Connection
from tsne_jobs.errors import ConflictError, StorageAwayError, StorageFullError, UnavailableError
from tsne_jobs.settings import KIB, MIB, Settings

# Smaller blobs stay in Redis, which spares them a file and keeps them working while the store is away.
SMALL_BYTES = 64 * KIB
SMALL_PLACING_BYTES = MIB
# A job's record and keys are charged with its blobs, so that tiny jobs use up a share too.
KEYS_BYTES = 2 * KIB
RESERVING_TRIES = 5


def _unreported() -> None:
    pass


class ArrayStore:
    """Safe to share between threads. Any method may raise UnavailableError, unless it says otherwise."""

    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._in_redis = InRedis(connection)
        self._files: Files | None = None

    @property
    def files(self) -> Files | None:
        """The place outside Redis. It is opened on first use, which is after any fork."""
        if self._files is None:
            files = open_files(self._connection, self._settings.storage_url)
            self._files = self._files or files
        return self._files

    def room(self, owner: str = "", places: Collection[Where] = tuple(Where)) -> Room:
        return Room(self._connection, self._settings, self.files if Where.FILES in places else None, owner)

    def check_reachable(self) -> None:
        if self.files and not self.files.read_mark():
            raise StorageAwayError("it has lost its mark")

    def check_room(self, blobs: Iterable[Arrays], owner: str, need: Need, result_bytes: int = 0) -> None:
        """Refuse as `stage` would, but change nothing."""
        wanted = self._wanted(blobs, need, result_bytes)
        self.room(owner, wanted).shortfalls(wanted, need)

    def stage(
        self,
        blobs: Mapping[str, Arrays],
        owner: str,
        need: Need,
        *,
        result_bytes: int = 0,
        pulse: Pulse = _unreported,
    ) -> Room:
        """Write blobs, given by id, that go away unless a job takes hold of them; all or none.

        There must be room for `result_bytes` more in Redis. Return the room as it was found.
        """
        room = self._reserve(blobs, owner, need, result_bytes)

        def renew() -> None:
            self._put_fields(blobs, "", {})
            pulse()

        try:
            for blob, arrays in blobs.items():
                if not self._is_small(arrays, need):
                    where = self._where(arrays, need)
                    self._writer(where, need).write(blob, arrays, renew)
                    self._put_fields(blobs, blob, _description(arrays, where))
        except BaseException:
            self.discard(blobs)
            raise
        return room

    def read(
        self,
        blob: str,
        names: Collection[str] | None = None,
        *,
        spool: bool = False,
        pulse: Pulse = _unreported,
    ) -> dict[str, np.ndarray]:
        """Return the blob's arrays, or those of `names` that it has. `spool` keeps large ones on disk."""
        encoded, where = self._in_redis.fields(blob, "manifest", "place")
        if encoded is None:
            raise BlobGoneError
        manifest = msgspec.json.decode(encoded, type=Manifest)
        names = [name for name in manifest if names is None or name in names]
        place = self._required_files() if where == Where.FILES.encode() else self._in_redis
        try:
            return place.read(blob, manifest, names, spool=spool, pulse=pulse)
        except BlobGoneError:
            if not self.has(blob):
                raise
        raise ConflictError(
            "The job's data is missing from the store, or damaged: something other than the service has "
            "changed it. Upload the data again, or restore a backup.",
            code="data_lost",
        )

    def has(self, blob: str) -> bool:
        return self._in_redis.fields(blob, "chunks") != [None]

    def discard(self, blobs: Collection[str]) -> None:
        """Remove those that no job holds. It never fails, since they would go away in any case."""
        with suppress(UnavailableError):
            self._connection.run("discard", blobs=list(blobs))
            self.collect()

    def collect(self) -> None:
        """Remove the blobs whose time is up, and give back their room."""
        removed: list[str] = []
        while due := self._connection.run("collect", removed=removed):
            removed = [blob.decode() for blob in due]
            for blob in removed:
                self._required_files().remove(blob)

    def relieve(self) -> None:
        """Drop what can be computed again where results, or other programs' files, have left no room."""
        spaces = [space for space in self.room().spaces.values() if space.spare]
        excess = {space.where: space.held - space.capacity(Need.FIT) for space in spaces}
        self._give_way({where: n_bytes for where, n_bytes in excess.items() if n_bytes > 0})

    def stage_spare(self, arrays: Arrays, pulse: Pulse = _unreported) -> str | None:
        """Stage what can be computed again, if there is room to spare, and return its id. It never fails."""
        blob = new_blob_id()
        with suppress(UnavailableError):
            self.stage({blob: arrays}, "", Need.SPARE, pulse=pulse)
            return blob
        return None

    def read_spare(self, blob: str, pulse: Pulse = _unreported) -> dict[str, np.ndarray] | None:
        """Return None if it has given way, or cannot be had just now."""
        with suppress(UnavailableError, ConflictError):
            return self.read(blob, pulse=pulse)
        return None

    def keep_search(self, data: str, search: Arrays) -> None:
        """Keep a neighbour search beside its data, if there is room to spare. It never fails."""
        if blob := self.stage_spare(search):
            with suppress(UnavailableError):
                self._connection.run("attach_search", data=data, search=blob)

    def load_search(self, data: str, pulse: Pulse = _unreported) -> dict[str, np.ndarray] | None:
        """Return the search that is kept beside this data, if there is one."""
        (search,) = self._in_redis.fields(data, "search")
        return search and self.read_spare(search.decode(), pulse)

    def _reserve(self, blobs: Mapping[str, Arrays], owner: str, need: Need, result_bytes: int) -> Room:
        """Enter the blobs in the ledger, and store the small ones."""
        wanted = self._wanted(blobs.values(), need, result_bytes)
        fields = {
            blob: _fields(arrays) if self._is_small(arrays, need) else {} for blob, arrays in blobs.items()
        }
        values = [value for each in fields.values() for value in each.values()]
        for _ in range(RESERVING_TRIES):
            room = self.room(owner, wanted)
            self._give_way(room.shortfalls(wanted, need))
            entries = [
                {"id": blob, "names": list(fields[blob]), "entry": self._entry(arrays, need, room)}
                for blob, arrays in blobs.items()
            ]
            reserve = partial(self._connection.run, "reserve", *values, seconds=STAGING_SECONDS)
            if not blobs or reserve(blobs=entries, bounds=room.bounds(wanted, need)):
                return room
        raise StorageFullError("Other jobs took the room for this one.")

    def _give_way(self, shortfalls: Mapping[Where, int]) -> None:
        for where, n_bytes in shortfalls.items():
            self._connection.run("give_way", place=where, bytes=n_bytes)
            self.collect()

    def _entry(self, arrays: Arrays, need: Need, room: Room) -> dict[str, Any]:
        where = self._where(arrays, need)
        return {"place": where, "bytes": size_of(arrays) + KEYS_BYTES, "accounts": room.accounts(where, need)}

    def _wanted(self, blobs: Iterable[Arrays], need: Need, result_bytes: int) -> Counter[Where]:
        wanted = Counter({Where.REDIS: result_bytes})
        for arrays in blobs:
            wanted[self._where(arrays, need)] += size_of(arrays) + KEYS_BYTES
        return +wanted

    def _is_small(self, arrays: Arrays, need: Need) -> bool:
        return size_of(arrays) <= (
            SMALL_PLACING_BYTES if need in (Need.PLACING, Need.RESULT) else SMALL_BYTES
        )

    def _where(self, arrays: Arrays, need: Need) -> Where:
        stays = need == Need.RESULT or self._is_small(arrays, need)
        return Where.REDIS if stays or self.files is None else Where.FILES

    def _writer(self, where: Where, need: Need) -> Place:
        if where == Where.FILES:
            return self._required_files()
        return InRedis(self._connection, even_if_full=need == Need.RESULT)

    def _required_files(self) -> Files:
        if (files := self.files) is None:
            raise StorageAwayError("it is not set")
        return files

    def _put_fields(self, staged: Collection[str], blob: str, fields: Mapping[str, Any]) -> None:
        arguments = {"staged": list(staged), "blob": blob, "names": list(fields), "seconds": STAGING_SECONDS}
        if not self._connection.run("put_fields", *fields.values(), **arguments):
            raise StorageAwayError(f"a write stalled for over {STAGING_SECONDS} s")


def _description(arrays: Arrays, where: Where) -> dict[str, Any]:
    """Return the fields that make a blob whole, and so are written last."""
    fields = {"bytes": size_of(arrays), "manifest": msgspec.json.encode(manifest_of(arrays))}
    return fields | (
        {"place": where.value, "chunks": 0} if where == Where.FILES else {"chunks": count_chunks(arrays)}
    )


def _fields(arrays: Arrays) -> dict[str, Any]:
    return dict(named_chunks(arrays, CHUNK_BYTES)) | _description(arrays, Where.REDIS)
