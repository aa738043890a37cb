"""Each way to fail, with its message and its exit status."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import click

from tsne_base.errors import InputError
from tsne_cli.display import printable
from tsne_core.errors import DivergedError


class Exit(IntEnum):
    JOB_FAILED = 1
    BAD_INPUT = 2  # as for click's own usage errors
    SERVICE_UNAVAILABLE = 3
    NOT_ALLOWED = 4
    INTERRUPTED = 130  # as a shell reports SIGINT


class Failure(click.ClickException):
    def __init__(self, message: str, status: Exit) -> None:
        super().__init__(printable(message))
        self.exit_code = status  # type: ignore[misc]  # click types it as a class variable


@contextmanager
def explained() -> Iterator[None]:
    """Turn what can go wrong in this process into a Failure."""
    try:
        yield
    except InputError as error:
        raise Failure(error.detail, Exit.BAD_INPUT) from error
    except DivergedError as error:
        raise Failure(str(error), Exit.JOB_FAILED) from error
    except KeyboardInterrupt:
        raise Failure("Interrupted.", Exit.INTERRUPTED) from None


@contextmanager
def explained_from_service() -> Iterator[None]:
    """Turn the client's exceptions into a Failure."""
    from tsne_client import ApiError, JobError, TsneError

    try:
        yield
    except JobError as error:
        raise Failure(error.detail, Exit.JOB_FAILED) from error
    except ApiError as error:
        raise Failure(error.detail, _exit_for(error.status)) from error
    except TsneError as error:
        raise Failure(error.detail, Exit.SERVICE_UNAVAILABLE) from error


def _exit_for(http_status: int) -> Exit:
    if http_status in (401, 403):
        return Exit.NOT_ALLOWED
    return Exit.BAD_INPUT if 400 <= http_status < 500 and http_status != 429 else Exit.SERVICE_UNAVAILABLE
