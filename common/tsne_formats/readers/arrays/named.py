"""A file of named arrays: one is the matrix, and those with a value for each of its rows describe them."""

import math
from collections.abc import Callable, Mapping

from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import to_cell
from tsne_formats.columns.roles import best_id_name
from tsne_formats.frame import Frame, MatrixGrid, RowAttributes
from tsne_formats.readers.choice import choose_matrix
from tsne_formats.refusals import invalid, listing

Shape = tuple[int, ...]


def frame_of_arrays(shapes: Mapping[str, Shape], load: Callable[[str], Matrix], wanted: str | None) -> Frame:
    tables = [
        name for name, shape in shapes.items() if len(shape) == 2 or (len(shape) == 3 and shape[1] == 1)
    ]
    # MATLAB has no arrays of one dimension, so a single row or column may be a list of labels.
    wide = [name for name in tables if not _is_list(shapes[name])]
    lone = list(shapes) if len(shapes) == 1 else []
    name = choose_matrix(tables if wanted in tables else wide or tables or lone, wanted)
    if name is None:
        raise invalid(f"The file has no array of two dimensions. It has {listing(shapes)}.")
    grid = MatrixGrid(load(name))
    beside = [
        other
        for other, shape in shapes.items()
        if other != name and _is_list(shape) and math.prod(shape) == shapes[name][0]
    ]
    columns = {other: list(map(to_cell, load(other).ravel().tolist())) for other in beside}
    return Frame(grid, RowAttributes(columns, best_id_name(columns)), {"matrix": name})


def _is_list(shape: Shape) -> bool:
    return len(shape) == 1 or (len(shape) == 2 and 1 in shape)
