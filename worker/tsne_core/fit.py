"""One fit, from the input to a scored map. The worker, the command and the estimator all call it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tsne_base.errors import Notice
from tsne_base.matrices import Matrix
from tsne_core.layout import align
from tsne_core.layout.descent import Descent
from tsne_core.neighbors import stored
from tsne_core.neighbors.space import Neighbors
from tsne_core.neighbors.stored import StoredSearch
from tsne_core.planning.cost import SCORED_NEIGHBORS, neighbors_searched
from tsne_core.planning.distinct import Distinct, distinct_rows
from tsne_core.planning.options import Options
from tsne_core.planning.plan import Plan, checked, is_graph, settle
from tsne_core.preparing.prepared import Prepared, prepare
from tsne_core.primitives.jit import threads_for
from tsne_core.progress import Advance, Report, Tracker, within
from tsne_core.scoring import advice
from tsne_core.scoring.quality import MAP_SCORES, rounded, score_maps


@dataclass(frozen=True)
class Fit:
    """Arrays have a row for each input row."""

    embedding: np.ndarray
    pca: np.ndarray | None  # the linear baseline, where there are features
    point_quality: np.ndarray  # the share of its ten nearest neighbours that each row keeps
    quality: dict[str, Any]
    params: dict[str, Any]
    warnings: list[Notice]
    timings: dict[str, float]
    search: StoredSearch = field(repr=False)  # spares a later fit of this data its search


def fit(
    data: Matrix,
    options: Options,
    *,
    report: Report | None = None,
    previous: np.ndarray | None = None,
    search: StoredSearch | None = None,
    names: Sequence[str] | None = None,
) -> Fit:
    """Map the data's rows. Equal rows are fitted once, and share their place.

    `previous` gives the rows' places on an earlier map to align to, with NaN for new rows.
    `search` is from an earlier fit of the same data. `names` are the columns', for warnings.
    """
    started = time.perf_counter()
    data = checked(data, options)
    distinct = Distinct.every_row(data) if is_graph(data, options) else distinct_rows(data)
    plan = settle(data, options, len(distinct.rows), previous)
    anchors = None if previous is None else align.of_distinct_rows(previous, distinct)
    if len(distinct.rows) == 1:
        result = _single_point(plan)
    else:
        tracker = Tracker(plan.stage_seconds, report, started)
        with threads_for(plan.estimate.seconds):
            result = _fit_distinct(data, names, distinct.rows, plan, tracker, anchors, search or {})

    embedding, quality = result.embedding[distinct.of_row], result.quality
    if previous is not None and anchors is not None:
        embedding = align.RigidMotion(result.embedding, anchors)(embedding)
        quality = {**quality, "alignment": align.movement(embedding, previous)}
    pca = None if result.pca is None else result.pca[distinct.of_row]
    point_quality = result.point_quality[distinct.of_row]
    return replace(result, embedding=embedding, pca=pca, point_quality=point_quality, quality=quality)


def _fit_distinct(
    data: Matrix,
    names: Sequence[str] | None,
    rows: np.ndarray,
    plan: Plan,
    tracker: Tracker,
    previous: np.ndarray | None,
    search: StoredSearch,
) -> Fit:
    options = plan.options
    with tracker.stage("preparing") as advance:
        prepared = prepare(data, rows, options, within(advance, 0, 0.5))
        embedding = pca = prepared.pca_layout(options.n_components, within(advance, 0.5, 1))
    with tracker.stage("searching") as advance:
        neighbors, search = _search(prepared, options, search, advance)
        true, recall = neighbors.in_own_order(SCORED_NEIGHBORS), neighbors.recall
    descent = None
    if options.algorithm != "pca":
        with tracker.stage("calibrating") as advance:
            descent = Descent(prepared, neighbors, options, advance)
            del neighbors  # as large as the graph that replaces it
        with tracker.stage("optimizing") as advance:
            descent.start(pca, previous, within(advance, 0, 0.02))
            tracker.preview = descent.preview
            embedding = descent.run(within(advance, 0.02, 1))
    assert embedding is not None
    with tracker.stage("scoring") as advance:
        cost = descent.cost() if descent else None
        scores, kept = score_maps(prepared.space, true, embedding, pca, advance)
        quality = {"kl_divergence": rounded(cost), "search_recall": rounded(recall), **scores}
        warnings = [
            *plan.warnings,
            *advice.about_input(data, names, prepared, options),
            *advice.about_map(quality, options),
        ]

    baseline = None if pca is None else prepared.in_data_units(pca)
    embedding = embedding if descent else prepared.in_data_units(embedding)
    return Fit(embedding, baseline, kept, quality, plan.params, warnings, tracker.timings, search)


def _search(
    prepared: Prepared, options: Options, earlier: StoredSearch, advance: Advance
) -> tuple[Neighbors, StoredSearch]:
    k = neighbors_searched(options, prepared.space.n_rows)
    if neighbors := stored.unpack(earlier, options, k):
        return neighbors, earlier
    neighbors = prepared.space.neighbors(k, advance)
    return neighbors, stored.pack(neighbors, options, k)


def _single_point(plan: Plan) -> Fit:
    origin = np.zeros((1, plan.options.n_components), np.float32)
    pca = None if plan.options.metric == "precomputed" else origin
    quality = dict.fromkeys(("kl_divergence", "search_recall", *MAP_SCORES, "pca"))
    warning = Notice("identical_rows", "There is only one distinct row, so every row is at the same point.")
    return Fit(origin, pca, np.ones(1, np.float32), quality, plan.params, [warning], {}, {})
