"""Match the columns of new rows to those of a fitted map."""

import dataclasses

from tsne_base.errors import InputError
from tsne_formats.refusals import listing
from tsne_formats.table import Table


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
