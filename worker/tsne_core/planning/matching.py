"""Find today's rows on an earlier map."""

from collections.abc import Sequence

import numpy as np

from tsne_base.arrays import find
from tsne_base.errors import InputError
from tsne_base.matrices import Matrix, canonical
from tsne_core.planning.distinct import fingerprints


def previous_positions(
    data: Matrix,
    ids: Sequence[str] | None,
    old_data: Matrix | None,
    old_ids: Sequence[str] | None,
    old_embedding: np.ndarray,
) -> np.ndarray:
    """Return each row's place on the old map, or NaN for a new row.

    Rows are matched by id where both sides have ids, and otherwise by equal values.
    """
    if ids is not None and old_ids is not None:
        old_rows = _match_ids(ids, old_ids)
    elif old_data is not None:
        known = fingerprints(canonical(old_data))
        old_rows = find(fingerprints(canonical(data)), known, np.argsort(known))
    else:
        raise _refusal("The earlier job kept no data, so rows can be matched only if both jobs have ids.")
    if (old_rows < 0).all():
        basis = "equal values" if ids is None or old_ids is None else "id"
        raise _refusal(
            f"No row is in the earlier map: they were matched by {basis}. Send all the rows, the old "
            "with the new; or use transform, which places new rows on the map as it is."
        )
    return np.where(old_rows[:, None] >= 0, old_embedding[old_rows], np.nan).astype(np.float32)


def _match_ids(ids: Sequence[str], old_ids: Sequence[str]) -> np.ndarray:
    row_of: dict[str, int] = {}
    for row, name in enumerate(old_ids):
        if row_of.setdefault(name, row) != row:
            raise _refusal(f"The earlier job has the id {name!r} twice, so rows cannot be matched by id.")
    return np.array([row_of.get(name, -1) for name in ids])


def _refusal(detail: str) -> InputError:
    return InputError(detail, field="align_to")
