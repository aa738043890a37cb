"""The answer of a vector store that was not asked for its vectors is not mapped by its scores."""

import json

import pytest

from tests.formats import files
from tests.formats.files import IDS, X, read, refusal


def hits(score_name, **fields):
    return [{"id": name, score_name: 0.9 - row / 10, **fields} for row, name in enumerate(IDS)]


@pytest.mark.parametrize(
    "answer",
    [
        hits("score", text="note"),
        {"matches": hits("score", metadata={"year": 2020})},
        {"result": hits("score", version=3, payload={"price": 4.5})},
        {"hits": {"hits": hits("_score", _source={"pages": 12})}},
        {"code": 0, "data": hits("distance")},
        {"value": hits("@search.score", pages=12)},
    ],
)
def test_scores_are_no_vectors(answer):
    assert "include the vectors" in refusal(json.dumps(answer)).detail


def test_the_advice_works():
    content = files.parquet({"id": IDS, "_distance": X[:, 1], "p": X[:, 0]})
    assert "columns" in refusal(content).detail
    assert read(content, columns="p").features.tolist() == X[:, :1].tolist()
    assert read(json.dumps(hits("score", values=[0.5, 1.5]))).features.shape == (6, 2)


def test_a_score_among_measurements_is_one():
    assert read(json.dumps(hits("score", age=30))).annotations.feature_names == ["score", "age"]
