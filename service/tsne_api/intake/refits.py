"""A refit under `align_to`: it starts from an earlier map, and takes from it whatever is not given."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from tsne_base.errors import InputError, Notice
from tsne_core.planning.algorithms import ALGORITHMS
from tsne_core.planning.matching import previous_positions
from tsne_core.planning.options import Options
from tsne_formats.columns.alignment import match_columns
from tsne_formats.table import Table
from tsne_jobs.arrays.packing import MATRIX_ARRAYS, unpack_annotations, unpack_matrix
from tsne_jobs.arrays.store import ArrayStore
from tsne_jobs.record import Job


def inherited_options(old_map: Job, sent: Mapping[str, Any]) -> dict[str, Any]:
    """Return what the earlier map was asked for. What it left to `auto` is settled anew."""
    algorithm = ALGORITHMS[sent.get("algorithm", old_map.params["algorithm"])]
    not_passed_on = {*sent, "init", *algorithm.unused_options}
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in old_map.given.items()
        if name not in not_passed_on
    }


@contextmanager
def naming_the_source(inherited: Mapping[str, Any]) -> Iterator[None]:
    """The caller cannot leave out an option that they never sent, so say how to be rid of it."""
    try:
        yield
    except InputError as error:
        if error.field is None or error.field not in inherited:
            raise
        default = getattr(Options, error.field)
        reason = error.detail.removesuffix(" Leave it out.")
        remedy = f"send {error.field}={str(default).lower()} to undo it"
        detail = f"{reason} It comes from the map in align_to: {remedy}."
        raise InputError(detail, code=error.code, field=error.field) from None


def repeatable_params(params: dict[str, Any], old_map: Job) -> dict[str, Any]:
    """Complete a refit's `params`, so that they make the same map when they are sent again."""
    params = {**params, "align_to": old_map.id}
    if params["pca_components"] is None and old_map.params["pca_components"] is not None:
        params["pca_components"] = "none"  # null would count as not given
    return params


def positions_on(blobs: ArrayStore, old_map: Job, table: Table) -> tuple[np.ndarray, list[Notice]]:
    """Return where each row lay on the old map. Its data is needed only where ids cannot match them."""
    old_result = blobs.read(old_map.blobs["result"], ["embedding"])
    old_annotations = unpack_annotations(blobs.read(old_map.labels_blob, ["annotations"]))
    ids, old_ids = table.annotations.kept_ids(), old_annotations.kept_ids()
    old_data = None
    if (ids is None or old_ids is None) and "data" in old_map.blobs:
        old_data = unpack_matrix(blobs.read(old_map.blobs["data"], MATRIX_ARRAYS, spool=True))
        table = match_columns(table, old_annotations.feature_names)
    previous = previous_positions(table.features, ids, old_data, old_ids, old_result["embedding"])
    return previous, _warn_if_mostly_gone(
        int(np.isfinite(previous[:, 0]).sum()), len(old_result["embedding"])
    )


def _warn_if_mostly_gone(n_shared: int, n_old: int) -> list[Notice]:
    if n_shared >= n_old / 2:
        return []
    message = (
        f"Only {n_shared:,} of the earlier map's {n_old:,} rows were sent, so most of that map is "
        "gone from this one. To add rows to a map, send its old rows with the new ones."
    )
    return [Notice("most_rows_gone", message)]
