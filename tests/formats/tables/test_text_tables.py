"""A file as it is really saved reads as a clean one does, and one that cannot be trusted is refused."""

import numpy as np
import pytest

from tests.formats.files import read, refusal, warning_codes

NUMBERS = [[1.5, 20], [-2.25, 4], [3, 0.5]]


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1.5,20\n-2.25,4\n3,0.5",
        "a;b\r\n1,5;20\r\n-2,25;4\r\n3;0,5\r\n",
        'a,b\r"1,5",20\r"-2,25",4\r3,"0,5"\r',
        "sep=;\na;b\n1.5;20\n−2.25;4\n3;.5\n",
        "\n\na,b\n1.5,20\n\n,\n-2.25,4\n   \n3,0.5\n,\n",
        "Results of run 3\nExported,2024\n\na,b\n1.5,20\n-2.25,4\n3,0.5\n",
        "2024\na,b\n1.5,20\n-2.25,4\n3,0.5\n",
        "My own data\nid a b\nx 1.5 20\ny -2.25 4\nz 3 0.5\n",
        "t,a,b\nIn 1999 we had 3 or 4,1.5,20\nIn 2000 we had 5 or 6,-2.25,4\nIn 2001 we had 7 or 8,3,0.5\n",
        "Results,\n,\na,b\n1.5,20\n-2.25,4\n3,0.5\n",
        "Lengths, by site\n\na,b\n1.5,20\n-2.25,4\n3,0.5\n",
        "# made by a script\n# a b\n1.5 20\n-2.25 4\n3 0.5\n",
        "a,b,\n1.5,20,\n-2.25,4,\n3,0.5,\n",
        "a,b\n1.5,20,\n-2.25,4,,\n3,0.5\n",
        "a,b\n1.5,20,\n-2.25,4,\n3,0.5,\n",
        ' a , "b"\n 1.5 , 20\n-2.25 ,  4 \n3\t,0.5\n',
        "     a     b\n   1.5    20\n -2.25 \t  4  \n     3   0.5\n",
        "a|b\n1.5|20\n-2.25|4\n3|5e-1\n",
        ",a,b\n0,1.5,20\n5,-2.25,4\n9,3,0.5\n",
        "Unnamed: 0,a,b\n0,1.5,20\n5,-2.25,4\n9,3,0.5\n",
        '"a" "b"\n"Mazda RX4" 1.5 20\n"Fiat  128" -2.25 4\n"Valiant" 3 0.5\n',
        "a\tb\n4\t1.5\t20\n8\t-2.25\t4\n9\t3\t0.5\n",
        'a,b,note\n1.5,20,"two\nlines, ""quoted"""\n-2.25,4,5" disk\n3,0.5,x\n',
    ],
)
def test_ways_of_saving_one_table(text):
    table = read(text)
    assert (table.features.tolist(), table.annotations.feature_names) == (NUMBERS, ["a", "b"])
    assert table.warnings == []


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8-sig", ["花萼长度", "Größe", "😀"]),
        ("utf-16", ["花萼长度", "Größe", "😀"]),
        ("gbk", ["花萼长度", "花萼宽度", "山鸢尾"]),
        ("cp1252", ["Größe", "Durée", "Zürich café"]),
    ],
)
def test_encodings_that_excel_writes(encoding, words):
    text = f"{words[0]};{words[1]};label\r\n" + f"1,5;2;{words[2]}\r\n" * 3
    for given in (None, encoding):
        table = read(text.encode(encoding), encoding=given)
        assert [*table.annotations.feature_names, table.annotations.labels["label"][0]] == words
        assert warning_codes(table) == ["encoding_guessed"] * (
            given is None and not encoding.startswith("utf")
        )


@pytest.mark.parametrize("word", ["é", "°C", "→", "✅", "α-β"])
def test_the_shortest_utf8_is_not_taken_for_something_else(word):
    assert read(f"a,k\n5,{word}\n").annotations.labels == {"k": [word]}


@pytest.mark.parametrize("encoding", ["ascii", "no-such-thing", "zlib"])
def test_an_encoding_that_does_not_fit_is_refused(encoding):
    assert refusal("é,b\n1,2\n", encoding=encoding).field == "encoding"


def test_the_description_says_what_was_decided():
    assert read("Title\n\nid;a;b;class\nx;1,5;2;0\ny;3;4;1\n").description == {
        "input_format": "csv",
        "encoding": "utf-8",
        "delimiter": ";",
        "decimal": ",",
        "header": True,
        "skip_rows": 2,
        "n_rows": 2,
        "n_features": 2,
        "sparse": False,
        "id_column": "id",
        "label_columns": ["class"],
        "color_column": "class",
        "scale_columns": [],
        "distances": False,
        "metadata_match": None,
        "feature_columns": ["a", "b"],
        "excluded_columns": [],
        "transpose": False,
        "missing": "error",
        "has_metadata": False,
        "given": {},
        "n_dropped_rows": 0,
        "dropped_rows": [],
    }


@pytest.mark.parametrize(
    ("text", "parameters", "numbers"),
    [
        ("7,8\n5,2\n3,4\n", {"header": True}, [[5, 2], [3, 4]]),
        ("0,1\n0.5,2\n", {"header": False}, [[0, 1], [0.5, 2]]),
        ("9,9\n\n5,2\n3,4\n", {"skip_rows": 2}, [[5, 2], [3, 4]]),
        ("5:2\n3:4\n", {"delimiter": ":"}, [[5, 2], [3, 4]]),
        ("5,2\n3,4\n", {"delimiter": "tab", "decimal": ","}, [[5.2], [3.4]]),
        ("1,234\t5\n2,345\t6\n", {"decimal": ","}, [[1.234, 5], [2.345, 6]]),
        ("1,234\t5\n2,345\t6\n", {"decimal": "."}, [[1234, 5], [2345, 6]]),
        ("1.234,5;7\n2 345,5;1.000\n", {}, [[1234.5, 7], [2345.5, 1000]]),
        ("5\n6\n8\n", {}, [[5], [6], [8]]),
        ("5,6,7", {}, [[5, 6, 7]]),
        ("a,b\ntrue,false\nfalse,false\n", {}, [[1, 0], [0, 0]]),
    ],
)
def test_parameters_and_small_cases(text, parameters, numbers):
    assert read(text, **parameters).features.tolist() == numbers


@pytest.mark.parametrize(
    ("first_line", "is_header", "doubted"),
    [
        (",0,1,2,3", True, False),
        ("id,400,410,420,430", True, False),
        ("name,a,b,c,2020", True, True),
        ("country,2019,2020,2021,2022", True, False),
        ("w,7,3,9,4", False, False),
    ],
)
def test_a_first_row_with_numbers_in_it(first_line, is_header, doubted):
    table = read(f"{first_line}\nx,0.5,1,4,2\ny,2.5,0,3,3\n")
    assert (table.description["header"], warning_codes(table)) == (is_header, ["header_guessed"] * doubted)
    assert len(table.features) == 3 - is_header


@pytest.mark.parametrize("line", [2, 3, 900])
@pytest.mark.parametrize(
    ("cell", "remedy"),
    [
        ("1.5x", "exclude_columns"),
        ("1_0", "label_columns"),
        ("", "missing"),
        ("NA", "missing"),
        ("inf", "Correct"),
    ],
)
def test_one_bad_cell_does_not_make_its_column_a_label(line, cell, remedy):
    lines = ["a,b", *["0.5,1.5"] * 1000]
    lines[line - 1] = f"0.5,{cell}"
    error = refusal("\n".join(lines))
    assert f"Line {line}, column 'b'" in error.detail
    assert repr(cell) in error.detail
    assert remedy in error.detail
    assert (error.row, error.column) == (line - 2, "b")


@pytest.mark.parametrize(
    "first_line",
    [
        "1.5,abc,2.5,x",
        "1.5,2.5",
        "1.5",
        "1.5,,2.5,x",
        "1.5;2.5;3.5;x",
        "1.5,2.5,3.5,x,9",
        "~1.5,~2.5,~3.5,x",
    ],
)
def test_a_damaged_first_row_is_neither_a_title_nor_a_header(first_line):
    assert refusal(first_line + "\n" + "0.5,1.5,2.5,x\n" * 5).detail.startswith("Line 1")


@pytest.mark.parametrize("stem", ["id_", "cluster_"])
def test_a_value_that_sounds_like_a_name_makes_no_header(stem):
    table = read("".join(f"{stem}{number},0.5,1.5\n" for number in range(3)), f"{stem}7\n{stem}8\n{stem}9\n")
    assert (len(table.features), table.warnings) == (3, [])


def test_a_title_with_no_header_below_it_is_skipped_with_a_warning():
    table = read("Measurements\n0.5,1.5\n2.5,3.5\n")
    assert (len(table.features), warning_codes(table)) == (2, ["title_skipped"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n1,2\n\n3,4\n5\n7,8\n", "Line 5 should have 2 values"),
        ("a,b\n1,2\n3,4\n5,6,7\n7,8\n", "Line 4 should have 2 values"),
        ("k,a,b\ns1,ERR,ERR\ns2,1.5,2\ns3,3.5,4\n", "Line 2, column 'a': 'ERR'"),
        ('a,k\n5,x\n2,"y\n3,z\n4,w\n', "Line 3 opens a quotation"),
        ("a;b\n1,5;2,5\n2,5;3.5\n1,5;1,5\n", "decimal"),
        ("1,234\t5\n2,345\t6\n", "decimal mark or a thousands separator"),
        ("a;b\n1.234;5\n987;6\n", "decimal mark or a thousands separator"),
        ("a,b\n1.5,2,3\n2.5,3,4\n", "has 2 names, but the rows have 3"),
        ("value\n1,5\n2,25\n", "one with a decimal comma"),
        ("s1,,\ns2,2,3\ns3,5,6\n", "Line 1, column 1: the value is missing"),
        ("a,b\n", "no rows"),
        ("a,b\nx,y\nz,w\n", "no column of numbers"),
        ("3 2\nthe 0.5 1\nof 2 3\n", "promises 3 words, but 2 follow"),
    ],
)
def test_what_cannot_be_trusted_is_refused(text, words):
    assert words in refusal(text).detail


@pytest.mark.parametrize("count_line", ["", "7 2\n"])
def test_a_vocabulary_keeps_every_word(count_line):
    words = ["the", '"', ",", "#", "1990", "nan", "of"]
    table = read(count_line + "".join(f"{word} 0.5 {number}.5 \n" for number, word in enumerate(words)))
    assert (table.annotations.ids, table.features.shape) == (words, (7, 2))
    assert table.description["input_format"] == ("word2vec" if count_line else "glove")


def test_a_row_of_totals_is_left_out_only_if_it_adds_up():
    table = read("k,a,b\nx,1,2.5\ny,3,4\nTotal,4,6.5\n")
    assert (table.annotations.labels, warning_codes(table)) == ({"k": ["x", "y"]}, ["totals_row"])
    assert len(read("k,a,b\nx,1,2.5\ny,3,4\ntotal,9,1\n").features) == 3


@pytest.mark.parametrize(
    ("cell", "words"), [("oops", "'oops' is not a number"), ("", "missing"), ('1,"x', "quotation")]
)
def test_a_fault_deep_in_a_large_file_is_found(cell, words):
    row = ",".join(["0.123456789"] * 9)
    lines = [f"{row},{row},1.5,x"] * 6000
    lines[5000] = f"{row},{row},{cell}" + ",x" * ('"' not in cell)
    error = refusal("\n".join(lines))
    assert error.detail.startswith("Line 5001")
    assert words in error.detail


def test_columns_are_judged_by_all_their_rows_and_not_the_first_few():
    rows = [f"{number if number < 1500 else 7},{'' if number < 1500 else 2},0.5" for number in range(2000)]
    table = read("\n".join(["a,b,c", *rows]), missing="mean")
    assert table.annotations.ids is None
    np.testing.assert_array_equal(table.features[[0, -1]], [[0, 2, 0.5], [7, 2, 0.5]])
