"""Distances are read as people save them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from tests.formats import files
from tests.formats.files import X, read, refusal, warning_codes

D = squareform(pdist(X)).round(4)
WORDS = ["ash", "elm", "fir", "oak", "yew", "box"]
NAMES = {
    "words": WORDS,
    "numbers": [18, 5, 24, 7, 3, 19],
    "counted": list(range(6)),
    "dotted": [f"10.{n}B.x" for n in range(6)],
    "telling": ["id", "class", "cluster_1", "sample_id", "batch", "index2"],
}
LOWER = np.tri(6, dtype=bool)
WRITERS = {
    "csv": lambda frame: frame.to_csv(),
    "corner": lambda frame: frame.to_csv(index_label="from", sep="\t"),
    "short header": lambda frame: frame.to_csv(index_label=False, sep=" "),
    "lower": lambda frame: frame.where(LOWER).to_csv(),
    "strictly lower": lambda frame: frame.where(~LOWER.T).to_csv(),
    "upper": lambda frame: frame.where(LOWER.T).to_csv(na_rep="NA"),
    "zeros above": lambda frame: frame.where(LOWER, 0).to_csv(),
    "ragged": lambda frame: "\n".join(line.rstrip(",") for line in frame.where(LOWER).to_csv().splitlines()),
    "xlsx": lambda frame: files.workbook(data=[["", *frame], *map(list, frame.itertuples())]),
    "parquet": lambda frame: files.written(frame.rename(columns=str).to_parquet),
    "split": lambda frame: frame.to_json(orient="split"),
    "columns": lambda frame: frame.to_json(),
}


def check(table, names):
    np.testing.assert_array_equal(table.features, D)
    assert (table.description["distances"], table.annotations.kept_ids()) == (
        True,
        names and list(map(str, names)),
    )
    assert table.warnings == []


@pytest.mark.parametrize("metric", [None, "precomputed"])
@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("names", NAMES)
def test_the_same_names_across_and_down(names, writer, metric):
    check(read(WRITERS[writer](pd.DataFrame(D, NAMES[names], NAMES[names])), metric=metric), NAMES[names])


@pytest.mark.parametrize(
    "length", [lambda row: 6, lambda row: row, lambda row: row + 1], ids=["square", "lower", "diagonal"]
)
@pytest.mark.parametrize("wrap", [" ", "\n  "])
@pytest.mark.parametrize("names", ["words", "numbers"])
def test_phylip(length, wrap, names):
    lines = []
    for row, name in enumerate(NAMES[names]):
        values = list(map(str, D[row, : length(row)]))
        lines.append(f"{name:<10}{' '.join(values[:3])}{wrap}{' '.join(values[3:])}")
    check(read("   6\n" + "\n".join(lines)), NAMES[names])


CONDENSED = squareform(D)


@pytest.mark.parametrize(
    "content",
    [
        files.npy(CONDENSED),
        files.npz(CONDENSED=CONDENSED),
        files.npy(np.triu(D)),
        json.dumps(CONDENSED.tolist()),
        "\n".join(map(str, CONDENSED)),
        pd.DataFrame(D).to_csv(index=False, header=False),
    ],
    ids=["npy", "npz", "triangle", "json", "text", "square"],
)
def test_distances_with_no_names_need_the_metric(content):
    check(read(content, metric="precomputed"), None)


def test_names_on_one_side_or_in_another_order():
    frame = pd.DataFrame(D, WORDS, WORDS)
    check(read(frame.to_csv(index=False), metric="precomputed"), WORDS)
    check(read(frame[sorted(WORDS)].to_csv()), WORDS)
    check(read(frame.assign(tree=WORDS).to_csv(index=False)), WORDS)
    check(
        read(pd.DataFrame(D, NAMES["numbers"]).to_csv(header=False), metric="precomputed"), NAMES["numbers"]
    )


@pytest.mark.parametrize("diagonal", [0, 1])
def test_a_bare_triangle(diagonal):
    check(read("\n".join(" ".join(map(str, D[row, : row + diagonal])) for row in range(6))), range(6))


def test_distances_along_a_line_are_not_row_numbers():
    steps = np.abs(np.subtract.outer(range(5), range(5)))
    content = pd.DataFrame(steps).to_csv(header=False, index=False)
    np.testing.assert_array_equal(read(content, metric="precomputed").features, steps)


def test_a_metric_in_the_body_counts():
    check(read(json.dumps({"data": CONDENSED.tolist(), "metric": "precomputed"})), None)


@pytest.mark.parametrize(
    ("matrix", "metric"), [(D, "euclidean"), (D + np.eye(6), None), (D + np.tri(6, k=-1), None), (-D, None)]
)
def test_other_squares_are_features(matrix, metric):
    table = read(pd.DataFrame(matrix, WORDS, WORDS).to_csv(), metric=metric)
    np.testing.assert_allclose(table.features, matrix)
    assert not table.description["distances"]


def test_an_unnamed_square_gets_a_hint():
    assert warning_codes(read(files.npy(D))) == ["looks_like_distances"]
    assert "metric to precomputed" in refusal(files.npy(CONDENSED)).detail


def test_a_list_of_pairs_is_not_taken_for_the_condensed_form():
    assert read("from,to,km\nu,w,5.5\nv,w,2\nu,v,9\n", metric="precomputed").features.shape == (3, 1)


def test_a_missing_distance_is_never_filled():
    frame = pd.DataFrame(D, WORDS, WORDS)
    frame.loc["elm", "oak"] = frame.loc["oak", "elm"] = np.nan
    assert "between 'elm' and 'oak' is missing" in refusal(frame.to_csv(), missing="mean").detail


LINE = np.abs(np.subtract.outer([0, 1.5, 4, 9.25], [0, 1.5, 4, 9.25]))


@pytest.mark.parametrize(
    "text",
    [
        ",w,x,y\nx,1.5,,\ny,4,2.5,\nz,9.25,7.75,5.25\n",
        "Distances\n" + pd.DataFrame(LINE, [7, 31, 2, 18], [7, 31, 2, 18]).to_csv(),
        pd.DataFrame(LINE, list("uuvv"), list("uuvv")).to_csv(),
    ],
    ids=["as R prints them", "numbers below a title", "names that repeat"],
)
def test_further_forms_of_named_distances(text):
    table = read(text)
    assert (table.description["distances"], table.features.tolist()) == (True, LINE.tolist())


def test_condensed_distances_as_a_series():
    text = pd.Series(LINE[np.triu_indices(4, 1)]).to_csv()
    assert read(text, metric="precomputed").features.tolist() == LINE.tolist()


def test_a_graphs_links_are_no_distances():
    links = np.eye(4, k=1) + np.eye(4, k=-1)
    assert not read(pd.DataFrame(links, list("wxyz"), list("wxyz")).to_csv()).description["distances"]
