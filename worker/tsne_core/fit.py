"""One fit, from a plan to a scored map. The worker, the command and the estimator all call it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tsne_base.errors import Notice
from tsne_base.matrices import Matrix
from tsne_core.layout import align
from tsne_core.layout.descent import Descent
from tsne_core.neighbors import precision, stored
from tsne_core.neighbors.graph import NeighborGraph
from tsne_core.neighbors.space import Neighbors
from tsne_core.neighbors.stored import StoredSearch
from tsne_core.planning.distances import standard_form
from tsne_core.planning.distinct import Distinct, distinct_rows
from tsne_core.planning.params import SCORED_NEIGHBORS, Params
from tsne_core.planning.plan import Plan
from tsne_core.preparing.prepared import PreparedRows, prepare
from tsne_core.primitives.jit import threads_for
from tsne_core.progress import Advance, Report, Tracker, within
from tsne_core.scoring import advice
from tsne_core.scoring.quality import MAP_SCORES, rounded, score_maps

Arrays = dict[str, np.ndarray]
Checkpoint = Callable[[str, Arrays], None]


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
    checkpoint: Checkpoint | None = None,
    resume: Mapping[str, Arrays] | None = None,
) -> Fit:
    """Map the rows as `plan_fit` planned for this data. Equal rows are fitted once, and share their place.

    `previous` gives the rows' places on an earlier map to align to, with NaN for new rows.
    `search` is from an earlier fit of the same data. `names` are the columns', for warnings.
    `checkpoint` is called after "searching" and "optimizing", with arrays that last only for the call.
    Given back by stage in `resume`, those spare the fit these stages, and it gives the same bytes.
    """
    stages = _Stages(plan, Tracker(plan.stage_seconds, report), checkpoint, resume or {})
    data = standard_form(data, plan.params.geometry)
    has_repeats = plan.n_distinct_rows < data.shape[0]
    distinct = distinct_rows(data) if has_repeats else Distinct.every_row(data)
    anchors = None if previous is None else align.of_distinct_rows(previous, distinct)
    if len(distinct.rows) == 1:
        result = _single_point(plan, distinct)
    else:
        with threads_for(plan.estimate.seconds):
            result = stages.run(data, names, distinct, anchors, search or {})

    embedding, quality = result.embedding[distinct.of_row], result.quality
    if previous is not None and anchors is not None:
        embedding = align.RigidMotion(result.embedding, anchors)(embedding)
        quality = {**quality, "alignment": align.movement(embedding, previous)}
    pca = None if result.pca is None else result.pca[distinct.of_row]
    point_quality = result.point_quality[distinct.of_row]
    return replace(result, embedding=embedding, pca=pca, point_quality=point_quality, quality=quality)


@dataclass(frozen=True)
class _Stages:
    plan: Plan
    tracker: Tracker
    checkpoint: Checkpoint | None
    finished: Mapping[str, Arrays]

    def run(
        self,
        data: Matrix,
        names: Sequence[str] | None,
        distinct: Distinct,
        previous: np.ndarray | None,
        search: StoredSearch,
    ) -> Fit:
        """Return a fit whose arrays have a row for each distinct row."""
        params, stage = self.plan.params, self.tracker.stage
        with stage("preparing") as advance:
            prepared = prepare(data, distinct.rows, params.geometry, within(advance, 0, 0.5))
            embedding = pca = prepared.pca_layout(params.n_components, within(advance, 0.5, 1))
        with stage("searching") as advance:
            neighbors, search = self._search(prepared, search, advance)
            nearest, weight_found = neighbors.in_own_order(SCORED_NEIGHBORS), neighbors.weight_found
        cost = None
        if layout := self.finished.get("optimizing"):
            self.tracker.skip("calibrating", "optimizing")
            embedding, cost = np.array(layout["embedding"]), float(layout["cost"][0])
        elif params.descent:
            with stage("calibrating") as advance:
                descent = Descent(prepared, neighbors, params, advance)
                del neighbors  # as large as the graph that replaces it
            with stage("optimizing") as advance:
                embedding, cost = self._optimize(descent, pca, previous, advance)
        assert embedding is not None, "a linear algorithm is refused data that has no features"
        with stage("scoring") as advance:
            scores, point_quality = score_maps(prepared, nearest, weight_found, embedding, pca, advance)
            quality = {"kl_divergence": rounded(cost), **scores}
            warnings = [
                *self.plan.warnings,
                *advice.about_input(data, names, prepared, params),
                *advice.about_map(quality, params),
            ]
            graph = NeighborGraph(*distinct, nearest.ids, prepared.distances_in_metric(nearest))

        return Fit(
            embedding=embedding if params.descent else prepared.in_data_units(embedding),
            pca=None if pca is None else prepared.in_data_units(pca),
            point_quality=point_quality,
            neighbor_graph=graph,
            quality=quality,
            params=params,
            warnings=warnings,
            timings=self.tracker.timings,
            search=search,
        )

    def _search(
        self, prepared: PreparedRows, earlier: StoredSearch, advance: Advance
    ) -> tuple[Neighbors, StoredSearch]:
        """Return each row's neighbours, and the search to keep for later fits."""
        geometry = self.plan.params.geometry
        k = self.plan.params.neighbors_searched(prepared.space.n_rows)
        if neighbors := stored.unpack(earlier, geometry, k):
            return neighbors, earlier
        resumed = stored.unpack(self.finished.get("searching", {}), geometry, k)
        neighbors = resumed or precision.neighbors(prepared, k, advance)
        arrays = stored.pack(neighbors, geometry, k)
        if self.checkpoint and not resumed:
            self.checkpoint("searching", arrays)
        return neighbors, stored.copy_to_keep(arrays)

    def _optimize(
        self, descent: Descent, pca: np.ndarray | None, previous: np.ndarray | None, advance: Advance
    ) -> tuple[np.ndarray, float]:
        descent.start(pca, previous, within(advance, 0, 0.02))
        self.tracker.preview = descent.preview
        embedding, cost = descent.run(within(advance, 0.02, 1)), descent.cost()
        if self.checkpoint:
            self.checkpoint("optimizing", {"embedding": embedding, "cost": np.array([cost])})
        return embedding, cost


def _single_point(plan: Plan, distinct: Distinct) -> Fit:
    origin = np.zeros((1, plan.params.n_components), np.float32)
    return Fit(
        embedding=origin,
        pca=None if plan.params.geometry.is_precomputed else origin,
        point_quality=np.ones(1, np.float32),
        neighbor_graph=NeighborGraph(*distinct, np.empty((1, 0), np.int32), np.empty((1, 0))),
        quality=dict.fromkeys(("kl_divergence", "search_recall", "search_weight", *MAP_SCORES, "pca")),
        params=plan.params,
        warnings=plan.warnings,
        timings={},
        search={},
    )
