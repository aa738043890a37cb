"""Take a file through its format's reader to a table, in this process."""

import dataclasses
from importlib import import_module
from types import ModuleType
from typing import Any

from tsne_base.errors import InputError, Notice
from tsne_formats.columns.assembly import assemble
from tsne_formats.columns.metadata import Metadata
from tsne_formats.columns.schema import Schema
from tsne_formats.frame import Frame
from tsne_formats.options import ReadOptions
from tsne_formats.readers.json import documents
from tsne_formats.readers.text import delimited
from tsne_formats.readers.text.metadata import read_metadata
from tsne_formats.recognition import binary_format, text_format
from tsne_formats.refusals import library_errors, unreadable
from tsne_formats.source import Source
from tsne_formats.table import Upload

# Each is loaded when it is first needed, since together their libraries take a second to import.
LIBRARY_READERS = {
    "npy": "numpy_files",
    "npz": "numpy_files",
    "parquet": "arrow",
    "arrow": "arrow",
    "h5ad": "h5ad",
    "xlsx": "sheet",
    "mtx": "matrix_market",
}
BINARY_FORMATS = LIBRARY_READERS.keys() - {"mtx"}
TEXT_TABLES = {"csv", "tsv", "text", "word2vec", "glove"}
FORMATS_BY_OPTION = {
    "encoding": {*TEXT_TABLES, "json", "jsonl", "mtx"},
    "delimiter": TEXT_TABLES,
    "header": {*TEXT_TABLES, "xlsx"},
    "skip_rows": {*TEXT_TABLES, "xlsx"},
    "decimal": {*TEXT_TABLES, "xlsx"},
    "matrix": {*TEXT_TABLES, "json", "jsonl", "npz", "parquet", "arrow", "h5ad", "xlsx"},
}


def parse(source: Source, options: ReadOptions, metadata: Source | None, schema: Schema | None) -> Upload:
    source = source.decompressed()
    input_format = options.input_format or binary_format(source)
    encoding = None
    # Matrix Market has no words to decode: where its banner is in plain bytes, so are its numbers.
    is_plain_mtx = input_format in (None, "mtx") and not options.encoding and text_format(source) == "mtx"
    if is_plain_mtx:
        input_format = "mtx"
    elif input_format is None or input_format not in BINARY_FORMATS:
        source, encoding = source.as_utf8(options.encoding)
        input_format = input_format or text_format(source)

    if schema and schema.input_format == input_format == "h5ad":
        # Its layers all have the same columns, so nothing would show that the wrong one was read.
        options = dataclasses.replace(options, matrix=options.matrix or schema.matrix)

    parameters: dict[str, Any] = {}
    frame: Frame | None
    if input_format in ("json", "jsonl"):
        frame, options, parameters = documents.read(source, options)
        if frame is None:
            return Upload(None, parameters)
        _check_options(options, input_format, metadata)
    else:
        _check_options(options, input_format, metadata)
        frame = _read(source, options, input_format)

    frame.description.setdefault("input_format", input_format)
    if encoding is not None:
        frame.description["encoding"] = encoding
        frame.warnings.extend(_guessed(encoding, options))
    described = _read_metadata(metadata, options, frame) if metadata else None
    return Upload(assemble(frame, options, described, schema), parameters)


def _read(source: Source, options: ReadOptions, input_format: str) -> Frame:
    if input_format in TEXT_TABLES:
        return delimited.read(source, options)
    reader = _reader(input_format)
    with library_errors(input_format):
        return reader.read(source, dataclasses.replace(options, input_format=input_format))


def _read_metadata(source: Source, options: ReadOptions, frame: Frame) -> Metadata:
    try:
        source = source.decompressed()
        input_format = binary_format(source)
        if input_format is None:
            text, encoding = source.as_utf8(options.encoding)
            frame.warnings.extend(_guessed(encoding, options))
            return read_metadata(text)
        if input_format not in ("parquet", "arrow", "xlsx"):
            raise unreadable(f"It must be text, a sheet, Parquet or Arrow, not {input_format}.")
        reader = _reader(input_format)
        with library_errors(input_format):
            return reader.read_metadata(source, input_format)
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
