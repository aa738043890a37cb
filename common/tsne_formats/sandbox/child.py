"""The reading process: it answers requests until its connection closes."""

import math
import signal
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from msgspec.json import decode, encode

from tsne_base.errors import InputError
from tsne_formats.parsing import parse
from tsne_formats.refusals import too_large
from tsne_formats.sandbox.handover import Failed, Refused, Request, pack_upload

GRACE_SECONDS = 5  # so that the caller's deadline, with its clear message, comes first


def serve(connection: Connection) -> None:
    while True:
        request = decode(connection.recv_bytes(), type=Request)
        # The caller enforces the deadline. This ends the process even if the caller has died.
        signal.alarm(math.ceil(request.seconds) + GRACE_SECONDS)
        reply = _answer(request)
        signal.alarm(0)
        if arrow := sys.modules.get("pyarrow"):
            arrow.default_memory_pool().release_unused()
        connection.send_bytes(reply)


def _answer(request: Request) -> bytes:
    try:
        metadata = request.metadata.source() if request.metadata else None
        upload = parse(request.data.source(), request.options, metadata, request.context)
        reply = encode(pack_upload(Path(request.folder), upload))
        # One long label, stored once and given to every row, is a bomb that only shows here.
        request.data.source().allow(len(reply), "The ids and labels")
        return reply
    except InputError as error:
        return encode(Refused(vars(error)))
    except MemoryError:
        return encode(Refused(vars(too_large("The file claims a size that does not fit in memory."))))
    except Exception:
        return encode(Failed(traceback.format_exc()))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
