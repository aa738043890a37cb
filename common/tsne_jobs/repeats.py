"""Tell a repeat of a request from another that was sent under the same Idempotency-Key."""

import hashlib
from dataclasses import asdict, dataclass
from typing import Any

import msgspec
import numpy as np

from tsne_base.matrices import is_dense, row_blocks
from tsne_jobs import format_1
from tsne_jobs.arrays.interface import Arrays
from tsne_jobs.arrays.packing import MATRIX_ARRAYS, unpack_annotations, unpack_matrix
from tsne_jobs.arrays.store import ArrayStore
from tsne_jobs.record import Job
from tsne_jobs.submission import Submission

# How the file was described is our wording, which a later release may change.
NOT_OF_THE_REQUEST = ("description", "warnings")


@dataclass(frozen=True)
class Repeatable:
    """A request's Idempotency-Key. One that uses another job also gives a digest of its own bytes.

    By that it is still known once the other job is gone, and it can no longer be planned.
    """

    key: str
    request_digest: str | None = None

    def fields(self, owner: str) -> dict[str, str]:
        digest = {"request_digest": self.request_digest} if self.request_digest else {}
        return {"idempotency": _digest([owner, self.key]).hexdigest(), **digest}


def idempotency_fields(submission: Submission, repeatable: Repeatable) -> dict[str, str]:
    """Return the fields by which a job is found again, and known for the same."""
    job_options = {name: value for name, value in asdict(submission.job_options).items() if value is not None}
    reading = submission.input.get("given")
    fingerprint = _digest([submission.kind, submission.uses, submission.sent, job_options, reading])
    for arrays in submission.new_blobs.values():
        for name, array in arrays.items():
            if name not in NOT_OF_THE_REQUEST:
                fingerprint.update(msgspec.json.encode([name, array.dtype.str, array.shape]))
                for block in row_blocks(array) if array.size else ():
                    fingerprint.update(np.ascontiguousarray(array[block]).data)
    return {**repeatable.fields(submission.owner), "fingerprint": fingerprint.hexdigest()}


def repeats_format_1_job(submission: Submission, job: Job, blobs: ArrayStore) -> bool:
    """Such a job's fingerprint covered our wording too, so the request itself is compared."""
    options = submission.job_options
    now = (submission.kind, submission.parent_id, options.name, options.ttl)
    if now != (job.kind, job.parent_id, job.name, job.ttl):
        return False
    if format_1.without_defaults(submission.sent) != job.given:
        return False
    if any(submission.input.get(name) != job.input.get(name) for name in ("n_rows", "n_features", "given")):
        return False
    if "data" not in submission.new_blobs or "data" not in job.blobs:
        return True
    stored = blobs.read(job.blobs["data"], [*MATRIX_ARRAYS, "annotations"], spool=True)
    return _are_equal({**submission.new_blobs["data"], **submission.new_blobs["labels"]}, stored)


def _are_equal(table: Arrays, other: Arrays) -> bool:
    first, second = unpack_matrix(table), unpack_matrix(other)
    if is_dense(first) != is_dense(second) or unpack_annotations(table) != unpack_annotations(other):
        return False
    return not any((first[block] != second[block]).sum() for block in row_blocks(first))


def _digest(value: Any) -> "hashlib._Hash":
    return hashlib.sha256(msgspec.json.encode(value, order="sorted"))
