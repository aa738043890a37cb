import csv
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from tsne_base.errors import InputError
from tsne_formats.options import ResultOptions
from tsne_formats.output.result import Result
from tsne_formats.output.writing import write_result
from tsne_formats.table import Annotations

POINTS = np.float32([[0.5, -1], [2, 3.25]])
RESULT = Result.of(
    Annotations(["007", "b", "c"], {"x": ["猫", None, 'a,"b"\n'], "n": [1, 2, None]}, dropped_rows=[1]),
    POINTS,
    point_quality=np.float32([1, 0.5]),
    pca=POINTS * 2,
)
INCLUDE = ("point_quality", "pca")


def csv_rows(result, **options):
    return list(
        csv.reader(io.StringIO(write_result(result, ResultOptions("csv", **options)).decode(), newline=""))
    )


def parquet_columns(result, **options):
    content = write_result(result, ResultOptions("parquet", **options))
    return pyarrow.parquet.ParquetFile(pa.BufferReader(content)).read().to_pydict()


def test_json():
    assert json.loads(write_result(RESULT, ResultOptions(include=INCLUDE))) == {
        "embedding": [[0.5, -1], [None, None], [2, 3.25]],
        "ids": ["007", "b", "c"],
        "labels": RESULT.labels,
        "point_quality": [1, None, 0.5],
        "pca": [[1, -2], [None, None], [4, 6.5]],
    }


def test_csv():
    assert csv_rows(RESULT, include=INCLUDE) == [
        ["id", "x", "y", "label_x", "n", "point_quality", "pca_x", "pca_y"],
        ["007", "0.5", "-1.0", "猫", "1", "1.0", "1.0", "-2.0"],
        ["b", "", "", "", "2", "", "", ""],
        ["c", "2.0", "3.25", 'a,"b"\n', "", "0.5", "4.0", "6.5"],
    ]


def test_parquet():
    assert parquet_columns(RESULT) == {
        "id": ["007", "b", "c"],
        "x": [0.5, None, 2],
        "y": [-1, None, 3.25],
        "label_x": RESULT.labels["x"],
        "n": [1, 2, None],
    }
    assert parquet_columns(Result(POINTS, labels={"mixed": [1, "a"]}))["mixed"] == ["1", "a"]


def test_npy():
    array = np.load(io.BytesIO(write_result(RESULT, ResultOptions("npy"))))
    np.testing.assert_array_equal(array, np.float32([[0.5, -1], [np.nan, np.nan], [2, 3.25]]), strict=True)
    with pytest.raises(InputError, match="only the coordinates"):
        write_result(RESULT, ResultOptions("npy", INCLUDE))


def test_placed_rows_carry_their_novelty():
    extras = {"novelty": np.float32([0.25]), "is_outlier": np.array([True])}
    result = Result.of(Annotations(dropped_rows=[0, 2]), np.float32([[1, 2, 3]]), **extras)
    assert json.loads(write_result(result, ResultOptions()))["is_outlier"] == [None, True, None]
    assert csv_rows(result)[::2] == [
        ["x", "y", "z", "novelty", "is_outlier"],
        ["1.0", "2.0", "3.0", "0.25", "true"],
    ]


def test_text_gives_back_the_very_same_coordinates():
    random = np.random.default_rng(0)
    points = (random.normal(size=(5000, 2)) * 10.0 ** random.integers(-40, 37, (5000, 2))).astype(np.float32)
    as_json = json.loads(write_result(Result(points), ResultOptions()))["embedding"]
    np.testing.assert_array_equal(np.float32(as_json), points)
    np.testing.assert_array_equal(np.float32(csv_rows(Result(points))[1:]), points)


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-1+1", "@cmd", "\t=1", " =1", "\r=1"])
def test_a_formula_stays_text_in_csv(text):
    result = Result(POINTS, [text, "-5"], {text: [text, -5]})
    assert csv_rows(result) == [
        ["id", "x", "y", f"'{text}"],
        [f"'{text}", "0.5", "-1.0", f"'{text}"],
        ["-5", "2.0", "3.25", "-5"],
    ]
    assert csv_rows(result, escape=False)[1][0] == text
