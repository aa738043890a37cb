"""The rarer formats are read, or else refused by name."""

import bz2
import io
import lzma
import tarfile

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

from tests.formats import files
from tests.formats.files import FILES, IDS, KINDS, NAMES, X, dense, read, refusal, zipped

CLASSES = [1, 0, 2, 1, 0, 2]
CSV = FILES["table.csv"][0]
ROWS = [",".join(map(str, row)) for row in X.tolist()]


def tarred(name):
    def write(file):
        with tarfile.open(fileobj=file, mode="w:gz") as archive:
            member = tarfile.TarInfo(name)
            member.size = len(CSV)
            archive.addfile(member, io.BytesIO(CSV))

    return files.written(write)


@pytest.mark.parametrize(
    "content",
    [
        zipped({"d/": "", "d/t.csv": CSV, "__MACOSX/._t.csv": "x"}),
        zipped({"t": FILES["table.xlsx"][0]}),
        bz2.compress(CSV),
        lzma.compress(CSV),
    ],
    ids=["zip", "zipped workbook", "bzip2", "xz"],
)
def test_a_packed_file(content):
    assert read(content).features.tolist() == X.tolist()


def test_bfloat16():
    upper_halves = (X.astype("<f4").view("<u4") >> 16).astype("<u2")
    assert read(files.safetensors(upper_halves, "BF16")).features.tolist() == X.tolist()


@pytest.mark.parametrize("matrix", [X, scipy.sparse.csc_array(X)], ids=["dense", "sparse"])
def test_matlab_with_labels(matrix):
    variables = {"fea": matrix, "gnd": np.array(CLASSES)[:, None], "kind": np.array(KINDS, dtype=object)}
    table = read(files.written(lambda file: scipy.io.savemat(file, variables)))
    assert (dense(table).tolist(), table.annotations.labels) == (X.tolist(), {"gnd": CLASSES, "kind": KINDS})


@pytest.mark.parametrize("options", [{}, {"zero_based": False}, {"comment": "trees", "query_id": [1] * 6}])
def test_libsvm(options):
    table = read(files.written(lambda file: dump_svmlight_file(X, CLASSES, file, **options)))
    assert (dense(table).tolist(), table.annotations.labels["label"]) == (X.tolist(), CLASSES)


def test_new_libsvm_rows_are_as_wide_as_their_map():
    like = read("1 0:1 3:1\n2 1:5\n").description
    assert dense(read("1 1:7 2:8\n", like=like)).tolist() == [[0, 7, 8, 0]]


def test_times_of_day_are_not_libsvm():
    assert read("5 10:30 0.5\n7 11:45 1.5\n").features.tolist() == [[5, 0.5], [7, 1.5]]


def test_arff_says_which_numbers_are_classes():
    declarations = "".join(f"@ATTRIBUTE '{name}' REAL\n" for name in NAMES)
    declarations += "@attribute grade {0,1,2}\n@attribute note string\n"
    rows = "".join(f"{row},{grade},'a, b'\n" for row, grade in zip(ROWS, CLASSES, strict=True))
    table = read(f"% Trees\n@RELATION t\n{declarations}@DATA\n{rows}%\n")
    assert (table.features.tolist(), table.annotations.labels) == (
        X.tolist(),
        {"grade": CLASSES, "note": ["a, b"] * 6},
    )


@pytest.mark.parametrize("count_line", ["", "3 2\n"])
def test_a_word_may_have_spaces(count_line):
    assert read(f"{count_line}of 0.5 1\nnew york 2.5 3\nto 4.5 5\n").annotations.ids == [
        "of",
        "new york",
        "to",
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("#1.2\n3\t6\n", ""),
        (
            '!Series_title\t"t"\n'
            + "!Sample_count\t1\t1\t1\t1\t1\t1\n" * 300
            + "!series_matrix_table_begin\n",
            "!series_matrix_table_end\n",
        ),
    ],
    ids=["GCT", "GEO"],
)
def test_expression_tables_in_their_wrapping(before, after):
    table = read(
        before + files.data_frame().set_index("id")[NAMES].T.to_csv(sep="\t") + after, transpose=True
    )
    assert (table.features.tolist(), table.annotations.ids) == (X.tolist(), IDS)


@pytest.mark.parametrize(
    ("field", "cell", "value"), [("real", "1.5D+01", 15), ("integer", "1e+05", 1e5), ("integer", "2.5", 2.5)]
)
def test_matrix_market_numbers_are_read_whole(field, cell, value):
    assert (
        read(f"%%MatrixMarket matrix coordinate {field} general\n2 2 1\n1 1 {cell}\n").features[0, 0] == value
    )


def test_cell_rangers_matrix_is_not_mapped_by_gene_unasked():
    content = "%%MatrixMarket matrix coordinate integer general\n%metadata_json: {}\n3 2 1\n1 1 4\n"
    assert refusal(content).field == "transpose"
    assert read(content, "AC-1\nGT-1\n", transpose=True).features.shape == (2, 3)
    assert read(content, input_format="mtx").features.shape == (3, 2)


def test_obsm_as_records_and_as_a_data_frame():
    records = np.zeros(6, [("X_pca", "f8", 3)])
    records["X_pca"] = X
    assert read(files.h5ad({"X": -X, "obsm": records}), matrix="X_pca").features.tolist() == X.tolist()

    def add_frame(file):
        file.create_group("obsm/scores").attrs["column-order"] = NAMES
        file["obsm/scores"].update(dict(zip(NAMES, X.T, strict=True)))

    table = read(files.h5ad({"X": -X}, add_frame), matrix="obsm/scores")
    assert (table.features.tolist(), table.annotations.feature_names) == (X.tolist(), NAMES)


def with_zstd(file):
    dataset = file.create_dataset(
        "X", X.shape, "f8", chunks=X.shape, compression=32015, allow_unknown_filter=True
    )
    dataset.id.write_direct_chunk((0, 0), b"packed")


def cell_ranger(file: h5py.File):
    file.update({"matrix/barcodes": IDS, "matrix/indptr": [0]})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (files.hdf5(with_zstd), "compressed with 'zstd'"),
        (files.hdf5(cell_ranger), "Cell Ranger's HDF5"),
        (files.hdf5(lambda file: file.update({"matrix": X, "col_attrs/CellID": NAMES})), "loom"),
        (tarred("filtered/matrix.mtx.gz"), "Cell Ranger's folder"),
        (tarred("t.csv"), "archive: tar"),
        (zipped({"t/data.pkl": "", "t/version": "3"}), "PyTorch"),
        (b"FCS3.1    58", "FCS"),
        (b"MATLAB 7.3 MAT-file", "-v7"),
        (X.astype("<f4").tobytes(), "numpy.fromfile"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(content, words):
    assert words in refusal(content).detail


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1251", ["Высота", "Ширина", "Берёза повислая"]), ("cp932", ["高さ", "重さ", "さくらの木"])],
)
def test_any_encoding_that_the_detector_knows(encoding, words):
    table = read((f"{words[0]};{words[1]};label\r\n" + f"1,5;2;{words[2]}\r\n" * 3).encode(encoding))
    assert [*table.annotations.feature_names, table.annotations.labels["label"][0]] == words


@pytest.mark.parametrize(
    "words", [["Cefalù", "Forlì"], ["µm", "m²", "±1", "£"], ["Köln", "weiß", "Länge"], ["½", "m³", "€", "×"]]
)
def test_a_western_table_with_few_accents(words):
    table = read(("p,label\r\n" + "".join(f"0.5,{word}\r\n" for word in words)).encode("cp1252"))
    assert table.annotations.labels == {"label": words}


def test_libsvm_with_one_pair_on_each_line():
    table = read("1 3:0.5\n0 1:2\n1 2:1\n")
    assert table.features.toarray().tolist() == [[0, 0, 0.5], [2, 0, 0], [0, 1, 0]]
    assert read("7 12:30 0.5\n9 12:45 1.5\n").features.tolist() == [[7, 0.5], [9, 1.5]]
