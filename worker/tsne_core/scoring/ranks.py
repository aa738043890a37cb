"""How near some rows really are to a sample of rows: their ranks by the input's own distances.

Ranking against every row would take as long as the fit. So a sampled row is measured against a shortlist of
its likely neighbours, and against a jury: a sample that stands for all the other rows. If the shortlist is
right, no juror comes before it, and the first ranks are exact. If it is wrong, the jurors show that.
"""

import numpy as np
from numba import prange

from tsne_core.primitives.jit import parallel_kernel
from tsne_core.scoring.reference import Reference

# A distance must be shorter by this fraction to count as nearer, since ties may differ in their last bits.
TIE_MARGIN = 1e-9


def ranks_of(
    reference: Reference, sample: np.ndarray, shortlist: np.ndarray, jury: np.ndarray, n_rows: int
) -> np.ndarray:
    """Return the rank, from 1, of each row on each sampled row's shortlist. A shortlist may have repeats."""
    to_shortlist = reference.between(sample[:, None], shortlist)
    to_jury = reference.between(sample[:, None], jury)
    juror_of_row = np.full(n_rows, -1)
    juror_of_row[jury] = np.arange(len(jury))
    return _rank(sample, shortlist.astype(np.int64), to_shortlist, juror_of_row, to_jury)


@parallel_kernel
def _rank(
    sample: np.ndarray,
    shortlist: np.ndarray,
    to_shortlist: np.ndarray,
    juror_of_row: np.ndarray,
    to_jury: np.ndarray,
) -> np.ndarray:
    ranks = np.empty(shortlist.shape)
    for query in prange(len(sample)):
        listed, to_listed, to_jurors = shortlist[query], to_shortlist[query].copy(), to_jury[query]
        n_others, n_jurors = len(juror_of_row), len(to_jurors)
        # Each row counts once: not the sampled row itself, nor a listed one again, as a repeat or a juror.
        for place in range(-1, len(listed)):
            row = sample[query] if place < 0 else listed[place]
            is_repeat = False
            for earlier in range(place):
                is_repeat |= listed[earlier] == row
            if is_repeat:
                to_listed[place] = np.inf
                continue
            n_others -= 1
            if juror_of_row[row] >= 0:
                to_jurors[juror_of_row[row]] = np.inf
                n_jurors -= 1
        rows_per_juror = n_others / max(n_jurors, 1)
        for place in range(len(listed)):
            limit = to_shortlist[query, place] - TIE_MARGIN * abs(to_shortlist[query, place])
            listed_before = jurors_before = 0
            for other in range(len(to_listed)):
                listed_before += to_listed[other] < limit
            for juror in range(len(to_jurors)):
                jurors_before += to_jurors[juror] < limit
            ranks[query, place] = 1 + listed_before + rows_per_juror * jurors_before
    return ranks
