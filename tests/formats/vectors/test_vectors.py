"""A column of vectors is the matrix, in every container and however it was printed."""

import base64
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.formats import files
from tests.formats.files import IDS, KINDS, dense, read, refusal, warning_codes

V = np.array(
    [[0.5, 0, -2.25, 1], [1.5, 4, 0, 2], [0, 7.75, 3, 0.25], [8.125, 0, 1, 3], [2.5, 6, 0, 1], [3.5, 1, 9, 0]]
)
STARS = [5, 1, 4, 4, 2, 3]


def joined(vector, separator=", ", form="{}"):
    return separator.join(form.format(value) for value in vector.tolist())


def pairs(vector, first=0):
    return ", ".join(f"{at + first}: {vector[at]}" for at in np.flatnonzero(vector))


def packed(vector, dtype="<f4"):
    return base64.b64encode(vector.astype(dtype).tobytes()).decode()


def spark(vector):
    if vector.all():
        return {"type": 1, "size": None, "indices": None, "values": vector.tolist()}
    at = np.flatnonzero(vector)
    return {"type": 0, "size": len(vector), "indices": at.tolist(), "values": vector[at].tolist()}


SPELLINGS = {
    "list": lambda v: str(v.tolist()),
    "tuple": lambda v: str(tuple(v.tolist())),
    "nested": lambda v: str([v.tolist()]),
    "column": lambda v: str(v[:, None]),
    "quoted": lambda v: str(list(map(str, v))),
    "numpy": str,
    "numpy wrapped": lambda v: np.array2string(v, max_line_width=16),
    "numpy repr": lambda v: repr(v.astype("f4")),
    "numpy scalars": lambda v: str(list(v.astype("f4"))),
    "torch": lambda v: f"tensor([[{joined(v)}]], device='cuda:0', grad_fn=<AddmmBackward0>)",
    "torch scalars": lambda v: "[" + joined(v, form="tensor({}, dtype=torch.float16)") + "]",
    "tensorflow": lambda v: f"tf.Tensor({v}, shape=(4,), dtype=float32)",
    "tensorflow repr": lambda v: f"<tf.Tensor: shape=(4,), dtype=float32, numpy={v.astype('f4')!r}>",
    "r": lambda v: f"c({joined(v)})",
    "postgres": lambda v: "{" + joined(v, ",") + "}",
    "pgvector": lambda v: f"'[{joined(v, ',')}]'::vector(4)",
    "pgvector sparse": lambda v: "{" + pairs(v, 1).replace(" ", "") + "}/4",
    "spark dense": lambda v: f"DenseVector([{joined(v)}])",
    "spark lists": lambda v: f"(4,{np.flatnonzero(v).tolist()},{v[v != 0].tolist()})".replace(" ", ""),
    "spark pairs": lambda v: f"SparseVector(4, {{{pairs(v)}}})",
    "spark fields": lambda v: str(spark(v)),
    "commas": lambda v: joined(v, ","),
    "spaces": lambda v: joined(v, " "),
    "semicolons": lambda v: joined(v, ";"),
    "bars": lambda v: joined(v, "|"),
    "decimal commas": lambda v: joined(v, " ").replace(".", ","),
    "base64": packed,
    "base64 doubles": lambda v: packed(v + 1e-9, "<f8"),
}
CONTAINERS = {
    "csv": lambda frame: frame.to_csv(index=False),
    "tsv": lambda frame: frame.to_csv(index=False, sep="\t"),
    "semicolons": lambda frame: frame.to_csv(index=False, sep=";"),
    "xlsx": lambda frame: files.workbook(data=[list(frame), *frame.to_numpy().tolist()]),
    "parquet": lambda frame: files.written(frame.to_parquet),
    "jsonl": lambda frame: frame.to_json(orient="records", lines=True),
    "split": lambda frame: frame.to_json(orient="split", index=False),
}


def table_with(cells, name="embedding"):
    return pd.DataFrame({"id": IDS, "stars": STARS, name: list(cells), "kind": KINDS})


def check(table):
    np.testing.assert_allclose(dense(table), V, atol=1e-8)
    assert (table.annotations.ids, table.annotations.labels) == (IDS, {"stars": STARS, "kind": KINDS})
    assert table.warnings == []


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_in_every_container(spelling, container):
    check(read(CONTAINERS[container](table_with(map(SPELLINGS[spelling], V)))))


@pytest.mark.parametrize("spelling", ["list", "numpy", "torch", "postgres", "spark lists", "commas", "bars"])
def test_vectors_need_no_usual_name(spelling):
    check(read(table_with(map(SPELLINGS[spelling], V), "ada").to_csv(index=False)))


@pytest.mark.parametrize(
    "column",
    [
        pa.array(V[:, None].tolist()),
        pa.array(V.tolist(), pa.list_view(pa.float64())),
        pa.array(map(spark, V)),
        pa.array({"model": "m", "vector": row} for row in V.tolist()),
        pa.array([row.astype("<f4").tobytes() for row in V]),
    ],
    ids=["nested", "view", "spark", "struct", "bytes"],
)
def test_arrows_own_forms(column):
    check(read(files.arrow({"id": IDS, "stars": STARS, "embedding": column, "kind": KINDS})))


@pytest.mark.parametrize(
    "line", ["{id},{list}", "{id}\t{commas}", "{id} {numpy}", "{tuple}", "{numpy}", "{postgres}"]
)
def test_vectors_with_no_header_and_no_quotation_marks(line):
    lines = [
        line.format(id=f"w{n}", **{name: spell(v) for name, spell in SPELLINGS.items()})
        for n, v in enumerate(V)
    ]
    np.testing.assert_array_equal(read("\n".join(lines)).features, V)


@pytest.mark.parametrize("spell", [str, lambda v: joined(v, " "), packed])
def test_long_vectors(spell):
    vectors = np.random.default_rng(0).integers(1, 255, (12, 900)).astype(float)
    frame = pd.DataFrame({"mood": range(7, 19), "pixels": map(spell, vectors), "votes": 3})
    np.testing.assert_array_equal(read(frame.to_csv(index=False)).features, vectors)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("row", [0, 3])
def test_a_missing_vector(container, row):
    cells = [None if at == row else str(vector) for at, vector in enumerate(V.tolist())]
    content = CONTAINERS[container](table_with(cells).fillna(""))
    assert refusal(content).row == row
    np.testing.assert_array_equal(read(content, missing="drop").features, np.delete(V, row, axis=0))


@pytest.mark.parametrize("container", ["csv", "jsonl", "parquet"])
def test_vectors_that_start_far_down(container):
    frame = pd.DataFrame({"stars": 2.5, "ada": [None] * 2000 + V.tolist()})
    np.testing.assert_array_equal(read(CONTAINERS[container](frame), missing="drop").features, V)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (str(np.arange(2000) / 7), "cut short"),
        ("tensor([0.1, 0.2, 0.3,  ..., 0.4, 0.5])", "cut short"),
        ("[0.125, 0.25, 0.5, 0.7...", "cut short"),
        ("[0.125, 0.25, 0.5, 0.7", "cut short"),
        ("[[0.5, 1.5], [2.5, 3.5]]", "several vectors"),
        ("<Embedding object at 0x7f3a9c0d1e50>", "not a list of numbers"),
        (None, "is empty"),
    ],
)
@pytest.mark.parametrize("container", ["csv", "jsonl"])
def test_unusable_vectors_are_refused_and_not_passed_over(cell, words, container):
    assert words in refusal(CONTAINERS[container](table_with([cell] * 6))).detail


@pytest.mark.parametrize(
    "cells",
    [
        [[1, 2], [3], [4, 5, 6], [7], [], [1, 9, 3, 4]],
        [[255, 0, 9]] * 6,
        [[40.7, -74.5]] * 6,
        [[[0.5, 1.5], [2.5, 3.5]]] * 6,
        [list(range(10 + n)) for n in range(6)],
        ["(0.5, 1.5]"] * 6,
        ["(555) 123 4567"] * 6,
        ["2020 01 05"] * 6,
        ["2.5 (0.1)"] * 6,
        ["[1] Smith and Jones..."] * 6,
        ["ENSG000001234567"] * 6,
    ],
    ids=str,
)
@pytest.mark.parametrize("container", ["csv", "jsonl", "parquet"])
def test_other_lists_stay_labels(cells, container):
    table = read(CONTAINERS[container](pd.DataFrame({"p": V[:, 0], "q": V[:, 2], "extra": cells})))
    np.testing.assert_array_equal(table.features, V[:, [0, 2]])
    assert list(table.annotations.labels) == ["extra"]


@pytest.mark.parametrize("container", ["csv", "xlsx", "jsonl", "parquet"])
def test_the_caller_chooses_among_vectors(container):
    frame = table_with(map(str, V), "title_vec").assign(body_vec=list(map(str, -V)))
    content = CONTAINERS[container](frame)
    assert refusal(content).field == "matrix"
    np.testing.assert_array_equal(read(content, matrix="body_vec").features, -V)
    assert read(content, columns="stars").features.ravel().tolist() == STARS


def test_a_short_list_beside_many_numbers_is_pointed_out():
    content = pd.DataFrame(V, columns=list("pqrs")).assign(box=list(map(str, V + 0.5))).to_csv(index=False)
    assert warning_codes(read(content)) == ["lists_as_labels"]
    np.testing.assert_array_equal(read(content, matrix="box").features, V + 0.5)


L = V.tolist()
ROWS = list(zip(IDS, L, KINDS, strict=True))
DATA = [{"object": "embedding", "index": n, "embedding": v} for n, v in enumerate(L)]
ANSWERS = {
    "openai": {"object": "list", "data": DATA, "model": "m", "usage": {"total_tokens": 9}},
    "openai, in parts": [{"object": "list", "data": DATA[:4]}, {"object": "list", "data": DATA[4:]}],
    "base64": {"data": [{"embedding": packed(v)} for v in V]},
    "ollama": {"model": "m", "embeddings": L, "total_duration": 14},
    "cohere": {
        "id": "x",
        "texts": KINDS,
        "embeddings": {"float": L, "int8": V.astype(int).tolist()},
        "meta": {},
    },
    "cohere, base64": {"texts": KINDS, "embeddings": {"base64": list(map(packed, V))}},
    "gemini": {"embeddings": [{"values": v} for v in L]},
    "vertex": {"predictions": [{"embeddings": {"statistics": {"token_count": 4}, "values": v}} for v in L]},
    "cloudflare": {"result": {"shape": [6, 4], "data": L}, "success": True, "errors": []},
    "bedrock": [{"modelOutput": {"embedding": v, "embeddingsByType": {"float": v}}} for v in L],
    "hugging face": {"features": [{"feature_idx": 0}], "rows": [{"row": {"e5": v}} for v in L]},
    "a word in each": [{word: v} for word, v, _ in ROWS],
    "batches of one": V[:, None].tolist(),
}
STORES = {
    "chroma": {
        "ids": IDS,
        "embeddings": L,
        "metadatas": [{"kind": k} for k in KINDS],
        "data": None,
        "included": ["embeddings"],
    },
    "chroma query": {"ids": [IDS], "embeddings": [L], "documents": [KINDS], "distances": [STARS]},
    "qdrant": {
        "result": {"points": [{"id": i, "payload": {"kind": k}, "vector": v} for i, v, k in ROWS]},
        "time": 1,
    },
    "qdrant, named": {
        "result": [{"id": i, "payload": {"kind": k}, "vector": {"text": v}} for i, v, k in ROWS]
    },
    "pinecone": {
        "vectors": {i: {"id": i, "values": v, "metadata": {"kind": k}} for i, v, k in ROWS},
        "usage": {},
    },
    "pinecone query": {
        "matches": [{"id": i, "score": 0.5, "values": v, "kind": k} for i, v, k in ROWS],
        "namespace": "",
    },
    "weaviate": {
        "data": {"Get": {"Doc": [{"kind": k, "_additional": {"id": i, "vector": v}} for i, v, k in ROWS]}}
    },
    "milvus": {"code": 0, "cost": 0, "data": [{"id": i, "kind": k, "vector": v} for i, v, k in ROWS]},
    "milvus search": [[{"id": i, "distance": 0.5, "entity": {"kind": k, "vector": v}} for i, v, k in ROWS]],
    "elasticsearch": {
        "took": 3,
        "hits": {"hits": [{"_id": i, "_source": {"kind": k, "emb": v}} for i, v, k in ROWS]},
    },
    "spark": [{"id": i, "kind": k, "features": spark(np.array(v))} for i, v, k in ROWS],
}


@pytest.mark.parametrize("name", [*ANSWERS, *STORES])
def test_what_services_and_stores_answer(name):
    table = read(json.dumps((ANSWERS | STORES)[name], indent=len(name) % 2 or None))
    np.testing.assert_array_equal(dense(table), V)
    if name in STORES:
        assert table.annotations.ids == IDS
        assert table.annotations.labels[table.description["color_column"]] == KINDS


def test_a_batch_keeps_the_callers_ids_and_its_failures():
    lines = [
        {
            "id": f"r{i}",
            "custom_id": i,
            "response": {"body": {"data": [{"index": 0, "embedding": v}]}},
            "error": None,
        }
        for i, v, _ in ROWS
    ]
    lines[0] |= {"response": None, "error": {"code": "rate_limit"}}
    table = read("\n".join(map(json.dumps, lines)), missing="drop")
    assert (table.annotations.ids, table.annotations.dropped_rows) == (IDS, [0])
    np.testing.assert_array_equal(table.features, V[1:])


@pytest.mark.parametrize(
    "answer",
    [
        {"ids": IDS, "embeddings": None, "metadatas": [{"page": n} for n in STARS]},
        {"matches": [{"id": i, "score": 0.5, "values": []} for i in IDS]},
    ],
)
def test_a_store_that_left_the_vectors_out(answer):
    assert "is empty" in refusal(json.dumps(answer)).detail


def test_a_lone_column_of_printed_vectors():
    assert read(pd.DataFrame({"e": map(str, V)}).to_csv(index=False)).features.tolist() == L


def test_what_psql_prints():
    rows = "".join(f" {i} | {v}\n" for i, v, _ in ROWS)
    assert read(f" id | embedding\n----+-----\n{rows}(6 rows)\n\n").features.tolist() == L


def test_a_vocabulary_may_have_any_words():
    words = ["data", "ids", "init", "model", "missing", "labels"]
    table = read(json.dumps(dict(zip(words, L, strict=True))))
    assert (table.annotations.ids, table.features.tolist(), table.warnings) == (words, L, [])


@pytest.mark.parametrize(
    "answer", [{"embedding": L[0]}, {"embedding": {"values": L[0]}}, {"object": "list", "data": DATA[:1]}]
)
def test_the_answer_for_one_text(answer):
    assert read(json.dumps(answer)).features.tolist() == L[:1]


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table", "values"])
@pytest.mark.parametrize("has_vectors", [False, True])
def test_every_orient_of_pandas(orient, has_vectors):
    frame = (
        pd.DataFrame({"vector": L} if has_vectors else V, IDS).rename(columns="c{}".format).assign(kind=KINDS)
    )
    table = read(frame.to_json(orient=orient))
    assert (table.features.tolist(), list(table.annotations.labels.values())) == (L, [KINDS])
    assert (table.annotations.ids, table.warnings) == (None if orient in ("records", "values") else IDS, [])


@pytest.mark.parametrize("orient", ["dict", "index", "list"])
def test_a_frame_of_numbers_alone_keeps_its_orientation(orient):
    frame = pd.DataFrame({"p": V[:, 0], "q": V[:, 1], "stars": STARS})
    table = read(json.dumps(frame.to_dict(orient)))
    assert (table.features.tolist(), table.warnings) == (frame.to_numpy().tolist(), [])


def test_an_orientation_that_is_a_guess_can_be_turned():
    content = json.dumps(dict(zip("pqrs", V.T.tolist(), strict=True)))
    assert warning_codes(read(content)) == ["orientation_guessed"]
    table = read(content, transpose=True)
    assert (table.features.tolist(), table.annotations.feature_names) == (L, list("pqrs"))


@pytest.mark.parametrize("dtype", ["<f2", "<f4", "<f8"])
@pytest.mark.parametrize("width", [64, 385])
@pytest.mark.parametrize(
    "shape",
    [
        lambda values: values,
        lambda values: values / 30,
        lambda values: values.astype(np.float16),
        lambda values: np.round(values * 20),
    ],
)
def test_the_width_of_packed_floats_is_told_from_their_values(dtype, width, shape):
    vectors = shape(np.random.default_rng(0).standard_normal((200, width))).astype(dtype)
    records = [{"embedding": packed(vector, dtype)} for vector in vectors]
    np.testing.assert_allclose(read(json.dumps(records)).features, vectors, rtol=1e-6)


def test_packed_probabilities_spread_widely_and_are_still_float32():
    vectors = np.random.default_rng(0).dirichlet(np.full(64, 0.2), size=200).astype(np.float32)
    records = [{"embedding": packed(vector)} for vector in vectors]
    np.testing.assert_array_equal(read(json.dumps(records)).features, vectors)
