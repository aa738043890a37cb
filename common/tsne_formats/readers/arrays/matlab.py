"""MATLAB's .mat, up to version 7."""

import math

import numpy as np
import scipy.io

from tsne_base.matrices import Matrix
from tsne_formats.frame import Frame
from tsne_formats.options import ReadOptions
from tsne_formats.readers.arrays.named import frame_of_arrays
from tsne_formats.readers.arrays.sparse import from_compressed
from tsne_formats.source import Source

UNREAD_CLASSES = ("struct", "object", "function", "opaque")


def read(source: Source, options: ReadOptions, input_format: str) -> Frame:
    with source.open() as file:
        variables = {name: (shape, kind) for name, shape, kind in scipy.io.whosmat(file)}

        def load(name: str) -> Matrix:
            shape, kind = variables[name]
            if kind != "sparse":
                source.allow(8 * math.prod(shape), f"An array of shape {shape}")
            array = scipy.io.loadmat(file, variable_names=[name], spmatrix=False)[name]
            if kind == "sparse":
                matrix = array.tocsc()
                return from_compressed(
                    False, matrix.data, matrix.indices, matrix.indptr, matrix.shape, source
                )
            if kind == "cell":
                return np.array([" ".join(map(str, cell.ravel())) for cell in array.ravel()])
            return np.char.rstrip(array) if kind == "char" else array

        shapes = {name: shape for name, (shape, kind) in variables.items() if kind not in UNREAD_CLASSES}
        return frame_of_arrays(shapes, load, options.matrix)
