"""Labels stay with their rows."""

import pandas as pd
import pytest

from tests.formats import files
from tests.formats.files import read, refusal, warning_codes

NAMES = ["w", "x", "y", "z"]
NUMBERS = [907, 15, 388, 42]
KINDS = ["oak", "elm", "elm", "ash"]
FEATURES = {"p": [0.5, 1.5, 2.5, 3.5], "q": [4.5, 1, 7, 2]}
BARE = "0.5,1\n1.5,4\n2.5,2\n3.5,9\n"


def csv(columns, rows=(0, 1, 2, 3), index=False):
    return pd.DataFrame(columns).iloc[list(rows)].reset_index(drop=True).to_csv(index=index)


@pytest.mark.parametrize("keys", [NAMES, NUMBERS], ids=["text", "numbers"])
@pytest.mark.parametrize(
    ("ours", "theirs"), [("tree", "tree"), ("tree", "trunk"), ("id", "trunk"), ("tree", "id")]
)
@pytest.mark.parametrize("index", [False, True], ids=["plain", "with row numbers"])
def test_a_shared_column_joins_whatever_its_name_or_place(keys, ours, theirs, index):
    data = csv({**FEATURES, ours: keys}, index=index)
    table = read(data, csv({"kind": KINDS, theirs: keys}, (3, 0, 2, 1), index))
    assert (table.annotations.labels["kind"], table.annotations.feature_names) == (KINDS, ["p", "q"])
    assert table.description["metadata_match"] == {
        "by": "column",
        "data_column": ours,
        "metadata_column": theirs,
    }


def test_metadata_may_describe_more_rows_than_there_are():
    table = read(csv({"id": NAMES, **FEATURES}, (2, 0)), csv({"id": NAMES, "kind": KINDS}))
    assert table.annotations.labels == {"kind": ["elm", "oak"]}


def test_several_rows_may_share_a_row_of_metadata():
    table = read(csv({"kind": KINDS, **FEATURES}), "kind,leaf\nash,long\noak,lobed\nelm,oval\n")
    assert table.annotations.labels == {"kind": KINDS, "leaf": ["lobed", "oval", "oval", "long"]}


def test_ids_agree_across_formats():
    metadata = files.written(pd.DataFrame({"kind": KINDS}, map(float, NUMBERS)).iloc[::-1].to_parquet)
    assert read(csv({"id": NUMBERS, **FEATURES}), metadata).annotations.labels == {"kind": KINDS}


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        (NAMES, ["a", "b", "c", "d"], "it has 'a', and the data has 'w'"),
        (NAMES, ["z", "y", "x", "v"], "but not 'w'"),
        (NAMES, ["z", "y", "x", "x"], "but not 'w'"),
        (["a.1", "b.1", "c.1", "d.1"], ["d-1", "c-1", "b-1", "a-1"], "'a-1' for 'a.1'"),
        (["007", "008", "012", "031"], [31, 12, 8, 7], "'7' for '007'"),
        ([1, 2, 3, 4], [5, 4, 3, 2], "but not '1'"),
    ],
)
@pytest.mark.parametrize("name", ["id", "sample"])
def test_ids_that_differ_are_refused_with_an_example(ours, theirs, words, name):
    error = refusal(csv({name: ours, **FEATURES}), csv({name: theirs, "kind": KINDS}))
    assert (error.code, words in error.detail) == ("metadata_mismatch", True)


def test_the_advised_way_to_match_by_position_works():
    data, metadata = csv({"id": NAMES, **FEATURES}), csv({"barcode": list("abcd"), "kind": KINDS})
    assert "exclude_columns" in refusal(data, metadata).detail
    table = read(data, metadata, exclude_columns="barcode")
    assert (table.annotations.labels, table.description["metadata_match"]["by"]) == (
        {"kind": KINDS},
        "position",
    )


@pytest.mark.parametrize("other", [{"rank": [2, 0, 3, 1]}, {"barcode": NAMES}, {"title": NAMES}])
def test_row_numbers_are_no_ids(other):
    table = read(csv(FEATURES, index=True), csv({"kind": KINDS, **other}))
    assert (table.annotations.labels["kind"], table.description["metadata_match"]["by"]) == (
        KINDS,
        "position",
    )


def test_a_measurement_that_both_files_report_stays_a_feature():
    table = read(csv({**FEATURES, "reads": NUMBERS}), csv({"kind": KINDS, "reads": NUMBERS}))
    assert table.annotations.feature_names == ["p", "q", "reads"]


@pytest.mark.parametrize(
    ("metadata", "labels"),
    [
        ("word\tn\nof\t9\nword\t8\nn\t7\nto\t6\n", {"word": ["of", "word", "n", "to"], "n": [9, 8, 7, 6]}),
        ('text\tn\na\t1\n"b c\t1\nd"\t2\ne\t2\n', {"text": ["a", '"b c', 'd"', "e"], "n": [1, 1, 2, 2]}),
        ('text\tn\na\t1\n"b\nc"\t1\nd\t2\ne\t2\n', {"text": ["a", "b\nc", "d", "e"], "n": [1, 1, 2, 2]}),
        ("# Exported today\nk,n,\nu,1,\nv,1,\nu,2,\nv,2,\n", {"k": list("uvuv"), "n": [1, 1, 2, 2]}),
        ("Ash, a\nElm, b\nOak, c\nYew, d\n", {"label": ["Ash, a", "Elm, b", "Oak, c", "Yew, d"]}),
    ],
)
def test_the_projectors_metadata(metadata, labels):
    table = read(BARE, metadata)
    assert (table.annotations.labels, table.warnings) == (labels, [])


def test_a_spare_line_that_may_not_be_a_header_is_pointed_out():
    assert warning_codes(read(BARE, "<unk>\nof\nto\nin\nat\n")) == ["header_guessed"]
    assert warning_codes(read(BARE, "tree\noak\nelm\nelm\nash\n")) == []


SHUFFLED = (3, 0, 2, 1)


@pytest.mark.parametrize("name", ["id", "tree"])
def test_a_column_of_partners_yields_to_the_ids(name):
    metadata = csv({"partner_id": NAMES[::-1], name: NAMES, "kind": KINDS}, SHUFFLED)
    assert read(csv({name: NAMES, **FEATURES}), metadata).annotations.labels["kind"] == KINDS


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (NUMBERS, [f"{number}.00" for number in NUMBERS]),
        ([-1, -2, -7, -9], [-1.0, -2.0, -7.0, -9.0]),
        ([0.25, 0.5, 1.75, 9], [0.25, 0.5, 1.75, 9]),
        ([f"2024-05-0{day}" for day in "1234"], [f"2024-05-0{day} 00:00:00" for day in "1234"]),
    ],
)
def test_a_key_that_is_typed_differently(ours, theirs):
    table = read(csv({**FEATURES, "at": ours}), csv({"kind": KINDS, "at": theirs}, SHUFFLED))
    assert table.annotations.labels["kind"] == KINDS


@pytest.mark.parametrize("visits", [["a", "b", "a", "b"], [1, 2, 1, 2]])
def test_two_columns_may_name_a_row_together(visits):
    keys = {"site": ["u", "u", "v", "v"], "visit": visits}
    table = read(csv({**keys, **FEATURES}), csv({**keys, "kind": KINDS}, SHUFFLED))
    assert table.annotations.labels["kind"] == KINDS
    assert table.description["metadata_match"]["data_column"] == "site, visit"


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"tree": NUMBERS}, {"tree": ["907", "015", "388", "042"]}),
        ({"tree": NUMBERS}, {"tree": [907, 15, 388, 43]}),
        ({"photo": NAMES}, {"file": [f"img/{name}.png" for name in NAMES]}),
        ({"site": ["u", "u", "v", "v"]}, {"site": ["u", "u", "v", "v"]}),
    ],
)
def test_position_is_not_used_against_the_evidence(ours, theirs):
    error = refusal(csv({**FEATURES, **ours}), csv({"kind": KINDS, **theirs}, SHUFFLED))
    assert error.code == "metadata_mismatch"


def test_ids_that_count_the_rows_and_a_column_that_may_be_them():
    data, metadata = csv({"id": [1, 2, 3, 4], **FEATURES}), csv({"kind": KINDS, "n": [1, 2, 3, 4]}, SHUFFLED)
    assert "id_column" in refusal(data, metadata).detail
    assert read(data, metadata, id_column="n").annotations.labels["kind"] == KINDS
    by_position = read(data, metadata, label_columns="kind,n")
    assert by_position.annotations.labels["kind"] == [KINDS[row] for row in SHUFFLED]


def test_spare_rows_may_repeat():
    metadata = csv({"tree": [*NAMES, "", ""], "kind": [*KINDS, "yew", "fir"]}, (5, 4, *SHUFFLED))
    assert read(csv({"tree": NAMES, **FEATURES}), metadata).annotations.labels["kind"] == KINDS


@pytest.mark.parametrize("delimiter", " |")
def test_metadata_with_spaces_or_bars(delimiter):
    metadata = csv({"id": NUMBERS, "kind": KINDS}, SHUFFLED).replace(",", delimiter)
    assert read(csv({"id": NUMBERS, **FEATURES}), metadata).annotations.labels == {"kind": KINDS}


def test_a_series_as_metadata():
    assert read(BARE, pd.Series(KINDS).to_csv()).annotations.labels == {"0": KINDS}


@pytest.mark.parametrize("labels", [["1 bed", "2 beds", "3 beds", '4 "beds'], ["a|b", "a|c", "b|c", "a|b"]])
def test_spaces_and_bars_inside_one_label(labels):
    assert read(BARE, "\n".join(labels)).annotations.labels == {"label": labels}


@pytest.mark.parametrize("keys", [NAMES, NUMBERS])
@pytest.mark.parametrize("parameters", [{"columns": "p,q"}, {"label_columns": "kind"}])
def test_a_key_joins_though_the_caller_names_other_columns(keys, parameters):
    metadata = csv({"tree": keys, "kind": KINDS}, SHUFFLED)
    table = read(csv({**FEATURES, "tree": keys}), metadata, **parameters)
    assert (table.annotations.labels["kind"], table.annotations.feature_names) == (KINDS, ["p", "q"])


def test_reordering_by_row_numbers_is_pointed_out():
    data, kinds = csv(FEATURES, index=True), pd.DataFrame({"kind": KINDS})
    table = read(data, kinds.iloc[list(SHUFFLED)].to_csv())
    assert (table.annotations.labels["kind"], warning_codes(table)) == (KINDS, ["row_numbers_matched"])
    assert read(data, kinds.to_csv()).warnings == []
