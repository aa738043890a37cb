import json

import pytest

from tests.formats.files import read, refusal
from tsne_formats.reading import read_upload


def test_an_envelope_gives_back_the_parameters_that_are_not_for_reading():
    body = {"data": [[1, 2, 0], [None, 4, 1], [5, 6, 1]], "missing": "drop", "label_columns": [2], "dof": 0.5}
    upload = read_upload(json.dumps(body).encode())
    assert upload.parameters == {"dof": 0.5}
    assert upload.table.description["given"] == {"missing": "drop", "label_columns": ["2"]}
    assert upload.table.features.tolist() == [[1, 2], [5, 6]]
    assert upload.table.annotations.labels == {"column_2": [0, 1, 1]}


def test_an_envelope_may_have_no_data():
    upload = read_upload(b'{"data_from": "abc", "missing": "drop"}')
    assert (upload.table, upload.parameters) == (None, {"data_from": "abc", "missing": "drop"})


def test_json_lines_may_be_one_line():
    assert read('{"id": "a", "vector": [1, 2]}\n').annotations.ids == ["a"]


def test_a_parameter_may_not_contradict_itself():
    assert refusal('{"data": [[1]], "missing": "drop"}', missing="mean").field == "missing"


def test_ids_and_labels_keep_their_types():
    annotations = read(
        '{"data": [[1], [2]], "ids": [1234567890123456789, 2], "labels": ["1", null]}'
    ).annotations
    assert (annotations.ids, annotations.labels) == ([1234567890123456789, 2], {"label": ["1", None]})


def test_csr_parts_stay_sparse():
    parts = {"data": [1, 2, 3], "indices": [999_999, 0, 0], "indptr": [0, 3, 3], "shape": [2, 10**6]}
    features = read(json.dumps({"data": parts})).features
    assert (features.shape, features.indices.tolist(), features.data.tolist()) == (
        (2, 10**6),
        [0, 999_999],
        [5, 1],
    )


@pytest.mark.parametrize(
    "value", ["NaN", "null", "Infinity", "-Infinity", "1e999", '"4"', '"abc"', "[4]", "true"]
)
def test_a_bad_value_is_named_by_row_and_column(value):
    error = refusal(f'{{"name": "NaN", "data": [[1, 2], [3, 4], [5, {value}]]}}')
    assert (error.field, error.row, error.column) == ("data", 2, 1)


def test_the_word_nan_stays_as_it_is_in_text():
    table = read('{"data": [[1], [NaN]], "labels": ["NaN", "a \\" NaN"]}', missing="drop")
    assert table.annotations.labels == {"label": ["NaN", 'a " NaN']}


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ('{"data": [[1, 2], [3]]}', "data", "Row 1 has 1 values"),
        ('{"data": [1, 2]}', "data", "Row 0 must be a list"),
        ('{"data": []}', "data", "no rows"),
        ('{"data": "1,2"}', "data", "wrong form"),
        ('{"data": [[1], [2]], "ids": ["a"]}', "ids", "has 1 values, but the data has 2"),
        ('{"data": [[1], [2]], "labels": {"k": [1, 2, 3]}}', "labels", "has 3 values"),
        ('{"data": [[1], [2]], "labels": [[1], [2]]}', "labels", "wrong form"),
        ('{"data": [[1, 2], [3, 4]', "data", "not valid JSON"),
        ("{'data': [[1, 2], [3, 4]]}", "data", "not valid JSON"),
        ('// exported\n{"data": [[1, 2, 3], [3, 4, 5]]}', "data", "not valid JSON"),
        ('{"v": [1, 2]}\n\n{"v": [1, 2}\n', "data", "Line 3 is not valid JSON"),
        ('{"vec": [1, 2]}\n{"w": 1}\n', "data", "Line 2, vector 'vec', column 0: the value is missing"),
        ('[{"a": 1}, {"a": "x"}, {"a": 3}]', "data", "Row 1, column 'a': 'x'"),
    ],
)
def test_a_malformed_body_is_explained(body, field, words):
    error = refusal(body)
    assert error.field == field
    assert words in error.detail
