"""Take a file through its format's reader to a table, in this process."""

import dataclasses
import re
from importlib import import_module
from types import ModuleType
from typing import Any

from tsne_base.errors import InputError, Notice
from tsne_formats.assembly.metadata import Metadata
from tsne_formats.assembly.steps import assemble
from tsne_formats.columns.kinds import refine_kinds
from tsne_formats.context import Context
from tsne_formats.frame import Frame
from tsne_formats.inheritance import with_inherited, without_stale_columns
from tsne_formats.options import INPUT_FORMATS, ReadOptions
from tsne_formats.readers.json import documents
from tsne_formats.readers.text import arff, delimited
from tsne_formats.readers.text.metadata import read_metadata
from tsne_formats.recognition import START_BYTES, binary_format, text_format
from tsne_formats.refusals import library_errors, unreadable
from tsne_formats.source import Source
from tsne_formats.table import Upload
from tsne_formats.vectors.column import with_vectors

SHEETS = {"xlsx", "xls", "ods"}
# Each is loaded when it is first needed, since together their libraries take a second to import.
LIBRARY_READERS = {
    "npy": "arrays.numpy_files",
    "npz": "arrays.numpy_files",
    "h5ad": "arrays.h5ad",
    "mat": "arrays.matlab",
    "safetensors": "arrays.safetensors",
    "word2vec_binary": "arrays.word2vec",
    "mtx": "arrays.matrix_market",
    "libsvm": "arrays.libsvm",
    "parquet": "arrow",
    "arrow": "arrow",
    **dict.fromkeys(SHEETS, "sheet"),
}
BINARY_FORMATS = LIBRARY_READERS.keys() - {"mtx", "libsvm"}
TEXT_TABLES = {"csv", "tsv", "text", "word2vec", "glove"}
FORMATS_BY_OPTION = {
    "encoding": set(INPUT_FORMATS) - BINARY_FORMATS,
    "delimiter": TEXT_TABLES,
    "header": TEXT_TABLES | SHEETS,
    "skip_rows": TEXT_TABLES | SHEETS,
    "decimal": TEXT_TABLES | SHEETS,
    "matrix": set(INPUT_FORMATS) - {"npy", "mtx", "libsvm", "word2vec_binary"},
}
JSON_METADATA = re.compile(rb'\s*(\[\s*)?\{\s*"|\s*\[\s*"')


def parse(source: Source, options: ReadOptions, metadata: Source | None, context: Context) -> Upload:
    source, input_format = _unpacked(source, options.input_format)
    encoding = None
    # Matrix Market has no words to decode: where its banner is in plain bytes, so are its numbers.
    is_plain_mtx = input_format in (None, "mtx") and not options.encoding and text_format(source) == "mtx"
    if is_plain_mtx:
        input_format = "mtx"
    elif input_format is None or input_format not in BINARY_FORMATS:
        source, encoding = source.as_utf8(options.encoding)
        input_format = input_format or text_format(source)

    options = with_inherited(options, context, input_format)
    schema = context.schema
    if schema and schema.input_format == input_format == "h5ad":
        # Its layers all have the same columns, so nothing would show that the wrong one was read.
        options = dataclasses.replace(options, matrix=options.matrix or schema.matrix)

    parameters: dict[str, Any] = {}
    frame: Frame | None
    if input_format in ("json", "jsonl"):
        frame, options, parameters = documents.read(source, options, context)
        if frame is None:
            return Upload(None, parameters)
        context = dataclasses.replace(context, metric=parameters.get("metric") or context.metric)
        _check_options(options, input_format, metadata)
    else:
        _check_options(options, input_format, metadata)
        frame = _read(source, options, input_format, context)

    frame.description.setdefault("input_format", input_format)
    if encoding is not None:
        frame.description["encoding"] = encoding
        frame.warnings.extend(_guessed(encoding, options))
    refine_kinds(frame.grid, {})
    described = _read_metadata(metadata, options, frame) if metadata else None
    if context.inherited:
        names = {
            *(frame.grid.names or ()),
            *frame.attributes.columns,
            *(described.names() if described else ()),
        }
        options = without_stale_columns(options, context, names)
    frame = with_vectors(frame, options, schema, source)
    return Upload(assemble(frame, options, described, context), parameters)


def _unpacked(source: Source, given_format: str | None) -> tuple[Source, str | None]:
    """Return the file that is inside any compression or archive of one, and its format if that is binary."""
    source = source.decompressed()
    if given_format is not None and source.read(4) != b"PK\x03\x04":
        return source, given_format
    if (found := binary_format(source)) == "zip":
        source = source.only_member().decompressed()
        if (found := binary_format(source)) == "zip":
            raise unreadable("The file is a zip archive of a zip archive. Unpack it.")
    return source, given_format or found


def _read(source: Source, options: ReadOptions, input_format: str, context: Context) -> Frame:
    if input_format in TEXT_TABLES:
        return delimited.read(source, options, context)
    if input_format == "arff":
        return arff.read(source)
    if input_format == "libsvm":
        return _reader(input_format).read(source, context.schema)
    with library_errors(input_format):
        return _reader(input_format).read(source, options, input_format)


def _read_metadata(source: Source, options: ReadOptions, frame: Frame) -> Metadata:
    try:
        source, input_format = _unpacked(source, None)
        if input_format is None:
            text, encoding = source.as_utf8(options.encoding)
            frame.warnings.extend(_guessed(encoding, options))
            if JSON_METADATA.match(text.read(START_BYTES)):
                raise unreadable("It is JSON. Save it as CSV, with a row for each row of the data.")
            return read_metadata(text)
        if input_format not in ("parquet", "arrow", *SHEETS):
            raise unreadable(f"It must be text, a sheet, Parquet or Arrow, not {input_format}.")
        with library_errors(input_format):
            return _reader(input_format).read_metadata(source, input_format)
    except InputError as error:
        raise InputError(
            f"The metadata cannot be read. {error.detail}", code=error.code, field="metadata"
        ) from None


def _reader(input_format: str) -> ModuleType:
    return import_module(f"tsne_formats.readers.{LIBRARY_READERS[input_format]}")


def _check_options(options: ReadOptions, input_format: str, metadata: Source | None) -> None:
    for name, formats in FORMATS_BY_OPTION.items():
        applies = input_format in formats or (name == "encoding" and metadata is not None)
        if getattr(options, name) is not None and not applies:
            raise InputError(
                f"{name} does not apply to this file, which is {input_format}. Leave it out.", field=name
            )


def _guessed(encoding: str, options: ReadOptions) -> list[Notice]:
    message = f"The text was read as {encoding}. If names or labels look wrong, set encoding."
    return [] if options.encoding or encoding.startswith("utf") else [Notice("encoding_guessed", message)]
