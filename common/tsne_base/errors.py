"""What a caller is told: refusals and warnings."""

from dataclasses import dataclass


class InputError(ValueError):
    """The data or a parameter cannot be used. The message says what is wrong, where, and what to do."""

    def __init__(
        self,
        detail: str,
        *,
        code: str = "invalid_parameter",
        field: str | None = None,
        row: int | None = None,
        column: int | str | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code
        self.field = field
        self.row = row
        self.column = column


@dataclass(frozen=True)
class Notice:
    """A warning: the map was made, but may mislead. The message gives the remedy."""

    code: str
    message: str
