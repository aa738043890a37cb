"""Small files in every format, all holding the same table."""

import io
import json
import zipfile

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter

from tsne_base.errors import InputError
from tsne_base.parameters import parse_parameters
from tsne_formats.options import Limits, ReadOptions
from tsne_formats.reading import read_upload

X = np.array([[0.5, 0, -2.25], [1.5, 4, 0], [0, 7.75, 3], [8.125, 0, 1], [2.5, 6, 0], [3.5, 1, 9]])
IDS = ["007", "b", "c", "d", "e", "f"]
KINDS = ["猫", "café", "猫", "dog", "dog", "café"]
NAMES = ["p", "q", "r"]


def read(content, metadata=None, limits=Limits(), like=None, metric=None, **parameters):  # noqa: B008
    content, metadata = (part.encode() if isinstance(part, str) else part for part in (content, metadata))
    options = parse_parameters(ReadOptions, parameters)
    return read_upload(
        content, options, metadata=metadata, like=like, sent={"metric": metric}, limits=limits
    ).table


def refusal(content, *arguments, **parameters):
    with pytest.raises(InputError) as raised:
        read(content, *arguments, **parameters)
    return raised.value


def dense(table):
    return table.features.toarray() if scipy.sparse.issparse(table.features) else table.features


def warning_codes(table):
    return [warning.code for warning in table.warnings]


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(members):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def safetensors(array, dtype):
    header = json.dumps({"weight": {"dtype": dtype, "shape": array.shape, "data_offsets": [0, array.nbytes]}})
    return len(header).to_bytes(8, "little") + header.encode() + array.tobytes()


def ods(rows):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    sheet = f'<office:spreadsheet><table:table table:name="data">{body}</table:table></office:spreadsheet>'
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:body>{sheet}</office:body>",
    }
    return zipped(members)


def data_frame():
    return pd.DataFrame({"id": IDS, **dict(zip(NAMES, X.T, strict=True)), "kind": KINDS})


def npy(array):
    return written(lambda file: np.save(file, array))


def npz(**arrays):
    return written(lambda file: np.savez(file, **arrays))


def parquet(columns, **options):
    return written(lambda file: pyarrow.parquet.write_table(pa.table(columns), file, **options))


def arrow(columns, new_writer=pa.ipc.new_file):
    table = pa.table(columns)

    def write(file):
        with new_writer(file, table.schema) as writer:
            writer.write_table(table)

    return written(write)


def workbook(corner=(0, 0), **sheets):
    def write(file):
        with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(corner[0] + number, corner[1], row)

    return written(write)


def hdf5(fill):
    def write(buffer):
        with h5py.File(buffer, "w") as file:
            fill(file)

    return written(write)


def put_matrix(file, path, matrix):
    if isinstance(matrix, np.ndarray):
        file[path] = matrix
        return
    group = file.create_group(path)
    group.attrs.update({"encoding-type": f"{matrix.format}_matrix", "shape": matrix.shape})
    group.update({"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr})


def h5ad(matrices, more=lambda file: None):
    """Lay the file out as AnnData does."""

    def fill(file):
        for path, matrix in matrices.items():
            put_matrix(file, path, matrix)
        categories, codes = np.unique(KINDS, return_inverse=True)
        file.update({"obs/_index": IDS, "obs/kind/codes": codes, "obs/kind/categories": categories.tolist()})
        file["var/_index"] = NAMES
        file["obs"].attrs.update({"_index": "_index", "column-order": ["kind"]})
        file["var"].attrs["_index"] = "_index"
        more(file)

    return hdf5(fill)


def annotated_files():
    """Return the files that carry their own ids and labels."""
    frame = data_frame()
    vectors = {"id": IDS, "vec": X.tolist(), "kind": KINDS}
    records = pd.DataFrame(vectors).to_dict("records")
    return {
        "table.csv": frame.to_csv(index=False).encode(),
        "table.tsv": frame.to_csv(index=False, sep="\t").encode(),
        "table.txt": frame.to_string(index=False).encode(),
        "vectors.csv": pd.DataFrame(vectors).to_csv(index=False).encode(),
        "envelope.json": json.dumps({"data": X.tolist(), "ids": IDS, "labels": {"kind": KINDS}}).encode(),
        "records.json": frame.to_json(orient="records").encode(),
        "vectors.json": json.dumps(records, indent=2).encode(),
        "vectors.jsonl": "\n".join(map(json.dumps, records)).encode(),
        "arrays.npz": npz(X=X, ids=IDS, kind=KINDS),
        "table.parquet": written(frame.to_parquet),
        "vectors.parquet": parquet(vectors),
        "table.feather": written(frame.to_feather),
        "vectors.arrows": arrow(vectors, pa.ipc.new_stream),
        "dense.h5ad": h5ad({"X": X}),
        "sparse.h5ad": h5ad({"X": scipy.sparse.csc_array(X)}),
        "table.xlsx": workbook(data=[list(frame), *frame.to_numpy().tolist()]),
        "table.ods": ods([list(frame), *frame.to_numpy().tolist()]),
    }


def bare_files():
    """Return the files whose labels must come as metadata."""
    words = "".join(f"{name} {' '.join(map(str, row))}\n" for name, row in zip(IDS, X.tolist(), strict=True))
    return {
        "matrix.json": json.dumps(X.tolist()).encode(),
        "matrix.npy": npy(X),
        "sparse.npz": written(lambda file: scipy.sparse.save_npz(file, scipy.sparse.csr_array(X))),
        "sparse.mtx": written(lambda file: scipy.io.mmwrite(file, scipy.sparse.coo_array(X))),
        "dense.mtx": written(lambda file: scipy.io.mmwrite(file, X)),
        "matrix.mat": written(lambda file: scipy.io.savemat(file, {"X": X})),
        "matrix.safetensors": safetensors(X, "F64"),
        "word2vec.bin": b"6 3\n"
        + b"".join(
            b"%s %s\n" % (name.encode(), row.tobytes())
            for name, row in zip(IDS, X.astype("<f4"), strict=True)
        ),
        "glove.txt": words.encode(),
        "word2vec.vec": f"6 3\n{words}".encode(),
    }


METADATA = "id\tkind\n" + "".join(f"{name}\t{kind}\n" for name, kind in zip(IDS, KINDS, strict=True))
FILES = {name: (content, None) for name, content in annotated_files().items()}
FILES |= {name: (content, METADATA.encode()) for name, content in bare_files().items()}
