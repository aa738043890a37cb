"""A file's content, wherever it is kept, and the size to which it may grow."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

import chardet
import numpy as np

from tsne_base.errors import InputError
from tsne_formats.options import Limits
from tsne_formats.refusals import library_errors, quoted, too_large, unknown_format, unreadable

# Real data seldom shrinks 300 times, and a bomb does little else. Small files need no such suspicion.
MAX_EXPANSION = 300
ALWAYS_ALLOWED_BYTES = 256 << 20
COMPRESSIONS: dict[str, tuple[bytes, Callable[[BinaryIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
# Thai and Baltic, for which a Western table with a few units or accents would pass.
EASILY_MISTAKEN = ("cp874", "tis-620", "cp1257")
NOT_A_MEMBER = re.compile(r"^__MACOSX/|\.DS_Store$|/$")


@dataclass(frozen=True)
class Source:
    content: Path | bytes
    allowance: int  # the most bytes that it may decompress or decode to

    @classmethod
    def of(cls, content: Path | bytes, limits: Limits) -> "Source":
        return cls(content, min(limits.max_bytes, _plausible_bytes(size_of(content))))

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    def read(self, size: int = -1) -> bytes:
        with self.open() as file:
            return file.read(size)

    def lines(self) -> Iterator[str]:
        """Yield the lines of what `as_utf8` returned, with their endings."""
        with io.TextIOWrapper(self.open(), encoding="utf-8", errors="replace", newline="") as lines:
            yield from lines

    def view(
        self, offset: int, shape: tuple[int, ...], dtype: np.dtype, fortran_order: bool = False
    ) -> np.ndarray:
        """Return an array that lies uncompressed in the file, without copying it."""
        order: Literal["C", "F"] = "F" if fortran_order else "C"
        if isinstance(self.content, bytes) or 0 in shape:
            return np.ndarray(shape, dtype, self.read(), offset, order=order)
        return np.memmap(self.content, dtype, "r", offset, shape, order)

    def allow(self, n_bytes: int, what: str) -> None:
        """Refuse a size that the file declares, before anything of that size is made."""
        if n_bytes > self.allowance:
            raise too_large(
                f"{what} would take {n_bytes:,} bytes; the limit for this file is {self.allowance:,}."
            )

    def archive_members(self) -> list[str]:
        """Return the names of a zip archive's files, less those that macOS adds."""
        with self.open() as file, zipfile.ZipFile(file) as archive:
            self.allow(sum(member.file_size for member in archive.infolist()), "Unpacked, the file")
            return [name for name in archive.namelist() if not NOT_A_MEMBER.search(name)]

    def only_member(self) -> "Source":
        with library_errors("zip"), self.open() as file, zipfile.ZipFile(file) as archive:
            return Source(archive.read(self.archive_members()[0]), self.allowance)

    def compression(self) -> str | None:
        start = self.read(8)
        return next(
            (name for name, (signature, _) in COMPRESSIONS.items() if re.match(signature, start)), None
        )

    def unpack(self, size: int) -> bytes:
        """Return up to `size` bytes, decompressed if they are compressed."""
        if (name := self.compression()) is None:
            return self.read(size)
        unpacked = io.BytesIO()
        try:
            with self.open() as file, COMPRESSIONS[name][1](file) as stream:
                while block := stream.read(min(1 << 20, size - unpacked.tell())):
                    unpacked.write(block)
                    if unpacked.tell() > _plausible_bytes(file.tell()):
                        raise too_large(
                            f"The file decompresses to over {MAX_EXPANSION} times its size. Unpack it."
                        )
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise unreadable(f"The {name} file is damaged or cut short: {error}.") from None
        return unpacked.getvalue()

    def decompressed(self) -> "Source":
        if self.compression() is None:
            return self
        content = self.unpack(self.allowance + 1)
        if len(content) > self.allowance:
            raise too_large(f"The file decompresses to more than {self.allowance:,} bytes, the limit for it.")
        return Source(content, self.allowance)

    def as_utf8(self, given: str | None) -> tuple["Source", str]:
        """Return the text as the parsers want it, and the encoding that it had."""
        content = self.read()
        encoding = (
            given
            or chardet.detect(
                content,
                encoding_era=chardet.EncodingEra.MODERN_WEB,
                exclude_encodings=EASILY_MISTAKEN,
                max_bytes=len(content) + 1,
                compat_names=False,
            )["encoding"]
        )
        if encoding is None:
            raise unknown_format()
        if given is None and encoding in ("ascii", "utf-8"):
            return self, "utf-8"  # spares a copy of what may be gigabytes
        try:
            return Source(content.decode(encoding).removeprefix("\ufeff").encode(), self.allowance), encoding
        except (LookupError, ValueError) as error:
            detail = f"The file cannot be read as {quoted(encoding)}: {error}. Set encoding to the right one."
            raise InputError(detail, field="encoding") from None


def size_of(content: Path | bytes) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def _plausible_bytes(packed_bytes: int) -> int:
    return max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed_bytes)
