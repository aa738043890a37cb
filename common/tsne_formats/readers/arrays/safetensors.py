"""safetensors: the length of a JSON header, the header, and then the tensors' bytes."""

import math

import msgspec
import numpy as np

from tsne_formats.frame import Frame
from tsne_formats.options import ReadOptions
from tsne_formats.readers.arrays.named import frame_of_arrays
from tsne_formats.refusals import quoted, unreadable
from tsne_formats.source import Source, size_of

LENGTH_BYTES = 8
DTYPES = {
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"{sign}{bits}": f"<{sign.lower()}{bits // 8}" for sign in "IU" for bits in (8, 16, 32, 64)},
    "BOOL": "?",
    "BF16": "<u2",  # the upper half of a float32
}


class Tensor(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


def read(source: Source, options: ReadOptions, input_format: str) -> Frame:
    size = size_of(source.content)
    header_end = LENGTH_BYTES + int.from_bytes(source.read(LENGTH_BYTES), "little")
    header = msgspec.json.decode(source.read(min(header_end, size))[LENGTH_BYTES:], type=dict)
    header.pop("__metadata__", None)
    tensors = msgspec.convert(header, dict[str, Tensor])

    def load(name: str) -> np.ndarray:
        tensor = tensors[name]
        if tensor.dtype not in DTYPES:
            raise unreadable(f"{quoted(name)} has the type {quoted(tensor.dtype)}. Save it as float32.")
        dtype, (start, end) = np.dtype(DTYPES[tensor.dtype]), tensor.data_offsets
        if (
            not 0 <= start <= end <= size - header_end
            or end - start != math.prod(tensor.shape) * dtype.itemsize
        ):
            raise unreadable(f"The file is damaged or cut short: it lacks the bytes of {quoted(name)}.")
        array = source.view(header_end + start, tensor.shape, dtype)
        return (array.astype(np.uint32) << 16).view(np.float32) if tensor.dtype == "BF16" else array

    return frame_of_arrays({name: tensor.shape for name, tensor in tensors.items()}, load, options.matrix)
