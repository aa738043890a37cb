"""The one way in: a file or a body, read into a checked table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tsne_formats.columns.schema import Schema
from tsne_formats.options import Limits, ReadOptions
from tsne_formats.parsing import parse
from tsne_formats.recognition import signed_format, text_format
from tsne_formats.refusals import invalid, too_large
from tsne_formats.source import Source, size_of
from tsne_formats.table import Upload

# Text within these sizes is read in less time than handing it to another process would take.
INLINE_BYTES = 1 << 20
INLINE_LINE_BYTES = 1 << 15
CONTAINERS = {"zip", "npz", "xlsx", "parquet", "arrow", "h5ad", "mtx"}


def read_upload(
    content: Path | bytes,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    *,
    metadata: Path | bytes | None = None,
    like: Mapping[str, Any] | None = None,
    limits: Limits = Limits(),  # noqa: B008
) -> Upload:
    """Read a file of any format, or raise InputError. Safe to call from many threads.

    `like` is the description of an earlier table, whose columns keep their roles in this one.
    The features may be a read-only map of the file, which may be unlinked but not changed.
    """
    if size_of(content) == 0:
        raise invalid("The file is empty.")
    if size_of(content) > limits.max_bytes:
        raise too_large(f"The file has {size_of(content):,} bytes; the limit is {limits.max_bytes:,}.")
    source = Source.of(content, limits)
    described = None if metadata is None else Source.of(metadata, limits)
    schema = None if like is None else Schema.of(like)
    if _can_read_inline(source, options) and (
        described is None or _can_read_inline(described, ReadOptions())
    ):
        return parse(source, options, described, schema)

    from tsne_formats.sandbox.isolation import parse_in_child

    return parse_in_child(source, options, described, schema, limits)


def _can_read_inline(source: Source, options: ReadOptions) -> bool:
    """Whether reading is sure to be brief and small. A thread cannot be capped; only a process can."""
    # Python's codecs include some that take quadratic time.
    if options.input_format in CONTAINERS or options.encoding is not None:
        return False
    if signed_format(source.read(8)) == "npy" and options.input_format in (None, "npy"):
        return True
    if size_of(source.content) > INLINE_BYTES:
        return False
    content = source.gunzip(INLINE_BYTES + 1) if source.is_gzipped() else source.read()
    if len(content) > INLINE_BYTES or signed_format(content[:64]) in CONTAINERS:
        return False
    # Judging a table's columns costs far more for each byte than decoding its numbers does.
    is_json = options.input_format in (None, "json", "jsonl") and text_format(Source(content, 0)) == "json"
    return is_json or max(map(len, content.splitlines()), default=0) <= INLINE_LINE_BYTES
