"""What a worker makes of each kind of job, through the whole service."""

import numpy as np
import pytest

from tests.core.helpers import embed, plan
from tests.jobs.helpers import (
    DIGIT_LABELS,
    DIGITS,
    ENDLESS,
    coordinates,
    ended,
    npy,
    read,
    submit,
    wait_until_optimizing,
)
from tests.stack import wait_for
from tsne_core.layout.place import FittedMap
from tsne_jobs.record import Lane
from tsne_worker.maps import MapCache

OLD, NEW = DIGITS[:500], DIGITS[500:550]


@pytest.fixture
def old_map(service):
    return submit(service, OLD, wait=60)


def test_a_job_gives_the_cores_own_bytes(service, old_map):
    assert np.array_equal(coordinates(service, old_map), embed(OLD).embedding)


@pytest.mark.parametrize(
    ("n_distinct", "method", "max_iter"), [(900, "exact", 350), (5500, "barnes_hut", 250)]
)
def test_a_dry_run_reports_the_values_that_the_fit_uses(service, n_distinct, method, max_iter):
    data = np.random.default_rng(0).normal(size=(n_distinct, 20))[np.arange(6000) % n_distinct]
    asked = {"metric": "euclidean", "random_state": 4}
    planned = service.http.post("/v1/jobs", params={**asked, "dry_run": True}, content=npy(data)).json()
    job = ended(service, submit(service, data, **asked))
    assert planned["given"] == job["given"] == asked
    assert planned["params"] == job["params"]
    assert (job["params"]["method"], job["params"]["max_iter"]) == (method, max_iter)
    explicit = embed(data, method=method, max_iter=max_iter, **asked)
    assert np.array_equal(coordinates(service, job["id"]), explicit.embedding)


def test_starting_coordinates_reach_the_core(service):
    start = np.random.default_rng(0).normal(size=(len(NEW), 2))
    job = service.http.post("/v1/jobs", json={"data": NEW.tolist(), "init": start.tolist()}).json()["id"]
    assert np.array_equal(coordinates(service, job), embed(NEW.astype(float), init=start).embedding)


def test_a_small_job_passes_large_ones_which_give_way(service):
    large = [submit(service, **ENDLESS) for _ in range(2)]
    try:
        wait_until_optimizing(service, large[0])
        assert ended(service, submit(service))["status"] == "succeeded"
        running, waiting = (read(service, job) for job in large)
        assert (running["status"], waiting["status"], waiting["queue_position"]) == ("running", "queued", 1)
        assert waiting["progress"]["eta_seconds"] > running["progress"]["eta_seconds"] > 0
        small_pool, large_pool = (service.part(lane).children()[0] for lane in (Lane.SMALL, Lane.LARGE))
        assert large_pool.nice() > small_pool.nice() or small_pool.nice() == 19
    finally:
        for job in large:
            service.http.delete(f"/v1/jobs/{job}")


def test_the_preview_names_rows_of_the_input_with_their_labels(service):
    rows = [[None] * 64, *DIGITS.tolist()]
    body = {"data": rows, "labels": {"digit": [-1, *DIGIT_LABELS.tolist()]}, "missing": "drop", **ENDLESS}
    job = service.store.get(service.http.post("/v1/jobs", json=body).json()["id"], "default")
    try:
        preview = wait_for(lambda: service.store.preview(job))
    finally:
        service.store.delete(job.id, "default")
    assert preview.rows == list(range(1, len(rows)))
    assert preview.labels == {"digit": DIGIT_LABELS.tolist()}
    assert np.shape(preview.embedding) == (len(DIGITS), 2)


def test_data_from_reuses_the_search_and_gives_a_fresh_uploads_bytes(service):
    data = np.random.default_rng(0).normal(size=(6000, 100)).astype(np.float32)
    first = service.store.get(submit(service, data, max_iter=10, wait=60), "default")

    def stored_search():
        return service.redis.hget(f"tsne:blob:{first.blobs['data']}", "search")

    search = wait_for(stored_search)
    again = submit(service, None, data_from=first.id, max_iter=10, random_state=1, exaggeration=2)
    service.http.delete(f"/v1/jobs/{first.id}").raise_for_status()
    fresh = submit(service, data, max_iter=10, random_state=1, exaggeration=2)
    assert np.array_equal(coordinates(service, again), coordinates(service, fresh))
    assert stored_search() == search


def test_a_transform_places_rows_as_the_core_does_on_a_map_that_stays(service, old_map):
    before = coordinates(service, old_map)
    expected = FittedMap(OLD, plan(OLD).params, before).place(NEW)
    for _ in ("loaded", "cached"):
        job = submit(service, NEW, to=f"/v1/jobs/{old_map}/transform", wait=60)
        result = service.store.result(service.store.get(job, "default"))
        assert np.array_equal(result.embedding, expected.embedding)
        assert np.array_equal(result.novelty, expected.novelty)
    assert np.array_equal(coordinates(service, old_map), before)


def test_the_map_cache_drops_the_least_recently_used():
    fitted = FittedMap(NEW, plan(NEW).params, embed(NEW).embedding)
    loads = []

    def use(cache, names):
        loads.clear()
        for name in names:
            assert cache.get(name, lambda name=name: loads.append(name) or fitted) is fitted
        return "".join(loads)

    assert use(MapCache(2 * fitted.nbytes), "abacab") == "abcb"
    assert use(MapCache(fitted.nbytes - 1), "aabba") == "aba", "the latest oversize map is kept too"


def test_align_to_matches_equal_rows(service, old_map):
    job = ended(service, submit(service, np.vstack([NEW, OLD]), align_to=old_map))
    assert job["quality"]["alignment"]["shared_rows"] == len(OLD)
    before, after = coordinates(service, old_map), coordinates(service, job["id"])[len(NEW) :]
    assert np.median(np.linalg.norm(after - before, axis=1)) < 0.05 * np.ptp(before, axis=0).max()


def test_align_to_by_id_needs_no_stored_data(service):
    def post(rows, **parameters):
        body = {"data": DIGITS[rows].tolist(), "ids": [f"row {row}" for row in rows], **parameters}
        return service.http.post("/v1/jobs?wait=60", json=body).raise_for_status().json()

    old = post(range(200), keep_data=False)
    assert post(range(249, 49, -1), align_to=old["id"])["quality"]["alignment"]["shared_rows"] == 150
