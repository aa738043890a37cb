"""Between Arrow's columns and NumPy's rows."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from tsne_formats.source import Source

# A block this size is turned from columns into rows without leaving the processor's cache.
BLOCK_CELLS = 1 << 18


def open_for_arrow(source: Source) -> pa.NativeFile:
    content = source.content
    return pa.BufferReader(content) if isinstance(content, bytes) else pa.OSFile(str(content))


def copy_into(matrix: np.ndarray, table: pa.Table) -> None:
    """Fill the matrix from a numeric table of the same shape, with NaN for null."""

    def copy(block: pa.RecordBatch, start: int) -> None:
        matrix[start : start + len(block)] = block.to_tensor(null_to_nan=matrix.dtype.kind == "f").to_numpy()

    blocks = [block for block in table.to_batches(max(256, BLOCK_CELLS // table.num_columns)) if len(block)]
    starts = np.cumsum([0, *map(len, blocks)])
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(copy, blocks, starts))
