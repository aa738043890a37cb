"""Decode JSON a piece at a time, so that a large matrix is never all Python objects at once."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from tsne_base.errors import InputError
from tsne_base.matrices import Matrix
from tsne_formats.refusals import invalid, quoted, unreadable
from tsne_formats.source import Source
from tsne_formats.vectors.stacking import stack

Object = dict[str, msgspec.Raw]
MAX_DEPTH = 8  # to which objects are opened; the answers of search engines nest about five deep
NUMBERS = msgspec.json.Decoder(list[float | None] | None)
FAILED_INDEX = re.compile(r"at `\$\[(\d+)\]")


def decode(raw: Any, shape: Any, field: str = "data", place: str | None = None) -> Any:
    try:
        return msgspec.json.decode(raw, type=shape)
    except msgspec.ValidationError as error:
        detail = f"{place or field[:100]} has the wrong form: {error}."
        raise InputError(detail, code="invalid_data", field=field[:100]) from None
    except msgspec.DecodeError as error:
        raise unreadable(f"{place or 'The body'} is not valid JSON: {error}.") from None
    except RecursionError:
        raise unreadable("The JSON is nested too deeply.") from None


def opens_with(raw: Any, mark: bytes) -> bool:
    return memoryview(raw)[:1] == mark


def is_nested(raw: Any) -> bool:
    return opens_with(raw, b"[") or opens_with(raw, b"{")


def matrix_of(rows: Sequence[tuple[int, Any]], unit: str, source: Source) -> Matrix:
    """Decode a list of numbers from each row, with NaN for null."""

    def place(row: int) -> str:
        return f"{unit} {rows[row][0]}"

    def vectors() -> Iterator[np.ndarray | None]:
        for row, (_, raw) in enumerate(rows):
            try:
                values = NUMBERS.decode(raw)
            except (msgspec.DecodeError, RecursionError) as error:
                raise _refusal(raw, error, place(row), row) from None
            yield None if values is None else np.array(values, dtype=np.float64)

    return stack(vectors(), place, source)


def _refusal(raw: Any, error: Exception, place: str, row: int) -> InputError:
    whole = decode(raw, msgspec.Raw, place=place)
    failed = FAILED_INDEX.search(str(error))
    if failed is None:
        return invalid(f"{place} must be a list of numbers; got {_shown(whole)}.", row=row)
    column = int(failed[1])
    value = decode(whole, list[msgspec.Raw])[column]
    return invalid(
        f"{place}, column {column}: {_shown(value)} is not a finite number.", row=row, column=column
    )


def _shown(raw: msgspec.Raw) -> str:
    return quoted(bytes(raw)[:200].decode(errors="ignore"))
