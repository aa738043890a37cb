"""The caller's connection, while a request is being answered."""

import socket
from contextlib import suppress

from flask import request


def caller_has_left() -> bool:
    connection = request.environ.get("gunicorn.socket")
    try:
        return connection is not None and not connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError as error:
        return not isinstance(error, BlockingIOError)


def hang_up() -> None:
    """Leave the caller with no answer, which tells it to repeat the request under its Idempotency-Key."""
    if connection := request.environ.get("gunicorn.socket"):
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
