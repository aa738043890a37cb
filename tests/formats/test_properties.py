"""Seeded: a table in any dialect reads back the same, and a mangled file never causes a crash."""

import random

import numpy as np
import pytest

from tests.formats.files import FILES, dense, read
from tsne_base.errors import InputError
from tsne_formats.options import RESULT_MEDIA_TYPES, ResultOptions
from tsne_formats.output.result import Result
from tsne_formats.output.writing import write_result
from tsne_formats.readers.text.grid import BULK_BYTES

WORDS = ["setosa", "two words", "a,b", "x;y", 'say "hi"', "café", "山鸢尾", "it's", "=1+1", "B|C"]
SPLINTERS = [
    *(bytes([code]) for code in b',;\t \n\r"#[]{}:.-0e\0\xff\\'),
    *(
        b"NaN",
        b"null",
        b"1e999",
        b"true",
        b"id",
        b'""',
        b"[]",
        b"{}",
        b"9" * 400,
        b"\xef\xbb\xbf",
        "²٣".encode(),
    ),
]
PARAMETERS = [
    *({"header": flag} for flag in (True, False)),
    *({"missing": policy} for policy in ("drop", "mean")),
    *({"delimiter": mark} for mark in (",", "space", ".")),
    *({name: "0"} for name in ("id_column", "label_columns", "columns", "exclude_columns", "skip_rows")),
    *({"input_format": name} for name in ("csv", "json", "jsonl", "glove", "word2vec", "npy")),
    *({"decimal": ","}, {"transpose": True}, {"skip_rows": 3}, {"matrix": "vec"}, {"columns": "kind"}),
]


def random_table(pick, n_rows):
    """Return the numbers, the ids and the labels. Either of the last two may be None."""
    numbers = np.random.default_rng(pick.randrange(2**32)).normal(size=(n_rows, pick.randint(2, 8)))
    numbers = (numbers * pick.choice([1e-6, 1, 1e4])).round(pick.choice([8, 12]))
    ids = [f"{number * 7:03}" for number in range(n_rows)]
    return numbers, pick.choice([None, ids]), pick.choice([None, pick.choices(WORDS, k=n_rows)])


def in_random_dialect(pick, numbers, ids, labels):
    delimiter = pick.choice([",", ";", "\t", "|", " ", "   "])
    decimal, always_quote = pick.choice(".,"), pick.random() < 0.2
    padding = pick.choice(["", "", " "]) if delimiter.strip() else ""
    ending = pick.choice(["", "", delimiter]) + pick.choice(["\n", "\r\n"])

    def line(cells):
        quote = [always_quote or delimiter[0] in cell or '"' in cell for cell in cells]
        cells = [
            '"' + cell.replace('"', '""') + '"' if wanted else cell
            for cell, wanted in zip(cells, quote, strict=True)
        ]
        return (delimiter + padding).join(cells) + ending

    rows = [[repr(value).replace(".", decimal) for value in row] for row in numbers.tolist()]
    header = [f"größe {position}" for position in range(numbers.shape[1])]
    if labels:
        header, rows = [*header, "kind"], [[*row, label] for row, label in zip(rows, labels, strict=True)]
    if ids:
        header = pick.choice([["id"], [""] if delimiter.strip(" ") else ["ID"], []]) + header
        rows = [[name, *row] for name, row in zip(ids, rows, strict=True)]
    lines = list(map(line, rows))
    for _ in range(pick.choice([0, 0, 2])):
        lines.insert(
            pick.randint(0, len(lines)), pick.choice([ending, delimiter * (len(header) - 1) + ending])
        )
    if ids or pick.random() < 0.7:
        lines.insert(0, pick.choice(["", "Measurements" + ending * 2]) + line(header))
    return "".join(lines).encode(pick.choice(["utf-8", "utf-8-sig", "utf-16"]))


def check_round_trip(seed, n_rows):
    pick = random.Random(seed)
    numbers, ids, labels = random_table(pick, n_rows)
    content = in_random_dialect(pick, numbers, ids, labels)
    table = read(content)
    np.testing.assert_array_equal(table.features, numbers, f"seed {seed}")
    assert table.annotations.ids == ids, f"seed {seed}"
    assert list(table.annotations.labels.values()) == ([labels] if labels else []), f"seed {seed}"
    return content


def test_a_small_table_reads_back_in_any_dialect():
    for seed in range(400):
        check_round_trip(seed, n_rows=3 + seed % 20)


def test_a_large_table_reads_back_in_any_dialect():
    sizes = [len(check_round_trip(seed, n_rows=9_000)) for seed in range(8)]
    assert sum(size > BULK_BYTES for size in sizes) >= 3


def mangled(pick, content):
    content = bytearray(content)
    for _ in range(pick.randint(1, 4)):
        start = pick.randint(0, len(content))
        other = pick.randint(0, len(content))
        splinter = pick.choice(
            [b"", pick.choice(SPLINTERS), pick.choice(SPLINTERS), content[other : other + 20]]
        )
        content[start : start + pick.choice([0, 1, 1, 5, 40, 400])] = splinter
    return bytes(content)


def check_mangled(name, seed):
    """Return whether the file was read."""
    pick = random.Random(seed)
    content, metadata = FILES[name]
    if metadata and pick.random() < 0.5:
        metadata = mangled(pick, metadata)
    else:
        content = mangled(pick, content)
    parameters = {
        key: value
        for choice in pick.sample(PARAMETERS, pick.choice([0, 0, 1, 2]))
        for key, value in choice.items()
    }
    try:
        table = read(content, metadata, **parameters)
    except InputError:
        return False
    if table is not None:
        assert dense(table).size > 0
        assert np.isfinite(dense(table)).all()
        result = Result.of(table.annotations, np.zeros((table.features.shape[0], 2), np.float32))
        assert all(
            len(cells) == len(result.embedding)
            for cells in (*result.labels.values(), result.ids or result.embedding)
        )
        assert all(write_result(result, ResultOptions(name)) for name in RESULT_MEDIA_TYPES)
    return True


@pytest.mark.parametrize("name", FILES)
def test_a_mangled_file_is_read_or_refused(name):
    parsed_by_us = name.endswith(("sv", "txt", "vec", "json", "jsonl", "npy"))
    n_read = sum(check_mangled(name, seed) for seed in range(1000, 1200 if parsed_by_us else 1040))
    assert 0 < n_read < 200 if parsed_by_us else n_read < 40
