"""Only measurements are features, and every measurement is one."""

import base64
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.formats import files
from tests.formats.files import IDS, KINDS, NAMES, X, read, refusal, warning_codes

FRAME = pd.DataFrame(X, columns=NAMES)
RISING, DISTINCT, REPEATED = [3, 13, 14, 40, 41, 90], [40, 3, 90, 14, 13, 41], [2, 0, 1, 1, 0, 2]
WRITERS = {
    "csv": lambda frame: frame.to_csv(index=False),
    "json": lambda frame: frame.to_json(orient="records"),
    "parquet": lambda frame: files.written(frame.to_parquet),
}


def features_with(columns, writer="csv"):
    return read(WRITERS[writer](pd.DataFrame(columns).join(FRAME))).annotations.feature_names


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "columns",
    [
        {"Unnamed: 0.2": DISTINCT, "Unnamed: 0.1": RISING, "level_0": DISTINCT},
        {"X.1": RISING, "X": DISTINCT},
        {"...1": DISTINCT},
        {"#FID": REPEATED, "IID": DISTINCT},
        {"Patient No": DISTINCT, "subject": REPEATED},
        {"Nr.": RISING, "movieid": RISING},
        {
            "leiden_0.5": REPEATED,
            "SCT_snn_res.1.2": REPEATED,
            "kmeans": REPEATED,
            "hdbscan": [-1, 0, 0, 1, 1, -1],
        },
        {"batch": REPEATED, "zip": DISTINCT, "country_code": REPEATED},
        {"Chr": ["chr1"] * 6, "Start": RISING, "End": RISING, "Length": DISTINCT},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_numbers_that_measure_nothing(columns, writer):
    assert features_with(columns, writer) == NAMES


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "columns",
    [
        {"age": RISING, "rooms": REPEATED, "income": DISTINCT},
        {"X": RISING, "Y": DISTINCT},
        {"copy_number": DISTINCT, "lipid": DISTINCT, "NO": REPEATED, "lines_of_code": DISTINCT},
        {"Time": RISING, "Length": DISTINCT, "event": REPEATED},
        {"sample": X[:, 0], "kmeans_distance": DISTINCT, "batch_size": REPEATED},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_whole_numbers_that_are_measurements(columns, writer):
    assert features_with(columns, writer) == [*columns, *NAMES]


def test_a_cytometers_clock_is_no_marker():
    assert features_with({"Event #": RISING, "Time": X[:, 0], "FSC-A": DISTINCT}) == ["FSC-A", *NAMES]


@pytest.mark.parametrize("position", [0, 2])
def test_padded_codes_with_repeats_are_labels(position):
    frame, places = FRAME.copy(), ["02139", "10001", "02139", "94110", "10001", "10001"]
    frame.insert(position, "place", places)
    table = read(frame.to_csv(index=False))
    assert (table.annotations.feature_names, table.annotations.labels) == (NAMES, {"place": places})


def test_a_table_of_padded_numbers_keeps_them():
    assert read("p,q,r\n012,005,120\n012,017,003\n100,005,044\n").features[0].tolist() == [12, 5, 120]


def test_the_caller_can_make_any_numbers_features():
    content = FRAME.assign(batch=REPEATED).to_csv(index=False)
    assert read(content, columns="p,batch").annotations.feature_names == ["p", "batch"]
    assert read(content, label_columns=[]).annotations.feature_names == [*NAMES, "batch"]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("options", [{}, {"drop_first": True}, {"prefix": "", "prefix_sep": ""}])
def test_dummy_columns_are_features(writer, options):
    dummies = pd.get_dummies(pd.DataFrame({"kind": KINDS}), **options)
    assert features_with(dummies, writer) == [*dummies, *NAMES]


def test_a_few_flags_are_labels():
    assert features_with({"is_new": [True, False] * 3, "is_paid": [False, True, True] * 2}) == NAMES


@pytest.mark.parametrize(
    "cells", [["1.5-", "2", "3.25-"], ["(1.5)", "2", "(3.25)"], ["$(1.50)", "$2", "($3.25)"]]
)
def test_negatives_as_accountants_write_them(cells):
    table = read("p,debt\n" + "".join(f"0.5,{cell}\n" for cell in cells))
    assert (table.features[:, 1].tolist(), table.warnings) == ([-1.5, 2, -3.25], [])


def test_an_unnamed_class_is_pointed_out():
    content = "".join(f"{row}.5,0.{row},{row % 3}\n" for row in range(12))
    assert warning_codes(read(content)) == ["class_as_feature"]
    assert warning_codes(read(content, label_columns="column_2")) == []


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_what_pandas_says_of_its_columns_is_trusted(write):
    def table_of(frame):
        table = read(files.written(lambda file: write(frame, file)))
        assert (table.annotations.feature_names, table.warnings) == (NAMES, [])
        return table.annotations.ids, table.annotations.labels

    assert table_of(FRAME.assign(grade=pd.Categorical(REPEATED))) == (None, {"grade": REPEATED})
    assert table_of(FRAME.set_axis(pd.RangeIndex(101, 107))) == (list(range(101, 107)), {})
    assert table_of(FRAME.assign(id=IDS).iloc[[0, 1, 4]]) == (["007", "b", "e"], {})
    ids, labels = table_of(
        FRAME.assign(site=list("uuuvvv"), visit=[1, 2, 3] * 2).set_index(["site", "visit"])
    )
    assert (ids[:2], list(labels)) == (["u_1", "u_2"], ["site", "visit"])


def test_a_time_zone_that_the_machine_lacks():
    table = read(files.parquet({"p": [0.5], "seen": pa.array([0], pa.timestamp("s", "Mars/Olympus"))}))
    assert table.annotations.labels["seen"][0].startswith("1970-01-01 00:00:00")


@pytest.mark.parametrize(
    "axis",
    ["2019,2020,2021", "1990,2000,2015", "400.5,401.0,401.5", "4000,3998,3996", "1100.33,1100.67,1101.00"],
)
@pytest.mark.parametrize("first", ["", "country,"])
def test_a_header_of_years_or_wavelengths(axis, first):
    rows = FRAME.set_axis(IDS).to_csv(header=False, index=bool(first))
    table = read(f"{first}{axis}\n{rows}")
    assert (table.annotations.feature_names, table.features.tolist(), table.warnings) == (
        axis.split(","),
        X.tolist(),
        [],
    )


@pytest.mark.parametrize(
    "text",
    ["1,2,3\n9,4,7\n8,8,1\n", "1990,1995,2001\n1980,1984,1999\n", "100,200,300\n150,120,310\n90,260,200\n"],
)
def test_a_first_row_that_happens_to_rise_is_data(text):
    np.testing.assert_array_equal(read(text).features, np.loadtxt(io.StringIO(text), delimiter=","))


def test_a_header_of_uneven_times():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 4))).to_csv(header=False, index=False)
    table = read(f"0,2,8,24\n{rows}")
    assert (len(table.features), warning_codes(table)) == (9, ["header_guessed"])


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("id,p,q,r\n,cm,kg,m/s\n", NAMES),
        ("id,p,q,r\nunit,mm,mm,mm\n", NAMES),
        ("id,p,q,r\ns,c,c,c\nmeta,,,\n", NAMES),
        ("side,left,left,right\npart,arm,leg,arm\nid,,,\n", ["left_arm", "left_leg", "right_arm"]),
    ],
)
def test_further_header_rows(header, names):
    table = read(header + FRAME.set_axis([f"s{n}" for n in range(6)]).to_csv(header=False))
    assert (table.annotations.feature_names, table.features.tolist()) == (names, X.tolist())


def test_a_header_of_two_numbered_levels():
    frame = FRAME.set_axis(pd.MultiIndex.from_tuples([(1, 1), (1, 2), (2, 1)], names=["net", "node"]), axis=1)
    assert read(frame.to_csv()).features.tolist() == X.tolist()


def test_a_value_may_span_lines_that_have_commas():
    table = read('p,q,address\n0.5,1,"Flat 2\n12, High St, Leeds"\n1.5,2,York\n')
    assert table.annotations.labels == {"address": ["Flat 2\n12, High St, Leeds", "York"]}
    assert "quotation" in refusal('p,q,size\n0.5,1,"big\n1.5,2,small\n2.5,3,5"\n').detail


@pytest.mark.parametrize(
    ("labels", "color"),
    [
        ({"text": [f"note {n}" for n in range(80)], "topic": ["u", "v"] * 40}, "topic"),
        ({"site": ["u", "v"] * 40, "category": list("abcd") * 20}, "category"),
        ({"model": ["m"] * 80, "kind": ["u", "v"] * 40}, "kind"),
        ({"text": [f"note {n}" for n in range(80)]}, None),
    ],
)
def test_the_label_that_colours_the_map(labels, color):
    assert read(pd.DataFrame({"p": 0.5, **labels}).to_csv(index=False)).description["color_column"] == color


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "columns",
    [
        {"index": X[:, 0], "n_clusters": REPEATED, "number of classes": REPEATED, "class_count": REPEATED},
        {"X": RISING, "z": DISTINCT, "group_size": REPEATED, "cluster_size": DISTINCT},
        {"level_1": DISTINCT, "level_2": RISING, "atomic_number": RISING},
        {"SSC": X[:, 0], "Time": DISTINCT},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_measurements_under_names_that_might_mean_something_else(columns, writer):
    assert features_with(columns, writer) == [*columns, *NAMES]


def test_a_length_is_a_measurement_without_a_start():
    assert features_with({"chrom": ["chr1"] * 6, "length": DISTINCT}) == ["length", *NAMES]


def test_words_that_are_counted_are_features():
    words = sorted([first + second for first in "adz" for second in "abcdefghijklmnopq"] + ["group", "zip"])
    counts = pd.DataFrame(np.random.default_rng(0).poisson(1, (6, len(words))), columns=words)
    assert read(counts.to_csv(index=False)).annotations.feature_names == words


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    ("variable", "others"),
    [({"sex": ["male", "female"] * 3}, {"kind": KINDS}), ({"soil": ["dry", "wet"] * 3}, {})],
)
def test_a_lone_dummy_is_a_feature(writer, variable, others):
    encoded = pd.get_dummies(FRAME.assign(**variable), drop_first=True)
    assert read(WRITERS[writer](encoded.assign(**others))).annotations.feature_names == list(encoded)


@pytest.mark.parametrize("name", ["predicted_doublet", "qc_pass", "adult_male"])
def test_a_flag_among_text_is_no_dummy(name):
    frame = FRAME.assign(**{name: [True, False] * 3}, kind=KINDS, site=KINDS)
    assert read(frame.to_csv(index=False)).annotations.feature_names == NAMES


@pytest.mark.parametrize("index", [False, True])
def test_a_header_of_doses(index):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 4)), IDS, [0.1, 1, 10, 100])
    assert read(frame.to_csv(index=index)).features.tolist() == frame.to_numpy().tolist()


@pytest.mark.parametrize(
    "spell",
    [
        lambda row: str(row.tolist()),
        lambda row: f"Row(values={row.tolist()}, index=0)",
        lambda row: f"array('f', {row.tolist()})",
        lambda row: str(dict(enumerate(row.tolist()))),
        lambda row: str(row.tobytes()),
        lambda row: str(base64.urlsafe_b64encode(row.tobytes())),
        lambda row: "\\x" + row.tobytes().hex(),
    ],
)
def test_numbers_beside_printed_vectors_are_no_features(spell):
    vectors = np.random.default_rng(0).normal(size=(6, 9)).astype("<f4")
    column = pd.Series(list(map(spell, vectors)), IDS)
    assert read(pd.DataFrame({"n": DISTINCT, "ada": column}).to_csv()).features.tolist() == vectors.tolist()


def test_a_series_of_vectors_and_javascripts_typed_arrays():
    assert read(pd.Series(X.tolist(), IDS).to_csv()).features.tolist() == X.tolist()
    records = [{"n": 7, "embedding": dict(enumerate(row))} for row in X.tolist()]
    assert read(json.dumps(records)).features.tolist() == X.tolist()
