"""Blobs in S3-compatible storage: an object for each chunk, as PREFIX/BLOB/ARRAY:NUMBER.

A multipart upload whose writer is killed leaves parts that no listing shows. Plain objects never do.
"""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import boto3
import numpy as np
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tsne_base.errors import InputError
from tsne_jobs.arrays.chunks import allocate, batches, named_chunks
from tsne_jobs.arrays.interface import MARK, Arrays, BlobGoneError, Files, Manifest, Pulse
from tsne_jobs.errors import MisconfiguredError, StorageAwayError, StorageFullError
from tsne_jobs.settings import MIB

CHUNK_BYTES = 8 * MIB
CHUNKS_AT_ONCE = 4
URL_OPTIONS = {"endpoint": "endpoint_url", "region": "region_name"}
# How MinIO and Ceph say that they are full. Amazon's own never is.
FULL_CODES = ("XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "QuotaExceeded")
SETUP_CODES = ("AccessDenied", "InvalidAccessKeyId", "NoSuchBucket", "SignatureDoesNotMatch")
CONFIG = Config(
    connect_timeout=3,
    read_timeout=20,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=64,
    # The newer checksums, which botocore would send unasked, are refused by many compatible servers.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class Bucket(Files):
    """`s3://[KEY:SECRET@]BUCKET[/PREFIX][?endpoint=URL&region=NAME]`. boto3 finds what the URL leaves out."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query))
        if not parts.hostname or options.keys() - URL_OPTIONS:
            raise InputError(
                "TSNE_STORAGE_URL must be s3://BUCKET/PREFIX, with no options but endpoint and region."
            )
        self._bucket = parts.hostname
        self._prefix = f"{unquote(parts.path).strip('/')}/".lstrip("/")
        self.address = f"s3://{self._bucket}/{self._prefix}"
        self._client = boto3.Session().client(
            "s3",
            aws_access_key_id=parts.username and unquote(parts.username),
            aws_secret_access_key=parts.password and unquote(parts.password),
            config=CONFIG,
            **{URL_OPTIONS[name]: value for name, value in options.items()},
        )

    def write(self, blob: str, arrays: Arrays, pulse: Pulse) -> None:
        _for_each_chunk(arrays, lambda name, chunk: self._put(f"{blob}/{name}", bytes(chunk)), pulse)

    def read(
        self, blob: str, manifest: Manifest, names: Collection[str], *, spool: bool, pulse: Pulse
    ) -> dict[str, np.ndarray]:
        def fill(name: str, destination: memoryview) -> None:
            chunk = self._get(f"{blob}/{name}")
            if len(chunk) != len(destination):
                raise BlobGoneError
            destination[:] = chunk

        arrays = allocate(manifest, names, spool=spool)
        _for_each_chunk(arrays, fill, pulse)
        return arrays

    def remove(self, blob: str) -> None:
        # One by one: the request that removes many needs a checksum on which servers do not agree.
        def remove_object(entry: dict[str, Any]) -> None:
            self._client.delete_object(Bucket=self._bucket, Key=entry["Key"])

        with _errors(), ThreadPoolExecutor(CHUNKS_AT_ONCE) as pool:
            list(pool.map(remove_object, list(self._listing(f"{blob}/"))))

    def blobs(self) -> Iterator[str]:
        with _errors():
            names = {entry["Key"].removeprefix(self._prefix).partition("/")[0] for entry in self._listing("")}
        return iter(names)

    def read_mark(self) -> str | None:
        with suppress(BlobGoneError):
            return self._get(MARK).decode().strip()
        return None

    def write_mark(self, service_id: str) -> None:
        self._put(MARK, service_id.encode())

    def _put(self, name: str, content: bytes) -> None:
        with _errors():
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=content)

    def _get(self, name: str) -> bytes:
        with _errors():
            return self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)["Body"].read()

    def _listing(self, prefix: str) -> Iterator[dict[str, Any]]:
        pages = self._client.get_paginator("list_objects_v2")
        for page in pages.paginate(Bucket=self._bucket, Prefix=self._prefix + prefix):
            yield from page.get("Contents", ())


def _for_each_chunk(arrays: Arrays, move: Callable[[str, memoryview], None], pulse: Pulse) -> None:
    with ThreadPoolExecutor(CHUNKS_AT_ONCE) as pool:
        for batch in batches(named_chunks(arrays, CHUNK_BYTES), CHUNKS_AT_ONCE):
            list(pool.map(move, *zip(*batch, strict=True)))
            pulse()


@contextmanager
def _errors() -> Iterator[None]:
    """Only the kind of a failure is passed on: its text may hold an address or a key."""
    try:
        yield
    except ClientError as error:
        code = error.response["Error"].get("Code")
        if code == "NoSuchKey":
            raise BlobGoneError from error
        if code in FULL_CODES:
            raise StorageFullError("The bucket at TSNE_STORAGE_URL is full.") from error
        if code in SETUP_CODES:
            detail = f"The store refuses the keys, or has no such bucket ({code}). Check TSNE_STORAGE_URL."
            raise MisconfiguredError(detail, code="storage_unavailable") from error
        raise StorageAwayError(code) from error
    except BotoCoreError as error:
        raise StorageAwayError(type(error).__name__) from error
