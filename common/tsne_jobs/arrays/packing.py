"""A table as plain named arrays, and back: the stored format of a job's input."""

from typing import Any

import msgspec
import numpy as np
from scipy import sparse

from tsne_base.errors import Notice
from tsne_base.matrices import Matrix
from tsne_formats.table import Annotations, Table
from tsne_jobs.arrays.interface import Arrays

MATRIX_ARRAYS = ("features", "values", "indices", "indptr", "shape")


def pack_table(table: Table) -> dict[str, Arrays]:
    """Return two blobs, by role. The labels are apart, since they outlive data that is not kept."""
    data = {
        **_pack_matrix(table.features),
        # A transform needs the names alone, without a large map's ids and labels.
        "feature_names": _pack_json(table.annotations.feature_names),
        "description": _pack_json(table.description),
        "warnings": _pack_json(table.warnings),
    }
    return {"data": data, "labels": pack_annotations(table.annotations)}


def pack_annotations(annotations: Annotations) -> Arrays:
    return {"annotations": np.frombuffer(annotations.to_bytes(), np.uint8)}


def unpack_table(data: Arrays, labels: Arrays) -> Table:
    description = unpack_json(data["description"])
    return Table(unpack_matrix(data), unpack_annotations(labels), description, unpack_warnings(data))


def unpack_matrix(arrays: Arrays) -> Matrix:
    if "features" in arrays:
        return arrays["features"]
    parts = arrays["values"], arrays["indices"], arrays["indptr"]
    return sparse.csr_array(parts, shape=tuple(arrays["shape"]))


def unpack_annotations(arrays: Arrays) -> Annotations:
    return Annotations.from_bytes(arrays["annotations"].tobytes())


def unpack_warnings(arrays: Arrays) -> list[Notice]:
    return msgspec.convert(unpack_json(arrays["warnings"]), list[Notice])


def unpack_json(array: np.ndarray) -> Any:
    return msgspec.json.decode(array.data)


def _pack_matrix(matrix: Matrix) -> Arrays:
    if not sparse.issparse(matrix):
        return {"features": matrix}
    shape = np.array(matrix.shape)
    return {"values": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": shape}


def _pack_json(value: Any) -> np.ndarray:
    return np.frombuffer(msgspec.json.encode(value), np.uint8)
