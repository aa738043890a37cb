"""Why the store refuses. Each message says what happened and what to do."""


class JobError(Exception):
    def __init__(self, detail: str, *, code: str, field: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code
        self.field = field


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
    """Redis is away, or full."""


class StorageFullError(UnavailableError):
    def __init__(self, what_to_delete: str = "") -> None:
        super().__init__(
            f"Redis has no room for this job. {what_to_delete}"
            "Jobs take less room with keep_data=false or a short ttl, and the operator can raise maxmemory.",
            code="storage_full",
        )


class LeaseLostError(Exception):
    """Tells a worker to drop its job, which was canceled, deleted or given to another."""
