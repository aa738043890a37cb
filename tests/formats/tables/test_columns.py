"""Which columns are features, ids and labels; missing values; metadata; matching columns by name."""

import numpy as np
import pytest
import scipy.sparse

from tests.formats import files
from tests.formats.files import dense, read, refusal, warning_codes
from tsne_base.errors import InputError
from tsne_formats.columns.alignment import match_columns
from tsne_formats.table import Annotations

TABLE = "id,a,b,class,site\n007,1.5,2,0,x\n1234567890123456789,3,4,1,y\n1e3,5,6,0,\n"


def roles(text, **parameters):
    description = read(text, **parameters).description
    return tuple(
        description[key] for key in ("id_column", "feature_columns", "label_columns", "excluded_columns")
    )


def test_ids_stay_as_typed_and_labels_get_their_types():
    annotations = read(TABLE).annotations
    assert annotations.ids == ["007", "1234567890123456789", "1e3"]
    assert annotations.labels == {"class": [0, 1, 0], "site": ["x", "y", None]}
    assert Annotations.from_bytes(annotations.to_bytes()) == annotations


@pytest.mark.parametrize(
    ("cells", "labels"),
    [("0.5 2 NA", [0.5, 2, None]), ("01 02 10", ["01", "02", "10"]), ("1.1 1.10 2", ["1.1", "1.10", "2"])],
)
def test_a_label_becomes_a_number_only_if_nothing_is_lost(cells, labels):
    assert (
        read("a,label\n" + "".join(f"5,{cell}\n" for cell in cells.split())).annotations.labels["label"]
        == labels
    )


@pytest.mark.parametrize(
    "text",
    [
        'price,share\n"$1,234.50",12.3%\n($5.00),7%\n$0.25,-0.5%\n',
        '"$1,234.50",12.3%\n-$5.00,7%\n $ 0.25 ,-0.5%\n',
        "Preis;Anteil\n1.234,50 €;12,3 %\n-5,00 €;7 %\n0,25\u00a0€;-0,5 %\n",
    ],
)
def test_money_and_percentages_are_the_numbers_that_a_sheet_holds(text):
    table = read(text)
    assert table.features.tolist() == [[1234.5, 0.123], [-5, 0.07], [0.25, -0.005]]
    assert not table.warnings


def test_percentages_can_name_columns_and_be_labels():
    table = read("2.5%,50%,97.5%,class\n1.5,2,3,5%\n4,5.5,6,10%\n")
    assert table.annotations.feature_names == ["2.5%", "50%", "97.5%"]
    assert table.annotations.labels == {"class": ["5%", "10%"]}


@pytest.mark.parametrize("codes", [["007", "120", "012"], [str(10**18 + n) for n in (5, 9, 2)]])
def test_a_first_column_of_codes_is_the_id(codes):
    table = read("sku,a\n" + "".join(f"{code},{row}.5\n" for row, code in enumerate(codes)))
    assert table.annotations.ids == codes
    assert table.features.tolist() == [[0.5], [1.5], [2.5]]


@pytest.mark.parametrize(
    ("name", "role"),
    [
        *((name, 0) for name in ("ID", "sample_id", "Patient ID", "userId", "index", "编号")),
        *((name, 1) for name in ("grid", "acid", "refractive index", "classical", "ID1")),
        *((name, 2) for name in ("label", "Class", "target", "true_label", "cluster_id", "类别")),
    ],
)
def test_what_a_numeric_column_is_by_its_name(name, role):
    assert name in (roles(f"a,{name}\n0.5,7\n1.5,3\n")[role] or ())


@pytest.mark.parametrize(
    ("first_column", "is_id"), [("1 2 3", True), ("0 1 2", True), ("1.0 2.0 3.0", True), ("1 2 4", False)]
)
def test_a_first_column_that_counts_the_rows_is_the_id(first_column, is_id):
    table = read("".join(f"{cell},0.5,7\n" for cell in first_column.split()))
    assert (table.annotations.ids, table.features.shape[1]) == (
        first_column.split() if is_id else None,
        3 - is_id,
    )


def test_a_named_id_beats_an_index():
    assert roles(",a,id\n0,0.5,x\n1,1.5,y\n2,1,z\n") == ("id", ["a"], [], ["column_0"])


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"id_column": "site"}, ("site", ["a", "b"], ["id", "class"], [])),
        ({"id_column": "none"}, (None, ["id", "a", "b"], ["class", "site"], [])),
        ({"label_columns": "b,class"}, ("id", ["a"], ["b", "class"], ["site"])),
        ({"label_columns": [-1, 3]}, ("id", ["a", "b"], ["class", "site"], [])),
        ({"columns": "b,class"}, ("id", ["b", "class"], ["site"], ["a"])),
        ({"exclude_columns": "a,site"}, ("id", ["b"], ["class"], ["a", "site"])),
    ],
)
def test_parameters_override_the_guesses(parameters, expected):
    assert roles(TABLE, **parameters) == expected


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"label_columns": "sight"}, "no column 'sight'. Give one of 'id', 'a'"),
        ({"id_column": 5}, "from 0 to 4"),
        ({"columns": "a", "exclude_columns": "1"}, "another role"),
        ({"columns": "site"}, "'x' is not a number"),
    ],
)
def test_parameters_that_cannot_be_honoured(parameters, words):
    assert words in refusal(TABLE, **parameters).detail


@pytest.mark.parametrize(
    ("text", "parameters", "code"),
    [
        ("a,dose\n5,12 mg\n7,3.5 mg\n", {}, "numbers_as_text"),
        ("a,b\n5,\n7,\n", {}, "empty_columns"),
        ("id,a\nx,5\nx,7\n", {}, "repeated_ids"),
        (TABLE, {"label_columns": "site"}, "label_as_feature"),
        (TABLE, {"transpose": True}, "labels_left_out"),
    ],
)
def test_a_guess_that_could_mislead_comes_with_a_warning(text, parameters, code):
    assert warning_codes(read(text, **parameters)) == [code]


def test_transpose_swaps_ids_and_names():
    annotations = read("c1\tc2\ng1\t5\t2\ng2\t3\t4\ng3\t0\t0\n", transpose=True).annotations
    assert (annotations.ids, annotations.feature_names) == (["c1", "c2"], ["g1", "g2", "g3"])


def with_gaps(layout):
    matrix = np.array([[1, 0], [np.nan, 4], [5, 2], [0, np.nan]])
    return {
        "csv": "a,b\n1,0\n?,4\n5,2\n0,\n",
        "npy": files.npy(matrix),
        "sparse": files.written(lambda file: scipy.sparse.save_npz(file, scipy.sparse.csr_array(matrix))),
    }[layout]


@pytest.mark.parametrize("layout", ["csv", "npy", "sparse"])
def test_missing_values(layout):
    assert refusal(with_gaps(layout)).row == 1
    assert dense(read(with_gaps(layout), missing="mean")).tolist() == [[1, 0], [2, 4], [5, 2], [0, 2]]
    table = read(with_gaps(layout), "w\nx\ny\nz\n", missing="drop", id_column="label")
    assert (dense(table).tolist(), table.description["dropped_rows"]) == ([[1, 0], [5, 2]], [1, 3])
    assert (table.annotations.kept_ids(), table.annotations.input_rows(2).tolist()) == (["w", "y"], [0, 2])


@pytest.mark.parametrize(
    ("matrix", "missing", "words"),
    [
        ([[1, np.inf], [2, 3]], "drop", "Row 0, column 1: inf is not a finite"),
        ([[1, np.nan], [2, np.nan]], "drop", "Every row"),
        ([[1, np.nan], [2, np.nan]], "mean", "column 1"),
    ],
)
def test_what_missing_cannot_mend(matrix, missing, words):
    assert words in refusal(files.npy(np.array(matrix)), missing=missing).detail


THREE_ROWS = "id,a\nx,0.5\ny,1.5\nz,2.5\n"


@pytest.mark.parametrize(
    ("metadata", "labels"),
    [
        ("5\n0\n4\n", {"label": [5, 0, 4]}),
        ("one, two\n\nthree\n\n", {"label": ["one, two", None, "three"]}),
        ("species\ncat\ndog\ncat\n", {"species": ["cat", "dog", "cat"]}),
        ("word\tcount\ncat\t3\ndog\t4\nfox\t5\n", {"word": ["cat", "dog", "fox"], "count": [3, 4, 5]}),
        ('word\tn\nthe\t3\n"\t4\nof\t5\n', {"word": ["the", '"', "of"], "n": [3, 4, 5]}),
        (",k\nz,3\nx,1\ny,2\n", {"k": [1, 2, 3]}),
        ("k\nz\t3\nx\t1\ny\t2\n", {"k": [1, 2, 3]}),
        (files.parquet({"k": ["1", "2", "3"], "id": ["z", "y", "x"]}), {"k": ["3", "2", "1"]}),
        (files.workbook(sheet=[["k"], [1], [2], [3]]), {"k": [1, 2, 3]}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_metadata_gives_labels(metadata, labels):
    annotations = read(THREE_ROWS, metadata).annotations
    assert (annotations.ids, annotations.labels) == (["x", "y", "z"], labels)


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ("a\nb\n", "has 2 rows, but the data has 3"),
        ("1\n2\n3\n4\n", "has 4 rows, but the data has 3"),
        ("cat\ndog\ncat\ndog\n", "has 4 rows, but the data has 3"),
        ("word\tcount\ncat\t3\ndog\t4\n", "has 2 rows below its header"),
        ("id,k\nx,1\ny,2\nw,3\n", "but not 'z'"),
        ("a\tb\n1\t2\n3\n5\t6\n", "same number of values"),
        ("\n", "empty"),
    ],
)
def test_metadata_that_does_not_fit(metadata, words):
    error = refusal(THREE_ROWS, metadata)
    assert error.field == "metadata"
    assert words in error.detail


def test_new_rows_are_matched_to_a_map_by_name():
    table = read("b,a\n5,2\n")
    assert match_columns(table, ["a", "b"]).features.tolist() == [[2, 5]]
    assert match_columns(table, None).features.tolist() == [[5, 2]]
    with pytest.raises(InputError, match=r"lack 'c'.*has no 'b'"):
        match_columns(table, ["a", "c"])


@pytest.mark.parametrize(
    ("old", "parameters", "new", "numbers"),
    [
        (
            "a,b,year\n5,2,1990\n",
            {"label_columns": "year", "exclude_columns": "b"},
            "year,a,b\n1991,7,3\n",
            [[7]],
        ),
        ("a,b\n5,2\n", {}, "a,b\n1,2\n2,5\n3,1\n", [[1, 2], [2, 5], [3, 1]]),
        ("5,2\n", {}, "1,2\n2,5\n3,1\n", [[1, 2], [2, 5], [3, 1]]),
        ("1,2,0\n2,5,1\n3,1,0\n", {"label_columns": "2"}, "4,9,1\n", [[9]]),
        ("1,2,0\n2,5,1\n3,1,0\n", {}, "9,1\n", [[9, 1]]),
        (
            files.h5ad({"layers/a": files.X}),
            {"matrix": "a"},
            files.h5ad({"X": -files.X, "layers/a": files.X}),
            files.X,
        ),
    ],
    ids=["roles", "no counter", "unnamed", "by position", "features alone", "layer"],
)
def test_new_rows_are_read_as_their_map_was(old, parameters, new, numbers):
    np.testing.assert_array_equal(read(new, like=read(old, **parameters).description).features, numbers)
