"""One vector, however it was stored or printed."""

import base64
import codecs
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from tsne_formats.columns.cells import MISSING, NUMBER, to_number
from tsne_formats.columns.names import promises_vectors
from tsne_formats.vectors.packed import unpack_floats

JSON_NUMBERS = msgspec.json.Decoder(list[float | None])
# What a language prints round the numbers. Without it, only brackets and separators are left.
DECORATION = re.compile(
    r"""
      \A<tf\.Tensor:.{0,99}?numpy=
    | \b[a-z_]++=(\([^()]*+\)|<[^<>]*+>|[^,)\]]*+)  # dtype=float32, device='cuda:0', shape=(4,)
    | (?<![\w.])[A-Za-z_][\w.]*+(?=[(\[])           # array(, np.float32(, ARRAY[
    | ::\w++(\(\d++\)|\[\])?                        # ::vector(3)
    | ['"]
    """,
    re.VERBOSE,
)
OPENING, CLOSING = "[({", "])}"
PUNCTUATION = str.maketrans(dict.fromkeys(OPENING + CLOSING + ",;|<>", " "))
INNERMOST_LIST = re.compile(r"[\[({]([^\[\](){}]*+)[\])}]")
# In `0,5 1,25` and `0,5;1,25` something else separates the values, so the commas are decimal marks.
OTHER_SEPARATOR = re.compile(r"\d[\s;|]++-?\d")
SPARK_LISTS = re.compile(r"\((\d{1,12}), ?\[([^\]]*+)\], ?\[([^\]]*+)\]\)")  # (4,[0,2],[0.5,1.5])
SPARK_PAIRS = re.compile(r"\((\d{1,12}), ?\{([^}]*+)\}\)")  # SparseVector(4, {0: 0.5, 2: 1.5})
PGVECTOR_PAIRS = re.compile(r"\{([^}]*+)\}/(\d{1,12})")  # {1:0.5,3:1.5}/4, which counts from 1
# An object that has one list among its fields: Row(values=[0.5, 1.5]), array('f', [0.5, 1.5]).
PRINTED_OBJECT = re.compile(r"[A-Za-z_][\w.]*+\([^\[\]]*+(\[[^\[\]]*+\])[^\[\]]*\)")
PRINTED_KEY = re.compile(r"(?<=[{ ])(\d++):")  # {0: 0.5, 1: 1.5}
PRINTED_BYTES = re.compile(r"""b('.*'|".*")""")
HEXADECIMAL = re.compile(r"\\x((?:[0-9a-f]{8}){2,}+)")  # Postgres' bytea
BASE64 = re.compile(r"[A-Za-z0-9+/_\-]{11,}+={0,2}")


@dataclass(frozen=True)
class SparseVector:
    size: int | None
    indices: np.ndarray
    values: np.ndarray


Vector = np.ndarray | SparseVector


class BrokenVectorError(Exception):
    """The cell is plainly a list of numbers, but gives no vector. The message completes "The cell ..."."""


class CutShortError(BrokenVectorError):
    def __init__(self) -> None:
        super().__init__(
            "was cut short when it was printed, so some values are lost. "
            "Save the vectors again from the arrays: as .npy, as Parquet, or with tolist()"
        )


class SeveralVectorsError(BrokenVectorError):
    def __init__(self) -> None:
        super().__init__("holds several vectors. Give each its own row, or average or flatten them into one")


def is_absent(cell: Any) -> bool:
    if isinstance(cell, msgspec.Raw):
        return len(cell) <= len("null") and bytes(cell) in (b"null", b"[]")
    if isinstance(cell, str):
        return cell.strip() in MISSING or cell.strip() in ("[]", "{}")
    return cell is None or cell == []


def is_numbered(fields: Mapping[str, Any]) -> bool:
    """JavaScript writes a Float32Array as an object, with its positions for keys."""
    return len(fields) > 1 and all(key == str(position) for position, key in enumerate(fields))


def parse_vector(cell: Any) -> Vector | None:
    """Return the vector, with NaN for a missing value, or None if the cell is something else."""
    try:
        if isinstance(cell, msgspec.Raw):
            return _from_json(cell)
        if isinstance(cell, str):
            return _from_text(cell.strip())
        if isinstance(cell, bytes):
            return unpack_floats(cell)
        if isinstance(cell, Mapping):
            return _from_fields(cell)
        return _from_list(cell) if isinstance(cell, list) else None
    except (ValueError, TypeError, OverflowError, RecursionError, msgspec.DecodeError):
        return None


def _from_json(text: msgspec.Raw | str) -> Vector | None:
    try:
        return np.array(JSON_NUMBERS.decode(text), dtype=np.float64)
    except msgspec.ValidationError:
        return parse_vector(msgspec.json.decode(text))


def _from_list(values: list[Any]) -> np.ndarray:
    if values and isinstance(values[0], list):
        # A batch of one, or a column vector.
        if len(values) > 1 and len(_from_list(values[0])) > 1:
            raise SeveralVectorsError
        return _from_list([value for inner in values for value in inner])
    return _numbers(values)


def _from_fields(fields: Mapping[str, Any]) -> Vector | None:
    """Spark and the vector stores keep `values`, with `indices` if the vector is sparse."""
    if is_numbered(fields):
        return _from_list(list(fields.values()))
    if not isinstance(values := fields.get("values"), list):
        inner = [value for name, value in fields.items() if promises_vectors(str(name))]
        return parse_vector(inner[0]) if len(inner) == 1 else None
    if fields.get("indices") is None:
        return _from_list(values)
    return _sparse(fields.get("size"), fields["indices"], values)


def _from_text(text: str) -> Vector | None:
    if text.startswith(("[", '{"')):
        with suppress(msgspec.DecodeError):
            return _from_json(text)
    if text.startswith("{'"):
        return _from_json(text.replace("'", '"').replace("None", "null"))
    if text.startswith("{0: "):
        return _from_json(PRINTED_KEY.sub(r'"\1":', text))
    if NUMBER.fullmatch(text):
        return None
    if (packed := _unpacked(text)) is not None:
        return unpack_floats(packed)
    if match := PRINTED_OBJECT.fullmatch(text):
        text = match[1]
    printed = DECORATION.sub("", text).strip()
    return _from_printed_sparse(printed) or _from_printed(printed)


def _unpacked(text: str) -> bytes | None:
    """Return the bytes that the text spells, if it does."""
    if match := HEXADECIMAL.fullmatch(text):
        return bytes.fromhex(match[1])
    if PRINTED_BYTES.fullmatch(text):
        return _unpacked(text[2:-1]) or codecs.decode(text[2:-1], "unicode_escape").encode("latin-1")
    return base64.urlsafe_b64decode(text) if BASE64.fullmatch(text) else None


def _from_printed_sparse(text: str) -> SparseVector | None:
    if match := SPARK_LISTS.fullmatch(text):
        return _sparse(int(match[1]), _words(match[2]), _words(match[3]))
    if match := SPARK_PAIRS.fullmatch(text):
        pairs = _words(match[2].replace(":", " "))
        return _sparse(int(match[1]), pairs[::2], pairs[1::2])
    if match := PGVECTOR_PAIRS.fullmatch(text):
        pairs = _words(match[1].replace(":", " "))
        return _sparse(int(match[2]), [int(index) - 1 for index in pairs[::2]], pairs[1::2])
    return None


def _from_printed(text: str) -> np.ndarray | None:
    if "." not in text and OTHER_SEPARATOR.search(text):
        text = text.replace(",", ".")
    words = _words(text)
    if len(words) < 2:
        return None
    is_open = text[0] in OPENING and text.rstrip(">")[-1] not in CLOSING
    if "..." in text or "…" in text or (is_open and not any(mark in text for mark in CLOSING)):
        starts_with_numbers = len(words) > 2 and all(map(NUMBER.fullmatch, words[:2]))
        if starts_with_numbers:
            raise CutShortError
        return None
    # Not vectors: an interval (0, 5], a telephone number (555) 123 4567, a mean and its error 2.5 (0.1).
    is_balanced = all(
        text.count(left) == text.count(right) for left, right in zip(OPENING, CLOSING, strict=True)
    )
    lists = INNERMOST_LIST.findall(text)
    if not is_balanced or is_open or (lists and text[0] not in OPENING):
        return None
    values = _numbers(words)
    if 1 < len(lists) < len(values):
        raise SeveralVectorsError
    return values


def _sparse(size: int | None, indices: Sequence[Any], values: Sequence[Any]) -> SparseVector:
    vector = SparseVector(size and int(size), np.array(indices, dtype=np.int64), _numbers(values))
    if vector.indices.shape != vector.values.shape:
        raise BrokenVectorError(f"has {len(indices):,} indices for {len(values):,} values. Correct it")
    return vector


def _words(text: str) -> list[str]:
    return text.translate(PUNCTUATION).split()


def _numbers(values: Sequence[Any]) -> np.ndarray:
    with suppress(ValueError):
        if (numbers := np.array(values, dtype=np.float64)).ndim == 1:
            return numbers
    return np.array([to_number(value) for value in values], dtype=np.float64)
