"""Match the columns of new rows to those of a fitted map."""

import dataclasses

import numpy as np

from tsne_base.errors import InputError, Notice
from tsne_base.matrices import Matrix
from tsne_formats.assembly.missing import has_gaps, with_means_of
from tsne_formats.refusals import listing
from tsne_formats.table import Table


def fill_from_map(table: Table, map_names: list[str] | None, map_matrix: Matrix) -> Table:
    """Fill the gaps of new rows with the map's means, so that no row's place depends on its batch."""
    if table.description["input_format"] in ("json", "jsonl"):
        table = _with_absent_fields(table, map_names or [])
    table = match_columns(table, map_names)
    if (width := table.features.shape[1]) != map_matrix.shape[1]:
        detail = f"The new rows have {width:,} columns, but the map has {map_matrix.shape[1]:,}."
        raise InputError(detail, code="column_mismatch", field="data")
    return dataclasses.replace(table, features=with_means_of(map_matrix, table.features))


def may_need_filling(table: Table, n_map_features: int) -> bool:
    is_narrower = table.features.shape[1] < n_map_features
    return table.description["missing"] == "mean" and (is_narrower or has_gaps(table.features))


def _with_absent_fields(table: Table, map_names: list[str]) -> Table:
    """A field that a record leaves out is a gap, even if no other record of the batch has it."""
    names = table.annotations.feature_names or map_names
    present = set(names)
    if not (absent := [name for name in map_names if name not in present]):
        return table
    gaps = np.full((len(table.features), len(absent)), np.nan)
    notice = Notice("values_filled", f"No record has {listing(absent)}, so the map's means were used.")
    return Table(
        np.hstack([table.features, gaps]),
        dataclasses.replace(table.annotations, feature_names=[*names, *absent]),
        table.description | {"n_features": len(names) + len(absent)},
        [*table.warnings, notice],
    )


def match_columns(table: Table, map_names: list[str] | None) -> Table:
    """Put named columns in the map's order. Where either side has no names, position decides."""
    names = table.annotations.feature_names
    if names is None or map_names is None or names == map_names:
        return table
    positions = {name: position for position, name in enumerate(names)}
    known = set(map_names)
    faults = []
    if absent := [name for name in map_names if name not in positions]:
        faults.append(f"They lack {listing(absent)}.")
    if extra := [name for name in names if name not in known]:
        faults.append(f"The map has no {listing(extra)}; leave such columns out with exclude_columns.")
    if faults:
        detail = " ".join(["The new rows' columns are not the map's.", *faults])
        raise InputError(detail, code="column_mismatch", field="data", column=(absent + extra)[0])
    return dataclasses.replace(
        table,
        features=table.features[:, [positions[name] for name in map_names]],
        annotations=dataclasses.replace(table.annotations, feature_names=map_names),
    )
