"""What reading a file gives: a matrix of finite numbers, and what is known of its rows and columns."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np

from tsne_base.errors import Notice
from tsne_base.matrices import Matrix

Cell = str | int | float | bool | None


@dataclass(frozen=True)
class Annotations:
    """All but the numbers. `ids` and `labels` cover every row of the input, the dropped ones too."""

    ids: list[str | int] | None = None
    labels: dict[str, list[Cell]] = field(default_factory=dict)
    feature_names: list[str] | None = None
    dropped_rows: list[int] = field(default_factory=list)

    def kept_ids(self) -> list[str] | None:
        """Return an id for each row of the features, as text, so that ids match across formats."""
        if self.ids is None:
            return None
        dropped = set(self.dropped_rows)
        return [str(name) for row, name in enumerate(self.ids) if row not in dropped]

    def input_rows(self, n_kept: int) -> np.ndarray:
        """Return the input's row number for each row of the features."""
        return np.delete(np.arange(n_kept + len(self.dropped_rows)), self.dropped_rows)

    def to_bytes(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Annotations":
        return msgspec.json.decode(stored, type=cls)


@dataclass(frozen=True)
class Table:
    """`features` leaves out the dropped rows. `description` is the job's `input`, ready for JSON."""

    features: Matrix
    annotations: Annotations
    description: dict[str, Any]
    warnings: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class Upload:
    """A JSON body may carry parameters beside its data, or instead of it. Other formats carry none."""

    table: Table | None
    parameters: dict[str, Any] = field(default_factory=dict)
