"""AnnData's .h5ad: X, a layer or an entry of obsm or obsp, with obs as the labels."""

from typing import Any

import h5py
import numpy as np

from tsne_base.errors import InputError, Notice
from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import to_cell
from tsne_formats.frame import Frame, MatrixGrid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import listing, no_such_matrix, quoted, unreadable
from tsne_formats.source import Source
from tsne_formats.table import Cell

MATRIX_GROUPS = ("layers", "obsm", "obsp")
PYTHON_CELL_BYTES = 32  # a list's pointer and the smallest object


def read(source: Source, options: ReadOptions) -> Frame:
    with source.open() as stream, h5py.File(stream) as file:
        _refuse_outside_links(file)
        path = _choose(_matrices(file), options.matrix)
        reader = _Reader(source)
        matrix = reader.matrix(file[path])
        variables = file.get("raw/var" if path == "raw/X" else "var")
        named = variables is not None and not path.startswith(("obsm/", "obsp/"))
        names = reader.index(variables) if named else None
        attributes, unread = reader.table(file["obs"]) if "obs" in file else (RowAttributes({}), [])
    notice = Notice(
        "labels_left_out", f"These columns of obs are of a kind that is not read: {listing(unread)}."
    )
    return Frame(MatrixGrid(matrix, names), attributes, {"matrix": path}, [notice] if unread else [])


def _refuse_outside_links(file: h5py.File) -> None:
    """HDF5 has three ways to name another file, and would read it with the server's rights."""
    links: list[tuple[bytes, int]] = []
    file.id.links.visit(lambda name, info: links.append((name, info.type)), info=True)
    for name, link_type in links:
        node = file[name] if link_type == h5py.h5l.TYPE_HARD else None
        stored_outside = isinstance(node, h5py.Dataset) and (node.external or node.is_virtual)
        if stored_outside or link_type not in (h5py.h5l.TYPE_HARD, h5py.h5l.TYPE_SOFT):
            raise unreadable(
                f"{quoted(to_cell(name))} points at another file. Save a copy that holds all its data."
            )


def _matrices(file: h5py.File) -> list[str]:
    groups = [name for name in MATRIX_GROUPS if isinstance(file.get(name), h5py.Group)]
    paths = [*file, "raw/X", *(f"{group}/{name}" for group in groups for name in file[group])]
    return [path for path in paths if _is_matrix(file.get(path))]


def _is_matrix(node: Any) -> bool:
    return (
        node.ndim == 2
        if isinstance(node, h5py.Dataset)
        else isinstance(node, h5py.Group) and "indptr" in node
    )


def _choose(paths: list[str], wanted: str | None) -> str:
    if wanted is None and "X" not in paths:
        raise InputError(f"The file has no X. Set matrix to one of: {listing(paths)}.", field="matrix")
    name = (wanted or "X").strip("/")
    matches = [name] if name in paths else [path for path in paths if path.partition("/")[2] == name]
    if len(matches) != 1:
        raise no_such_matrix(name, paths)
    return matches[0]


class _Reader:
    """Reads datasets for as long as their declared sizes add up to no more than the file is allowed."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.n_bytes = 0

    def array(self, dataset: h5py.Dataset, item_bytes: int = 0) -> np.ndarray:
        self.n_bytes += dataset.size * max(item_bytes, dataset.dtype.itemsize)
        self.source.allow(self.n_bytes, f"{quoted(dataset.name)}, of shape {dataset.shape},")
        return dataset[()]

    def matrix(self, node: Any) -> Matrix:
        if isinstance(node, h5py.Dataset):
            return self._dense(node)
        from tsne_formats.readers.sparse import from_compressed

        layout = str(to_cell(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format"))))
        if not layout.startswith(("csr", "csc")):
            raise unreadable(f"{quoted(node.name)} is neither a CSR nor a CSC matrix.")
        shape = node.attrs.get("shape", node.attrs.get("h5sparse_shape")).tolist()
        values, indices, indptr = (self.array(node[part]) for part in ("data", "indices", "indptr"))
        return from_compressed(layout.startswith("csr"), values, indices, indptr, shape, self.source)

    def index(self, table: Any) -> list[str] | None:
        name = self._index_name(table)
        cells = self._column(table, name) if name else None
        return None if cells is None else list(map(str, cells))

    def table(self, table: Any) -> tuple[RowAttributes, list[str]]:
        """Return the columns, and the names of those that could not be read."""
        index = self._index_name(table)
        order = [str(to_cell(name)) for name in table.attrs.get("column-order", [])]
        names = [name for name in dict.fromkeys([*order, *self._names(table)]) if name != "__categories"]
        columns = {name: self._column(table, name) for name in names}
        unread = [name for name, cells in columns.items() if cells is None]
        return RowAttributes(
            {name: cells for name, cells in columns.items() if cells is not None}, index
        ), unread

    def _dense(self, dataset: h5py.Dataset) -> np.ndarray:
        offset = dataset.id.get_offset()  # None unless it is stored in one piece
        is_plain = dataset.dtype.kind in "iuf" and dataset.id.get_type() == h5py.h5t.py_create(dataset.dtype)
        if offset is None or not is_plain:
            return self.array(dataset)
        return self.source.view(offset, dataset.shape, dataset.dtype)

    def _names(self, table: Any) -> list[str]:
        # Before version 0.7, AnnData kept a table as one dataset of records.
        return list(table.dtype.names or ()) if isinstance(table, h5py.Dataset) else list(table)

    def _index_name(self, table: Any) -> str | None:
        name = str(to_cell(table.attrs.get("_index", "index")))
        return name if name in self._names(table) else None

    def _column(self, table: Any, name: str) -> list[Cell] | None:
        if isinstance(table, h5py.Dataset):
            cells = list(map(to_cell, self.array(table, PYTHON_CELL_BYTES)[name].tolist()))
            return self._named(cells, table.file.get(f"uns/{name}_categories"))
        node = table.get(name)
        if isinstance(node, h5py.Group) and "codes" in node:
            return self._named(self._cells(node["codes"]), node["categories"])
        return self._named(self._cells(node), table.get(f"__categories/{name}"))

    def _cells(self, node: Any) -> list[Cell] | None:
        if isinstance(node, h5py.Dataset) and node.ndim == 1:
            return list(map(to_cell, self.array(node, PYTHON_CELL_BYTES).tolist()))
        if isinstance(node, h5py.Group) and "values" in node and "mask" in node:
            pairs = zip(self._cells(node["values"]) or (), self.array(node["mask"]), strict=True)
            return [None if masked else cell for cell, masked in pairs]
        return None

    def _named(self, codes: list[Cell] | None, categories: Any) -> list[Cell] | None:
        """Replace codes by their categories, if there are any. The code -1 means that there is no value."""
        if codes is None or categories is None:
            return codes
        names: dict[Cell, Cell] = dict(enumerate(self._cells(categories) or ()))
        return [None if code == -1 else names[code] for code in codes]
