"""One fit, from a plan to a scored map. The worker, the command and the estimator all call it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tsne_base.errors import Notice
from tsne_base.matrices import Matrix, canonical
from tsne_core.layout import align
from tsne_core.layout.descent import Descent
from tsne_core.neighbors import stored
from tsne_core.neighbors.graph import NeighborGraph
from tsne_core.neighbors.space import Neighbors
from tsne_core.neighbors.stored import StoredSearch
from tsne_core.planning.distinct import Distinct, distinct_rows
from tsne_core.planning.params import SCORED_NEIGHBORS, Params
from tsne_core.planning.plan import Plan
from tsne_core.preparing.prepared import PreparedRows, prepare
from tsne_core.primitives.jit import threads_for
from tsne_core.progress import Advance, Report, Tracker, within
from tsne_core.scoring import advice
from tsne_core.scoring.quality import MAP_SCORES, rounded, score_maps


@dataclass(frozen=True)
class Fit:
    """`embedding`, `pca` and `point_quality` have a row for each input row."""

    embedding: np.ndarray
    pca: np.ndarray | None  # the linear baseline, where there are features
    point_quality: np.ndarray  # the share of its ten nearest neighbours that each row keeps
    neighbor_graph: NeighborGraph = field(repr=False)  # those ten
    quality: dict[str, Any]
    params: Params
    warnings: list[Notice]
    timings: dict[str, float]
    search: StoredSearch = field(repr=False)  # spares a later fit of this data its search


def fit(
    data: Matrix,
    plan: Plan,
    *,
    report: Report | None = None,
    previous: np.ndarray | None = None,
    search: StoredSearch | None = None,
    names: Sequence[str] | None = None,
) -> Fit:
    """Map the rows as `plan_fit` planned for this data. Equal rows are fitted once, and share their place.

    `previous` gives the rows' places on an earlier map to align to, with NaN for new rows.
    `search` is from an earlier fit of the same data. `names` are the columns', for warnings.
    """
    tracker = Tracker(plan.stage_seconds, report)
    data = canonical(data)
    has_repeats = plan.n_distinct_rows < data.shape[0]
    distinct = distinct_rows(data) if has_repeats else Distinct.every_row(data)
    anchors = None if previous is None else align.of_distinct_rows(previous, distinct)
    if len(distinct.rows) == 1:
        result = _single_point(plan, distinct)
    else:
        with threads_for(plan.estimate.seconds):
            result = _run_stages(data, names, distinct, plan, tracker, anchors, search or {})

    embedding, quality = result.embedding[distinct.of_row], result.quality
    if previous is not None and anchors is not None:
        embedding = align.RigidMotion(result.embedding, anchors)(embedding)
        quality = {**quality, "alignment": align.movement(embedding, previous)}
    pca = None if result.pca is None else result.pca[distinct.of_row]
    point_quality = result.point_quality[distinct.of_row]
    return replace(result, embedding=embedding, pca=pca, point_quality=point_quality, quality=quality)


def _run_stages(
    data: Matrix,
    names: Sequence[str] | None,
    distinct: Distinct,
    plan: Plan,
    tracker: Tracker,
    previous: np.ndarray | None,
    search: StoredSearch,
) -> Fit:
    """Return a fit whose arrays have a row for each distinct row."""
    params = plan.params
    with tracker.stage("preparing") as advance:
        prepared = prepare(data, distinct.rows, params.geometry, within(advance, 0, 0.5))
        embedding = pca = prepared.pca_layout(params.n_components, within(advance, 0.5, 1))
    with tracker.stage("searching") as advance:
        neighbors, search = _search(prepared, params, search, advance)
        nearest, recall = neighbors.in_own_order(SCORED_NEIGHBORS), neighbors.recall
    descent = None
    if params.descent:
        with tracker.stage("calibrating") as advance:
            descent = Descent(prepared, neighbors, params, advance)
            del neighbors  # as large as the graph that replaces it
        with tracker.stage("optimizing") as advance:
            descent.start(pca, previous, within(advance, 0, 0.02))
            tracker.preview = descent.preview
            embedding = descent.run(within(advance, 0.02, 1))
    assert embedding is not None, "a linear algorithm is refused data that has no features"
    with tracker.stage("scoring") as advance:
        cost = descent.cost() if descent else None
        scores, point_quality = score_maps(prepared.space, nearest, embedding, pca, advance)
        quality = {"kl_divergence": rounded(cost), "search_recall": rounded(recall), **scores}
        warnings = [
            *plan.warnings,
            *advice.about_input(data, names, prepared, params),
            *advice.about_map(quality, params),
        ]
        graph = NeighborGraph(*distinct, nearest.ids, prepared.distances_in_metric(nearest))

    return Fit(
        embedding=embedding if descent else prepared.in_data_units(embedding),
        pca=None if pca is None else prepared.in_data_units(pca),
        point_quality=point_quality,
        neighbor_graph=graph,
        quality=quality,
        params=params,
        warnings=warnings,
        timings=tracker.timings,
        search=search,
    )


def _search(
    prepared: PreparedRows, params: Params, earlier: StoredSearch, advance: Advance
) -> tuple[Neighbors, StoredSearch]:
    k = params.neighbors_searched(prepared.space.n_rows)
    if neighbors := stored.unpack(earlier, params.geometry, k):
        return neighbors, earlier
    neighbors = prepared.space.neighbors(k, advance)
    return neighbors, stored.pack(neighbors, params.geometry, k)


def _single_point(plan: Plan, distinct: Distinct) -> Fit:
    origin = np.zeros((1, plan.params.n_components), np.float32)
    return Fit(
        embedding=origin,
        pca=None if plan.params.geometry.is_precomputed else origin,
        point_quality=np.ones(1, np.float32),
        neighbor_graph=NeighborGraph(*distinct, np.empty((1, 0), np.int32), np.empty((1, 0))),
        quality=dict.fromkeys(("kl_divergence", "search_recall", *MAP_SCORES, "pca")),
        params=plan.params,
        warnings=plan.warnings,
        timings={},
        search={},
    )
