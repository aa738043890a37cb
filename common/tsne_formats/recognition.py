"""Recognise a file's format from its content: an upload often has neither a name nor a true media type."""

import re

from tsne_formats.refusals import library_errors, listing, unreadable
from tsne_formats.source import Source

SIGNATURES = {
    b"\x93NUMPY": "npy",
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "arrow",
    b"\xff\xff\xff\xff": "arrow",
    b"\x89HDF": "h5ad",
    b"PK\x03\x04": "zip",
}
UNREAD_SIGNATURES = {
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded. Save the array with numpy.save",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as .xlsx with no password, or as CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed, but not with gzip. Unpack it",
    rb"\x1f\x8b": "gzipped twice. Unpack it",
    rb"\x89PNG|\xff\xd8\xff|%PDF-": "a picture or a document, not a table of numbers",
}
# JSON below a comment is still JSON, to be refused as such. A GUID in braces or a [title] is not.
JSON_START = re.compile(
    rb"(\s*+(//|#|```).*+)*+\s*+(\{(?![0-9A-Fa-f]{8}-)|\[\s*+([\[\]{\"\d\-]|null|NaN|true|false|$))"
)


def signed_format(start: bytes) -> str | None:
    """Return the format that announces itself in a file's first bytes, if one does."""
    found = next((name for signature, name in SIGNATURES.items() if start.startswith(signature)), None)
    # Without its zero bytes, the word shows in UTF-16 as well.
    return found or ("mtx" if b"%%MatrixMarket" in start[:64].replace(b"\0", b"") else None)


def binary_format(source: Source) -> str | None:
    start = source.read(8)
    for signature, what in UNREAD_SIGNATURES.items():
        if re.match(signature, start):
            raise unreadable(f"The file is {what}.")
    if (found := signed_format(start)) != "zip":
        return found
    with library_errors("zip"):
        members = source.archive_members()
    if "xl/workbook.xml" in members:
        return "xlsx"
    if not any(member.endswith(".npy") for member in members):
        raise unreadable(f"The file is a zip archive of {listing(members, 5)}. Send the data file itself.")
    return "npz"


def text_format(text: Source) -> str:
    """The reader of csv works out for itself which kind of text table it has."""
    start = text.read(4096)
    return "mtx" if start.startswith(b"%%MatrixMarket") else "json" if JSON_START.match(start) else "csv"
