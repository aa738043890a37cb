"""The one place that chooses where large arrays are kept, and makes sure that every part chooses alike."""

import secrets
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from tsne_base.errors import InputError
from tsne_jobs.arrays.folder import Folder
from tsne_jobs.arrays.interface import MARK, Files, is_blob_id
from tsne_jobs.connection import Connection, key
from tsne_jobs.errors import MisconfiguredError


def open_files(connection: Connection, url: str | None) -> Files | None:
    """Return the place outside Redis, if there is one. A part that is told of none follows the others."""
    if url:
        files = files_at(url)
        _bind(connection, files)
        return files
    with connection.errors():
        stored: Any = connection.redis.hmget(key("store"), ["id", "address"])
    service_id, address = (value and value.decode() for value in stored)
    if address is None:
        return None
    # A bucket's address leaves out its endpoint and keys, so only a folder can be followed.
    if address.startswith("file:") and (folder := files_at(address)).read_mark() == service_id:
        return folder
    raise MisconfiguredError(
        f"This Redis's large arrays are kept at {address}. Set TSNE_STORAGE_URL to reach them.",
        code="storage_unavailable",
    )


def files_at(url: str) -> Files:
    parts = urlsplit(url)
    if parts.scheme == "s3":
        from tsne_jobs.arrays.bucket import Bucket  # boto3 is slow to load

        return Bucket(url)
    if parts.scheme == "file" and not parts.netloc and parts.path.startswith("/"):
        return Folder(Path(unquote(parts.path)))
    raise InputError("TSNE_STORAGE_URL must be file:///an/absolute/path or s3://BUCKET/PREFIX.")


def _bind(connection: Connection, files: Files) -> None:
    """Mark the files as this Redis's own, since whatever its ledger lacks will be removed from them."""
    known = connection.run("bind_store", new_id=secrets.token_hex(16))
    mark, is_same_address = files.read_mark(), known.get("address") == files.address
    if mark != known["id"]:
        if mark and any(map(is_blob_id, files.blobs())):
            raise MisconfiguredError(
                f"{files.address} holds the arrays of another Redis. Give each service a TSNE_STORAGE_URL of "
                "its own; if that Redis is gone for good, empty the store.",
                code="storage_unavailable",
            )
        if known["has_files"] or (is_same_address and not mark):
            raise MisconfiguredError(
                f"{files.address} is not the store that this Redis's jobs use, which was at "
                f"{known['address']}. Every part must reach the same one through TSNE_STORAGE_URL. If it is "
                f"lost for good, write {known['id']} to a file called {MARK} in the new one.",
                code="storage_unavailable",
            )
        files.write_mark(known["id"])
    if not is_same_address:
        connection.run("bind_store", new_id=known["id"], address=files.address)
