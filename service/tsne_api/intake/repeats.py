"""A POST under an Idempotency-Key, and how its repeat is known when it can no longer be planned."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from flask import g, request

from tsne_api.arguments import MAX_KEY_LENGTH
from tsne_api.context import current_store
from tsne_api.intake.bodies import request_digest
from tsne_base.errors import InputError
from tsne_jobs.errors import ConflictError, NotFoundError
from tsne_jobs.record import Job
from tsne_jobs.repeats import Repeatable
from tsne_jobs.submission import Submission

Outcome = TypeVar("Outcome")


def idempotency_key() -> str | None:
    key = request.headers.get("Idempotency-Key")
    if key is not None and not 0 < len(key) <= MAX_KEY_LENGTH:
        detail = f"Idempotency-Key must have 1 to {MAX_KEY_LENGTH} characters. A UUID serves well."
        raise InputError(detail, field="Idempotency-Key")
    return key


def repeatable(submission: Submission) -> Repeatable | None:
    key = idempotency_key()
    return Repeatable(key, request_digest() if submission.uses else None) if key else None


def or_earlier_job(hand_in: Callable[[], Outcome]) -> Outcome | Job:
    """The job that the request uses may have been deleted since the request first succeeded."""
    key = idempotency_key()
    try:
        return hand_in()
    except (NotFoundError, ConflictError):
        find = partial(current_store().find_repeat, g.owner)
        # Asked first without the digest, for which a body that is still to come would have to be read.
        if key and find(Repeatable(key)) and (job := find(Repeatable(key, request_digest()))):
            return job
        raise
