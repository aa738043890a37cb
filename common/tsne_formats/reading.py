"""The one way in: a file or a body, read into a checked table."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tsne_formats.columns.schema import Schema
from tsne_formats.context import PRECOMPUTED, Context
from tsne_formats.inheritance import inheritable
from tsne_formats.options import Limits, ReadOptions
from tsne_formats.parsing import LIBRARY_READERS, parse
from tsne_formats.recognition import START_BYTES, signed_format, text_format
from tsne_formats.refusals import invalid, too_large
from tsne_formats.source import Source, size_of
from tsne_formats.table import Upload

# Text within these sizes is read in less time than handing it to another process would take.
INLINE_BYTES = 1 << 20
INLINE_LINE_BYTES = 1 << 15
CONTAINERS = {"zip", *LIBRARY_READERS} - {"npy"}


def read_upload(
    content: Path | bytes,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    *,
    metadata: Path | bytes | None = None,
    like: Mapping[str, Any] | None = None,
    earlier: Mapping[str, Any] | None = None,
    sent: Mapping[str, Any] | None = None,
    parameter_names: Iterable[str] = (),
    limits: Limits = Limits(),  # noqa: B008
) -> Upload:
    """Read a file of any format, or raise InputError. Safe to call from many threads.

    `like` is the description of an earlier table, whose columns keep their roles in this one. With it,
    missing=mean leaves NaN in the gaps, for `fill_from_map`.
    `earlier` is the description of a table that this one replaces, and whose reading parameters it inherits.
    `sent` is the request's parameters so far. Unless it has a metric, a table may be recognised as distances.
    `parameter_names` tell parameters from the other fields of a JSON file that another program wrote.
    If they include align_to and the body has one, only that is returned, until `earlier` is given.
    The features may be a read-only map of the file, which may be unlinked but not changed.
    """
    if size_of(content) == 0:
        raise invalid("The file is empty.")
    if size_of(content) > limits.max_bytes:
        raise too_large(f"The file has {size_of(content):,} bytes; the limit is {limits.max_bytes:,}.")
    source = Source.of(content, limits)
    described = None if metadata is None else Source.of(metadata, limits)
    sent = sent or {}
    context = Context(
        schema=None if like is None else Schema.of(like),
        metric=sent.get("metric"),
        parameter_names=frozenset(parameter_names),
        inherited={} if earlier is None else inheritable(earlier, {*sent, *options.given()}),
        inherited_format=None if earlier is None else earlier["input_format"],
    )
    is_metadata_brief = described is None or _can_read_inline(described, ReadOptions())
    if is_metadata_brief and _can_read_inline(source, options):
        return parse(source, options, described, context)

    from tsne_formats.sandbox.isolation import parse_in_child

    return parse_in_child(source, options, described, context, limits)


def implied_parameters(description: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters of a fit that follow from how its data was read, unless they are given."""
    return {"metric": PRECOMPUTED} if description.get("distances") else {}


def _can_read_inline(source: Source, options: ReadOptions) -> bool:
    """Whether reading is sure to be brief and small. A thread cannot be capped; only a process can."""
    # Python's codecs include some that take quadratic time, and xz may ask for gigabytes to unpack a little.
    if options.input_format in CONTAINERS or options.encoding is not None or source.compression() == "xz":
        return False
    if signed_format(source.read(8)) == "npy" and options.input_format in (None, "npy"):
        return True
    if size_of(source.content) > INLINE_BYTES:
        return False
    content = source.unpack(INLINE_BYTES + 1)
    if len(content) > INLINE_BYTES or signed_format(content[:START_BYTES]) in CONTAINERS:
        return False
    # Judging a table's columns costs far more for each byte than decoding its numbers does.
    is_json = options.input_format in (None, "json", "jsonl") and text_format(Source(content, 0)) == "json"
    return is_json or max(map(len, content.splitlines()), default=0) <= INLINE_LINE_BYTES
