"""Take a request's body off the socket: a small one into memory, a large one into temporary files."""

import hashlib
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qsl

from flask import g, request
from gunicorn.http.errors import ParseException
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.sansio.multipart import Data, Epilogue, Field, File, MultipartDecoder, NeedData

from tsne_api.context import current_capacity, current_settings, current_store
from tsne_api.http.problems import Problem
from tsne_base.errors import InputError
from tsne_jobs.arrays.disk import OUT_OF_SPACE, Disk
from tsne_jobs.errors import ConflictError, DiskFullError, NotFoundError
from tsne_jobs.settings import MIB

CHUNK_BYTES = MIB
MAX_FIELD_BYTES = 64 * MIB
MAX_PARTS = 200
STALL_SECONDS = 60
FILE_PARTS = ("file", "metadata")
CURLS_TYPE = "application/x-www-form-urlencoded"
# curl calls every body a form, so a real one is known by its look: one line that starts with `name=`.
URLENCODED_FORM = re.compile(rb"[a-z_]+=[^\r\n]*")

Content = bytes | Path


@dataclass(frozen=True)
class Body:
    file: Content | None = None
    metadata: Content | None = None
    fields: list[tuple[str, Content]] = field(default_factory=list)

    @property
    def is_large(self) -> bool:
        return isinstance(self.file, Path) or any(isinstance(content, Path) for _, content in self.fields)

    @cached_property
    def form(self) -> MultiDict[str, str]:
        if sum(_size(content) for _, content in self.fields) > MAX_FIELD_BYTES:
            detail = f"The form's fields exceed {MAX_FIELD_BYTES:,} bytes. Send the data as the part `file`."
            raise InputError(detail, code="too_large")
        return MultiDict((name, _bytes(content).decode(errors="replace")) for name, content in self.fields)


@contextmanager
def received_body() -> Iterator[Body]:
    """Yield the whole body, or refuse it. Its files last as long as the block."""
    limit = current_settings().max_body_bytes
    if (request.content_length or 0) > limit:
        raise _too_large(limit)
    with ExitStack() as cleanup:
        cleanup.enter_context(_stall_limit())
        chunks = _chunks(limit)
        head = next(chunks, b"")
        folder = None
        try:
            if len(head) == CHUNK_BYTES:
                current_store().statistics()  # If Redis is away, say so now and not after a long upload.
                cleanup.enter_context(current_capacity().spool_space(request.content_length or limit))
                folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="tsne-upload-")))
                Disk.of(folder).require(request.content_length or 0)
            body = _body(chain([head], chunks), folder)
        except OSError as error:
            if error.errno not in OUT_OF_SPACE:
                raise
            raise DiskFullError from None
        g.body = body
        try:
            yield body
        except (NotFoundError, ConflictError):
            if "Idempotency-Key" in request.headers:
                request_digest()  # while there is still a body to take it of
            raise
        finally:
            g.pop("body")


def request_digest() -> str:
    """Return a digest of all that the request asks, receiving its body if that has not yet been done."""
    if "request_digest" not in g:
        with nullcontext(g.body) if "body" in g else received_body() as body:
            query = [(name, value.encode()) for name, value in request.args.items(multi=True)]
            parts = [("file", body.file or b""), ("metadata", body.metadata or b""), *body.fields, *query]
            digests = sorted((name, _digest(content)) for name, content in parts if name != "wait")
        g.request_digest = _digest(repr((request.path.rstrip("/"), digests)).encode())
    return g.request_digest


@contextmanager
def _stall_limit() -> Iterator[None]:
    """Without it, a caller who vanishes would hold a thread and its share of the disk for ever."""
    if socket := request.environ.get("gunicorn.socket"):
        socket.settimeout(STALL_SECONDS)
    try:
        yield
    finally:
        if socket:
            socket.settimeout(None)


def _chunks(limit: int) -> Iterator[bytes]:
    received = 0
    try:
        while chunk := request.stream.read(CHUNK_BYTES):
            received += len(chunk)
            if received > limit:
                raise _too_large(limit)
            yield chunk
    except (OSError, ParseException):
        raise _cut_off(received) from None
    # A dropped connection looks just like the body's end.
    if received < (request.content_length or 0):
        raise _cut_off(received)


def _body(chunks: Iterable[bytes], folder: Path | None) -> Body:
    if request.mimetype == "multipart/form-data":
        return _multipart_body(chunks, folder)
    content = _keep(chunks, folder and folder / "body")
    is_form = request.mimetype == CURLS_TYPE and isinstance(content, bytes)
    if is_form and URLENCODED_FORM.fullmatch(_bytes(content)):
        pairs = parse_qsl(_bytes(content).decode(errors="replace"), keep_blank_values=True)
        return Body(fields=[(name, value.encode()) for name, value in pairs])
    return Body(file=content or None)


def _multipart_body(chunks: Iterable[bytes], folder: Path | None) -> Body:
    """werkzeug's form parser would hold every part without a file name in memory; this spools them too."""
    events = _multipart_events(chunks)
    parts = [
        (event.name, _keep(_part_chunks(events), folder and folder / str(number)))
        for number, event in enumerate(events)
        if isinstance(event, Field | File)
    ]
    for name in FILE_PARTS:
        if sum(part == name for part, _ in parts) > 1:
            raise InputError(f"The form has several parts called {name}. Send one.", field=name)
    files = {name: content for name, content in parts if name in FILE_PARTS}
    return Body(**files, fields=[part for part in parts if part[0] not in FILE_PARTS])


def _multipart_events(chunks: Iterable[bytes]) -> Iterator[object]:
    boundary = request.mimetype_params.get("boundary", "").encode()
    decoder = MultipartDecoder(boundary, max_form_memory_size=2 * CHUNK_BYTES, max_parts=MAX_PARTS)
    try:
        for chunk in chain(chunks, [None]):
            decoder.receive_data(chunk)
            while not isinstance(event := decoder.next_event(), NeedData | Epilogue):
                if isinstance(event, Field | File) and event.name is None:
                    raise ValueError
                yield event
    except (ValueError, RequestEntityTooLarge):
        detail = (
            f"The body is not multipart with the boundary in Content-Type and up to {MAX_PARTS} named parts."
        )
        raise Problem(400, "malformed_body", detail) from None


def _part_chunks(events: Iterator[object]) -> Iterator[bytes]:
    for event in events:
        assert isinstance(event, Data)
        yield event.data
        if not event.more_data:
            return


def _keep(chunks: Iterable[bytes], path: Path | None) -> Content:
    if path is None:
        return b"".join(chunks)
    with path.open("wb") as file:
        for chunk in chunks:
            # Redis may share this disk, and other uploads are filling it too.
            Disk.of(file.fileno()).require(len(chunk))
            file.write(chunk)
    return path


def _digest(content: Content) -> str:
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _size(content: Content) -> int:
    return content.stat().st_size if isinstance(content, Path) else len(content)


def _bytes(content: Content) -> bytes:
    return content.read_bytes() if isinstance(content, Path) else content


def _too_large(limit: int) -> Problem:
    detail = f"The body exceeds {limit:,} bytes (TSNE_MAX_BODY_BYTES). Send float32 .npy, or gzip the file."
    return Problem(413, "too_large", detail)


def _cut_off(received: int) -> Problem:
    detail = f"The body broke off after {received:,} bytes, and nothing was kept. Send it again."
    return Problem(400, "incomplete_body", detail)
