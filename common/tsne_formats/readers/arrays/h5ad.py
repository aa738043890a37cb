"""AnnData's .h5ad: X, a layer or an entry of obsm or obsp, with obs as the labels."""

from typing import Any

import h5py
import numpy as np

from tsne_base.errors import InputError, Notice
from tsne_base.matrices import Matrix
from tsne_formats.columns.cells import to_cell
from tsne_formats.frame import Frame, MatrixGrid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.refusals import invalid, listing, no_such_matrix, quoted, unreadable
from tsne_formats.source import Source
from tsne_formats.table import Cell

MATRIX_GROUPS = ("layers", "obsm", "obsp")
PLUGINS = {32001: "blosc", 32004: "lz4", 32015: "zstd", 32026: "blosc2"}  # by their registered numbers
PYTHON_CELL_BYTES = 32  # a list's pointer and the smallest object


def read(source: Source, options: ReadOptions, input_format: str) -> Frame:
    with source.open() as stream, h5py.File(stream) as file:
        _refuse_outside_links(file)
        _refuse_other_layouts(file, options)
        path = _choose(_matrices(file), options.matrix)
        reader = _Reader(source)
        matrix, names = reader.named_matrix(file, path)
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


def _refuse_other_layouts(file: h5py.File, options: ReadOptions) -> None:
    """Both keep a row for each gene, and their cells' names where this reader does not look."""
    advice = "Convert it to .h5ad, with scanpy.{}(path).write_h5ad(...)."
    if any(
        isinstance(node, h5py.Group) and "barcodes" in node and "indptr" in node for node in file.values()
    ):
        raise unreadable(f"The file is Cell Ranger's HDF5. {advice.format('read_10x_h5')}")
    if "col_attrs" in file and "matrix" in file and not (options.matrix and options.transpose):
        raise unreadable(f"The file is loom. {advice.format('read_loom')}")


def _refuse_missing_filters(dataset: h5py.Dataset) -> None:
    properties = dataset.id.get_create_plist()
    for code, _, _, name in map(properties.get_filter, range(properties.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            plugin = PLUGINS.get(code) or to_cell(name) or code
            raise unreadable(
                f"{quoted(dataset.name)} is compressed with {quoted(plugin)}, a plugin that HDF5 does not "
                "include. Write the file again with compression='gzip'."
            )


def _matrices(file: h5py.File) -> list[str]:
    groups = [name for name in MATRIX_GROUPS if isinstance(file.get(name), h5py.Group)]
    paths = [*file, "raw/X", *(f"{group}/{name}" for group in groups for name in file[group])]
    # Before version 0.7, obsm was one dataset of records, with a field for each matrix.
    records = file["obsm"].dtype.names or () if isinstance(file.get("obsm"), h5py.Dataset) else ()
    return [path for path in paths if _is_matrix(file.get(path))] + [f"obsm/{name}" for name in records]


def _is_matrix(node: Any) -> bool:
    if isinstance(node, h5py.Group):
        return "indptr" in node or (node.name.startswith("/obsm/") and "column-order" in node.attrs)
    return isinstance(node, h5py.Dataset) and node.ndim == 2


def _choose(paths: list[str], wanted: str | None) -> str:
    if wanted is None and "X" not in paths:
        if not paths:
            raise unreadable("The file is HDF5, but has no matrix at its top level. Save the matrix as .npy.")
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
        _refuse_missing_filters(dataset)
        return dataset[()]

    def named_matrix(self, file: h5py.File, path: str) -> tuple[Matrix, list[str] | None]:
        """Return the matrix, and its columns' names if it has any."""
        group, _, name = path.partition("/")
        if name and isinstance(file[group], h5py.Dataset):
            return self.array(file[group])[name], None
        node = file[path]
        if "column-order" in node.attrs:
            return self._data_frame(node)
        variables = file.get("raw/var" if path == "raw/X" else "var")
        is_of_variables = variables is not None and group not in ("obsm", "obsp")
        return self._matrix(node), self.index(variables) if is_of_variables else None

    def _data_frame(self, frame: h5py.Group) -> tuple[Matrix, list[str]]:
        names = [str(to_cell(name)) for name in frame.attrs["column-order"]]
        numeric = [
            name
            for name in names
            if isinstance(frame[name], h5py.Dataset) and frame[name].dtype.kind in "biuf"
        ]
        if numeric != names:
            others = [name for name in names if name not in numeric]
            raise invalid(f"{quoted(frame.name)} has columns that are not plain numbers: {listing(others)}.")
        return np.column_stack([self.array(frame[name]) for name in names]), names

    def _matrix(self, node: Any) -> Matrix:
        if isinstance(node, h5py.Dataset):
            return self._dense(node)
        from tsne_formats.readers.arrays.sparse import from_compressed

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
