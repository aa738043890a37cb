"""What the rest of a request says about how its file is to be read."""

from dataclasses import dataclass, field
from typing import Any

from tsne_formats.columns.schema import Schema

PRECOMPUTED = "precomputed"


@dataclass(frozen=True)
class Context:
    schema: Schema | None = None  # of the map, if these are new rows for one
    metric: str | None = None  # only if the caller gave one
    parameter_names: frozenset[str] = frozenset()  # those that a JSON body may hold beside its data
    inherited: dict[str, Any] = field(default_factory=dict)  # reading parameters of the map in align_to
    inherited_format: str | None = None
