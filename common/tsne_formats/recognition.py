"""Recognise a file's format from its content: an upload often has neither a name nor a true media type."""

import re

from tsne_base.errors import InputError
from tsne_formats.refusals import library_errors, listing, unreadable
from tsne_formats.source import Source

START_BYTES = 4096
SIGNATURES = {
    rb"\x93NUMPY": "npy",
    rb"PAR1\x15": "parquet",
    rb"ARROW1\0|\xff\xff\xff\xff": "arrow",
    rb"\x89HDF": "h5ad",
    rb"PK\x03\x04": "zip",
    rb"\xd0\xcf\x11\xe0": "xls",
    rb"MATLAB 5\.0": "mat",
    rb'.{4}\0{4}\{\s*"': "safetensors",  # the length of its header, and then the header
    # The numbers of words and of dimensions, a word, and then bytes that no text has.
    rb"\d+ \d+\r?\n[^ \n]+ .*[\x00-\x08\x0e-\x19]": "word2vec_binary",
}
UNREAD_SIGNATURES = {
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded. Save the array with numpy.save",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "zstd, 7-Zip, RAR or LZ4. Unpack it",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ": "compressed twice. Unpack it",
    rb"\x89PNG|\xff\xd8\xff|%PDF-": "a picture or a document, not a table of numbers",
    rb"MATLAB 7\.3": "a MATLAB 7.3 file. Save it again with save(name, 'X', '-v7')",
    rb"FCS\d\.\d ": "flow cytometry's FCS. Export its events as CSV, with a column for each channel",
    rb"RD[XA][23]\n|X\n\0\0\0": "R's own format. Save the table with write.csv",
    rb"\$FL[23]@|<stata_dta>": "from SPSS or Stata. Export it as CSV",
    rb"HEADER RECORD\*|\0{12}\xc2\xea\x81\x60": "from SAS. Export it as CSV",
    rb"SQLite format 3|.{8}DUCK": "a database. Export the table as CSV or Parquet",
    rb"Obj\x01|ORC[\x00-\x1f]|FEA1": "Avro, ORC or the first version of Feather. Save it as Parquet",
    rb"Ix(F2|FI|Mp|M2)|IwFl|IHNf": "a FAISS index. Save index.reconstruct_n(0, index.ntotal) with numpy.save",
    rb"\xba\x16\x4f\x2f": "a fastText model. Send its .vec file",
}
TAR = re.compile(rb".{257}ustar", re.DOTALL)
ARCHIVE_MEMBERS = {"xl/workbook.xml": "xlsx", "content.xml": "ods"}
TEXT_SIGNATURES = {
    rb"%%MatrixMarket": "mtx",
    rb"(?i)(\s*+%.*+)*+\s*+@relation\s": "arff",
    # JSON below a comment is still JSON, to be refused as such. A GUID in braces or a [title] is not.
    rb"(\s*+(//|#|```).*+)*+\s*+(\{(?![0-9A-Fa-f]{8}-)|\[\s*+([\[\]{\"\d\-]|null|NaN|true|false|$))": "json",
    # A row may have no entries, so any of the first will do. After a time of day come other values.
    rb"(\s*+#.*+)*+(\s*+[-+\d.,]++[ \t]*+\r?\n)*+\s*+[-+\d.,eE]++([ \t]++qid:\d+)?"
    rb"[ \t]++\d+:[-+\d.eE]++[ \t]*+(\d+:|[#\r\n]|\Z)": "libsvm",
}
# JSON has commas between its numbers, and one list round its rows.
PRINTED_VECTORS = re.compile(rb"\s*+(\[\s*+-?[\d.][-+\d.eE]*+ ++[-\d.]|\{-?[\d.]+[,:])")


def signed_format(start: bytes) -> str | None:
    """Return the format that announces itself in a file's first bytes, if one does."""
    found = next(
        (name for signature, name in SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None
    )
    # Without its zero bytes, the word shows in UTF-16 as well.
    return found or ("mtx" if b"%%MatrixMarket" in start[:64].replace(b"\0", b"") else None)


def binary_format(source: Source) -> str | None:
    start = source.read(START_BYTES)
    found = signed_format(start)
    if found == "zip":
        return _archive_format(source)
    if found is not None:
        return None if found == "mtx" else found
    for signature, what in UNREAD_SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            raise unreadable(f"The file is {what}.")
    if TAR.match(start):
        raise _unread_archive("tar", is_cell_ranger=b"matrix.mtx" in source.read())
    return None


def text_format(text: Source) -> str:
    """The reader of csv works out for itself which kind of text table it has."""
    start = text.read(START_BYTES)
    if PRINTED_VECTORS.match(start):
        return "csv"
    return next((name for signature, name in TEXT_SIGNATURES.items() if re.match(signature, start)), "csv")


def _archive_format(source: Source) -> str:
    with library_errors("zip"):
        members = source.archive_members()
    for member, name in ARCHIVE_MEMBERS.items():
        if member in members:
            return name
    if any(member.endswith(".npy") for member in members):
        return "npz"
    if any(member.endswith("/data.pkl") for member in members):
        raise unreadable(
            "The file is PyTorch's pickle, which is never loaded. "
            "Save the tensor as .safetensors, or with numpy.save."
        )
    if len(members) != 1:
        is_cell_ranger = any("matrix.mtx" in member for member in members)
        raise _unread_archive(f"zip ({listing(members, 5)})", is_cell_ranger)
    return "zip"


def _unread_archive(kind: str, is_cell_ranger: bool) -> InputError:
    if is_cell_ranger:
        return unreadable(
            "The file is an archive of Cell Ranger's folder. Unpack it, and send its matrix.mtx with "
            "transpose=true and its barcodes.tsv as metadata."
        )
    return unreadable(f"The file is an archive: {kind}. Unpack it, and send the data file itself.")
