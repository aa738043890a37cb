"""Every job in one zip file, and back. It is read through the store, so any Redis and any storage will do.

The file holds `jobs/ID.json` and `blobs/ID/ARRAY.npy`. Searches and checkpoints are left out.
"""

import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from tsne_base.errors import InputError
from tsne_jobs.arrays.interface import Arrays, BlobGoneError, new_blob_id
from tsne_jobs.arrays.room import Need
from tsne_jobs.arrays.store import ArrayStore
from tsne_jobs.connection import Connection, key
from tsne_jobs.errors import ConflictError
from tsne_jobs.record import FORMAT_VERSION
from tsne_jobs.settings import MIB, Settings

TITLE = "tsne-backup.json"
COPY_BYTES = MIB


class Title(msgspec.Struct):
    format: int


class SavedJob(msgspec.Struct):
    fields: dict[str, str]  # its hash
    blobs: dict[str, str]  # by role


@dataclass
class Tally:
    n_copied: int = 0
    left_out: list[str] = field(default_factory=list)  # ids


class Backup:
    """It may run beside the service. Each job is saved as it stood at one moment."""

    def __init__(self, settings: Settings) -> None:
        self._connection = Connection(settings)
        self._blobs = ArrayStore(self._connection, settings)
        self._saved_blobs: set[str] = set()

    def write(self, file: IO[bytes]) -> Tally:
        """Jobs whose data the store has lost are left out."""
        tally = Tally()
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(TITLE, msgspec.json.encode(Title(FORMAT_VERSION)))
            for job_id in self._job_ids():
                try:
                    tally.n_copied += self._save_job(archive, job_id)
                except ConflictError:
                    tally.left_out.append(job_id)
        return tally

    def _job_ids(self) -> set[str]:
        with self._connection.errors():
            names = self._connection.redis.scan_iter(key("job", "*"), count=1000)
            return {name.decode().rpartition(":")[2] for name in names}

    def _save_job(self, archive: zipfile.ZipFile, job_id: str) -> bool:
        """A job that ends meanwhile lets go of some blobs, and is then read again."""
        tried = None
        while stored := self._connection.run("export_job", id=job_id):
            job = msgspec.convert(stored, SavedJob)
            if job.blobs == tried:
                raise BlobGoneError
            with suppress(BlobGoneError):
                for blob in set(job.blobs.values()) - self._saved_blobs:
                    self._save_blob(archive, blob)
                archive.writestr(f"jobs/{job_id}.json", msgspec.json.encode(job))
                return True
            tried = job.blobs
        return False

    def _save_blob(self, archive: zipfile.ZipFile, blob: str) -> None:
        for name, array in self._blobs.read(blob, spool=True).items():
            with archive.open(f"blobs/{blob}/{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        self._saved_blobs.add(blob)


class Restore:
    """It adds to whatever the service holds, so one that was interrupted can simply be run again."""

    def __init__(self, settings: Settings, archive: zipfile.ZipFile) -> None:
        self._connection = Connection(settings)
        self._blobs = ArrayStore(self._connection, settings)
        self._archive = archive
        self._new_ids: dict[str, str] = {}
        self._members = defaultdict(list)
        for name in archive.namelist():
            self._members[name.rpartition("/")[0]].append(name)

    def run(self) -> Tally:
        """Jobs that the service already has are left out."""
        tally = Tally()
        for job in sorted(self._saved_jobs(), key=lambda job: int(job.fields["order"])):
            if not self._exists(job) and self._restore_job(job):
                tally.n_copied += 1
            else:
                tally.left_out.append(job.fields["id"])
        return tally

    def _saved_jobs(self) -> Iterator[SavedJob]:
        if TITLE not in self._members[""]:
            raise InputError("The file is not one that `tsne backup` wrote.")
        if msgspec.json.decode(self._archive.read(TITLE), type=Title).format > FORMAT_VERSION:
            raise InputError("A later release wrote this backup. Restore it with that release.")
        for name in self._members["jobs"]:
            yield msgspec.json.decode(self._archive.read(name), type=SavedJob)

    def _exists(self, job: SavedJob) -> Any:
        with self._connection.errors():
            return self._connection.redis.exists(key("job", job.fields["id"]))

    def _restore_job(self, job: SavedJob) -> bool:
        missing = {role: blob for role, blob in job.blobs.items() if not self._is_restored(blob)}
        self._new_ids |= {blob: new_blob_id() for blob in missing.values()}
        with tempfile.TemporaryDirectory(prefix="tsne-restore-") as folder:
            for need, is_result in ((Need.FIT, False), (Need.RESULT, True)):
                group = [blob for role, blob in missing.items() if role.endswith("result") == is_result]
                unpacked = {self._new_ids[blob]: self._unpacked(blob, Path(folder)) for blob in group}
                self._blobs.stage(unpacked, job.fields["owner"], need)
        blobs = {role: self._new_ids[blob] for role, blob in job.blobs.items()}
        return bool(self._connection.run("restore_job", job=job.fields | blobs))

    def _is_restored(self, blob: str) -> bool:
        return blob in self._new_ids and self._blobs.has(self._new_ids[blob])

    def _unpacked(self, blob: str, folder: Path) -> Arrays:
        """By way of files, which keeps large arrays out of memory. Reading a member verifies its checksum."""
        arrays = {}
        for name in self._members[f"blobs/{blob}"]:
            path = folder / new_blob_id()
            with self._archive.open(name) as member, path.open("wb") as file:
                shutil.copyfileobj(member, file, COPY_BYTES)
            arrays[Path(name).stem] = np.load(path, mmap_mode="r")
        return arrays
