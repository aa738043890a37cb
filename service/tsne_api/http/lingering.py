"""After an early refusal, go on reading the body for a while, and discard it.

Many clients look for an answer only once they have sent everything. gunicorn would reset the connection
under them, although its answer has promised to keep it open.
"""

import socket
import time
from contextlib import suppress
from functools import partial
from typing import IO

from flask import Response, request
from gunicorn.http.errors import ParseException

LINGER_SECONDS = 10
STEP_BYTES = 1 << 16


def linger(response: Response) -> Response:
    connection = request.environ.get("gunicorn.socket")
    if connection and response.status_code >= 400:
        response.call_on_close(partial(_discard_body, request.stream, connection))
    return response


def _discard_body(body: IO[bytes], connection: socket.socket) -> None:
    deadline = time.monotonic() + LINGER_SECONDS
    with suppress(OSError, ParseException):
        while (left := deadline - time.monotonic()) > 0:
            connection.settimeout(left)
            if not body.read(STEP_BYTES):
                return
    # Otherwise gunicorn would wait for this caller too, on the thread that accepts all the others.
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
