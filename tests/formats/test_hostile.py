"""A hostile file gets a clear refusal, and the next file is read as if nothing had happened."""

import gzip
import json
import pickle

import h5py
import numpy as np
import pytest

from tests.formats import files
from tests.formats.files import FILES, X, read, refusal, zipped
from tsne_formats.options import Limits

SMALL = Limits(max_bytes=1 << 20)


class Trap:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def npy_header(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return files.written(lambda file: np.lib.format.write_array_header_1_0(file, header))


def csr(**changes):
    return {"data": [1.0, 2.0], "indices": [0, 1], "indptr": [0, 1, 2], "shape": [2, 2]} | changes


def test_a_gzip_bomb_is_refused_under_the_default_limits():
    error = refusal(gzip.compress(b"0,0\n" * 2**18) * 20_000)
    assert (error.code, "decompresses" in error.detail) == ("too_large", True)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(b"0,0\n" * 2**19),
        zipped({"X.npy": files.npy(np.zeros((1000, 1000)))}),
        zipped({"xl/workbook.xml": b" " * 2**21}),
        files.parquet({"a": np.zeros(10**6)}),
        files.parquet({"v": [[0.0] * 1000] * 1000}),
        b"0,0\n" * 2**19,
        files.parquet({"a": np.zeros(100), "k": ["x" * 20_000] * 100}),
    ],
    ids=["gzip", "npz", "xlsx", "parquet", "vectors", "plain", "labels"],
)
def test_nothing_may_grow_past_the_limit(content):
    assert refusal(content, limits=SMALL).code == "too_large"


@pytest.mark.parametrize(
    "content",
    [
        npy_header((10**9, 10**9)),
        npy_header((10**12, 0)),
        zipped({"X.npy": npy_header((10**9, 10**9))}),
        files.hdf5(lambda file: file.create_dataset("X", (10**5, 10**4), "f4", chunks=True)),
        b"%%MatrixMarket matrix coordinate real general\n2000000000 2000000000 1\n1 1 1\n",
        json.dumps({"data": csr(shape=[2, 10**15])}),
        ",".join(["1"] * 300_000),
        json.dumps([{f"k{n}": 1} for n in range(2000)]),
    ],
    ids=["npy", "empty npy", "npz", "h5ad", "mtx", "csr", "csv", "records"],
)
def test_a_huge_shape_is_refused_before_it_is_made(content):
    assert refusal(content).code == "too_large"


@pytest.mark.parametrize(
    "header", ["coordinate real general\n9 9 99999999999", "array real general\n99999 99999"]
)
def test_matrix_market_that_promises_more_than_it_holds(header):
    assert "promises" in refusal(f"%%MatrixMarket matrix {header}\n1 1 1\n").detail


@pytest.mark.parametrize(
    "changes",
    [
        {"indices": [0, 2]},
        {"indices": [-1, 0]},
        {"indptr": [0, 9, 2]},
        {"indptr": [1, 0, 2]},
        {"indptr": [0, 2]},
    ],
)
def test_sparse_indices_out_of_range(changes):
    parts = csr(**changes)

    def fill(file):
        file.create_group("X").attrs.update({"encoding-type": "csr_matrix", "shape": parts["shape"]})
        file["X"].update({name: parts[name] for name in ("data", "indices", "indptr")})

    for content in (json.dumps({"data": parts}), files.npz(format="csr", **parts), files.hdf5(fill)):
        assert f"sparse matrix's {next(iter(changes))}" in refusal(content).detail


def test_matrix_market_index_out_of_range():
    assert "out of bounds" in refusal("%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1\n").detail


@pytest.mark.parametrize(
    "form", ["%s", '{"data": %s}', '{"data": [[1]], "init": %s}', '[{"v": [1], "k": %s}]']
)
def test_deep_nesting(form):
    assert "nested too deeply" in refusal(form % ("[" * 500_000 + "]" * 500_000)).detail


def test_nothing_is_unpickled(tmp_path):
    trap = np.array([[Trap(tmp_path / "sprung")]])
    for content in (files.npy(trap), files.npz(X=trap), pickle.dumps(trap)):
        assert "pickle" in refusal(content).detail
    assert files.warning_codes(read(files.npz(X=X, extra=trap))) == ["labels_left_out"]
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
@pytest.mark.parametrize("path", ["X", "obs/leak"])
def test_hdf5_may_not_point_at_other_files(way, path, tmp_path):
    other = str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["X"] = X

    def point(file):
        if way == "link":
            file[path] = h5py.ExternalLink(other, "X")
        elif way == "storage":
            file.create_dataset(path, X.shape, "u1", external=[(other, 0, X.size)])
        else:
            layout = h5py.VirtualLayout(X.shape, X.dtype)
            layout[:] = h5py.VirtualSource(other, "X", X.shape)
            file.create_virtual_dataset(path, layout)

    with h5py.File(tmp_path / "upload.h5ad", "w") as file:
        file.update({} if path == "X" else {"X": X})
        point(file)
    assert "points at another file" in refusal(tmp_path / "upload.h5ad").detail


@pytest.mark.parametrize(
    ("limits", "words"), [(Limits(memory_bytes=1), "memory"), (Limits(seconds=0), "more than 0 s")]
)
def test_the_reading_process_is_capped(limits, words):
    assert words in refusal(json.dumps([[0.5]] * 500_000), limits=limits).detail


def test_a_sheet_that_spans_every_cell_harms_no_later_file():
    def write(file):
        with files.xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            sheet.write("A1", 1)
            sheet.write("XFD1048576", 1)

    assert refusal(files.written(write), limits=Limits(memory_bytes=500 << 20)).code in (
        "unreadable_file",
        "too_large",
    )
    np.testing.assert_array_equal(read(FILES["table.xlsx"][0]).features, X)


@pytest.mark.parametrize(
    "name", ["matrix.npy", "arrays.npz", "table.parquet", "table.feather", "dense.h5ad", "table.xlsx"]
)
def test_a_file_that_is_cut_short(name):
    content = FILES[name][0]
    assert refusal(content[:-20]).code == "unreadable_file"
    assert "cut short" in refusal(gzip.compress(content)[:-20]).detail


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n", "picture"),
        (zipped({"a.csv": "1,2", "b.csv": "3,4"}), "'a.csv'"),
        (bytes(range(256)), "no known format"),
    ],
    ids=["empty", "picture", "zip", "noise"],
)
def test_files_of_other_kinds_are_named(content, words):
    assert words in refusal(content).detail
