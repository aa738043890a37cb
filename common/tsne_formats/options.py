"""How to read a file and write a result. Only the standard library is loaded, to keep `--help` quick."""

from dataclasses import dataclass
from typing import Any

from tsne_base.parameters import Choice, Flag, ListOf, Number, Text, parameter

INPUT_FORMATS = (
    *("csv", "tsv", "text", "word2vec", "glove", "arff", "libsvm", "json", "jsonl"),
    *("npy", "npz", "parquet", "arrow", "mtx", "h5ad", "xlsx", "xls", "ods"),
    *("mat", "safetensors", "word2vec_binary"),
)
RESULT_MEDIA_TYPES = {
    "json": "application/json",
    "csv": "text/csv",
    "npy": "application/x-npy",
    "parquet": "application/vnd.apache.parquet",
}


class Column(Text):
    """A column's name, or its position."""

    def parse(self, value: Any) -> str:
        return super().parse(str(value) if type(value) is int else value)

    def describe(self) -> str:
        return "a column's name or position"

    def json_schema(self) -> dict[str, Any]:
        return {"anyOf": [super().json_schema(), {"type": "integer"}]}


COLUMNS = ListOf(Column(), min_length=0)


@dataclass(frozen=True)
class ReadOptions:
    """None leaves the matter to the file."""

    input_format: str | None = parameter(
        None, "The file's format. By default it is recognised from the content.", Choice(*INPUT_FORMATS)
    )
    encoding: str | None = parameter(None, "A text file's encoding, such as gbk or cp1252.", Text(40))
    header: bool | None = parameter(None, "Whether the table's first row names its columns.", Flag())
    skip_rows: int | None = parameter(
        None, "The number of lines above the table, blank ones included.", Number(0, 10**6, whole=True)
    )
    delimiter: str | None = parameter(
        None, "What separates a text table's values: one character, tab or space.", Text(5)
    )
    decimal: str | None = parameter(None, "The decimal mark.", Choice(".", ","))
    id_column: str | None = parameter(
        None, "The column that identifies the rows, by name or by position from 0; or none.", Column()
    )
    label_columns: tuple[str, ...] | None = parameter(
        None, "Columns to carry to the result as labels, by name or by position from 0.", COLUMNS
    )
    columns: tuple[str, ...] | None = parameter(None, "The only columns to use as features.", COLUMNS)
    exclude_columns: tuple[str, ...] | None = parameter(None, "Columns to leave out altogether.", COLUMNS)
    matrix: str | None = parameter(
        None, "The sheet, array, vector field, layer or obsm entry that holds the data.", Text()
    )
    transpose: bool = parameter(False, "Embed the file's columns instead of its rows.", Flag())
    missing: str = parameter(
        "error",
        "What to do about an empty or NaN value: refuse the file, drop its row, or use its column's mean.",
        Choice("error", "drop", "mean"),
    )

    def given(self) -> dict[str, Any]:
        """Return, ready for JSON, the values that differ from the defaults."""
        values = {name: value for name, value in vars(self).items() if value != getattr(ReadOptions, name)}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


@dataclass(frozen=True)
class ResultOptions:
    format: str = parameter("json", "The result's format.", Choice(*RESULT_MEDIA_TYPES))
    include: tuple[str, ...] = parameter(
        (),
        "Further columns: each row's quality, and the PCA map.",
        ListOf(Choice("point_quality", "pca"), min_length=0, max_length=2),
    )
    escape: bool = parameter(
        True, "In CSV, put an apostrophe before text that a spreadsheet would run as a formula.", Flag()
    )


@dataclass(frozen=True)
class Limits:
    """What one file may cost."""

    max_bytes: int = 4 << 30  # of the file once it is decompressed, and of the decoded matrix
    memory_bytes: int = 8 << 30
    seconds: float = 120
