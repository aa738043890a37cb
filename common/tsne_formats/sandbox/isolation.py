"""Read in another process, so that a bad file cannot stall or crash the caller.

Starting Python and its libraries takes longer than reading most files, so readers are kept and used again.
"""

import atexit
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from pathlib import Path

import msgspec
import psutil

from tsne_formats.context import Context
from tsne_formats.options import Limits, ReadOptions
from tsne_formats.refusals import too_large, unreadable
from tsne_formats.sandbox.handover import File, Request, unpack_reply
from tsne_formats.source import Source, size_of
from tsne_formats.table import Upload

# Each reader may take the whole memory limit, so few run at once, and only lean ones are kept.
MAX_READERS = 4
LARGE_BYTES = 1 << 20
MAX_IDLE_READERS = 2
MAX_IDLE_BYTES = 300 << 20
WATCH_SECONDS = 0.02  # between looks at a reader's memory, which cannot grow far in that time

# Small files have readers of their own, so that they never wait for large ones.
_turns = {is_large: threading.Semaphore(MAX_READERS) for is_large in (False, True)}
_idle: "queue.LifoQueue[_Reader]" = queue.LifoQueue(MAX_IDLE_READERS)


class _Reader:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            # In a session of its own it misses the terminal's Ctrl-C, and ends when the connection does.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tsne_formats.sandbox.child", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # a library's complaint may quote the data
                start_new_session=True,
            )

    def ask(self, request: bytes, limits: Limits) -> bytes:
        deadline = time.monotonic() + limits.seconds
        try:
            self.connection.send_bytes(request)
            while not self.connection.poll(WATCH_SECONDS):
                if self.resident_bytes() > limits.memory_bytes:
                    raise too_large(
                        f"Reading the file takes more than {limits.memory_bytes:,} bytes of memory."
                    )
                if time.monotonic() > deadline:
                    raise too_large(
                        f"Reading the file takes more than {limits.seconds:g} s. A .npy file is quickest."
                    )
            return self.connection.recv_bytes()
        except (EOFError, ConnectionError):
            raise unreadable(
                "The file crashed its reader: it is damaged, or claims an impossible size."
            ) from None

    def resident_bytes(self) -> int:
        # The limits of setrlimit count address space, which Arrow's allocator reserves by the gigabyte.
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).memory_info().rss
        return 0

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.connection.close()


def parse_in_child(
    source: Source, options: ReadOptions, metadata: Source | None, context: Context, limits: Limits
) -> Upload:
    with reading_turn(source, limits), tempfile.TemporaryDirectory(prefix="tsne-read-") as name:
        folder = Path(name)
        data = File.of(source, folder / "upload")
        described = File.of(metadata, folder / "metadata") if metadata else None
        request = Request(name, data, described, options, context, limits.seconds)
        reader = _take_reader()
        try:
            reply = reader.ask(msgspec.json.encode(request), limits)
        except BaseException:
            reader.stop()
            raise
        _put_back(reader)
        return unpack_reply(reply)


@contextmanager
def reading_turn(source: Source, limits: Limits) -> Iterator[None]:
    turns = _turns[size_of(source.content) > LARGE_BYTES]
    if not turns.acquire(timeout=limits.seconds):
        raise TimeoutError("Every reader is busy.")
    try:
        yield
    finally:
        turns.release()


def _take_reader() -> _Reader:
    with suppress(queue.Empty):
        while (reader := _idle.get_nowait()).process.poll() is not None:
            reader.stop()
        return reader
    return _Reader()


def _put_back(reader: _Reader) -> None:
    if reader.resident_bytes() <= MAX_IDLE_BYTES:
        with suppress(queue.Full):
            return _idle.put_nowait(reader)
    return reader.stop()


@atexit.register
def _stop_idle_readers() -> None:
    while not _idle.empty():
        _idle.get().stop()
