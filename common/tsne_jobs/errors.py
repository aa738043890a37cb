"""Why the store refuses. Each message says what happened and what to do."""

from tsne_jobs.settings import MIB


class JobError(Exception):
    def __init__(self, detail: str, *, code: str, field: str | None = None, retry_after: int = 1) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code
        self.field = field
        self.retry_after = retry_after  # seconds

    def __str__(self) -> str:
        return self.detail


class NotFoundError(JobError):
    """No such job. Another owner's job gets the same answer, so that ids cannot be probed."""

    def __init__(self, field: str | None = None) -> None:
        detail = f"{field or 'This id'} names no job. It may have expired or been deleted."
        super().__init__(detail, code="job_not_found", field=field)


class ConflictError(JobError):
    """The job exists, but its state does not allow this."""


class TooManyError(JobError):
    """The caller has reached a limit, and may try again shortly."""


class UnavailableError(JobError):
    """Redis or the store is away, or full."""


class NoAnswerError(UnavailableError):
    """Redis may or may not have done what it was asked."""


class MisconfiguredError(UnavailableError):
    """Only the operator can mend this, so a part that meets it at its start does not start."""


class StorageAwayError(UnavailableError):
    def __init__(self, cause: str) -> None:
        detail = f"The store at TSNE_STORAGE_URL cannot be used ({cause}). Try again shortly."
        super().__init__(detail, code="storage_unavailable")


class StorageFullError(UnavailableError):
    def __init__(self, cause: str, *, code: str = "storage_full", retry_after: int = 60) -> None:
        super().__init__(cause, code=code, retry_after=retry_after)


class DiskFullError(StorageFullError):
    def __init__(self, *, retry_after: int = 60) -> None:
        super().__init__(
            "The service's disk has no room for this.", code="disk_full", retry_after=retry_after
        )


class ShareFullError(StorageFullError):
    def __init__(self, held: int, wanted: int, share: int, *, retry_after: int) -> None:
        super().__init__(
            f"Your jobs hold {held / MIB:,.1f} MiB, this one needs {wanted / MIB:,.1f} MiB, and your share "
            f"is {share / MIB:,.1f} MiB (TSNE_OWNER_SHARE).",
            code="share_full",
            retry_after=retry_after,
        )


class OutcomeUnknownError(Exception):
    """Redis fell silent as it was making a job. Neither "made" nor "not made" would be sure to be true."""


class LeaseLostError(Exception):
    """Tells a worker to drop its job, which was canceled, deleted or given to another."""
