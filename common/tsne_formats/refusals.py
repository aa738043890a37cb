"""The wording that refusals share."""

import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from tsne_base.errors import InputError

_brief = reprlib.Repr()
_brief.maxstring = 60


def quoted(value: object) -> str:
    """Show a user's value in a message: short, on one line, and plainly a quotation."""
    return _brief.repr(value)


def listing(names: Iterable[object], limit: int = 20) -> str:
    shown = [quoted(name) for name in islice(names, limit + 1)]
    return ", ".join(shown[:limit]) + (", ..." if len(shown) > limit else "") or "nothing"


def unreadable(detail: str) -> InputError:
    return InputError(detail, code="unreadable_file", field="data")


def invalid(detail: str, *, row: int | None = None, column: int | str | None = None) -> InputError:
    return InputError(detail, code="invalid_data", field="data", row=row, column=column)


def ambiguous(detail: str, field: str) -> InputError:
    """`field` is the parameter that settles the matter."""
    return InputError(detail, code="ambiguous_file", field=field)


def too_large(detail: str) -> InputError:
    return InputError(detail, code="too_large", field="data")


def unknown_format() -> InputError:
    return unreadable(
        "The file is in no known format. If it is text, give its encoding. If it is bare floats, as the "
        "projector's tensors.bytes is, it does not say how long a row is: save "
        "numpy.fromfile(path, 'float32').reshape(n_rows, -1) with numpy.save."
    )


def no_rows() -> InputError:
    return invalid("The data has no rows of numbers.")


def not_a_matrix(shape: tuple[int, ...]) -> InputError:
    remedy = (
        "If it is the condensed distances of pdist, set metric to precomputed." if len(shape) == 1 else ""
    )
    return invalid(
        f"The array has shape {shape}, but must have two dimensions: a row for each point "
        f"and a column for each feature. Reshape it. {remedy}".rstrip()
    )


def no_such_matrix(name: str, available: list[str]) -> InputError:
    remedy = f"Set matrix to one of: {listing(available)}." if available else "Leave matrix out."
    return InputError(f"The file has no matrix {quoted(name)}. {remedy}", field="matrix")


@contextmanager
def library_errors(input_format: str) -> Iterator[None]:
    """Each library has exceptions of its own for a damaged file, and none documents them all."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise unreadable(
            f"The file cannot be read as {input_format}; it may be damaged or cut short: {reason}."
        ) from None
