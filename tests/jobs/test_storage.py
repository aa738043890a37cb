"""What is stored, for how long, and that nothing is left afterwards."""

import time
from datetime import timedelta

import numpy as np
import pytest
from scipy import sparse

from tests.jobs.helpers import DIGITS, job_keys, table_of
from tests.stack import wait_for
from tsne_api.intake.planning import plan_transform_job
from tsne_jobs.arrays.in_redis import CHUNK_BYTES, STAGING_SECONDS
from tsne_jobs.arrays.interface import BlobGoneError
from tsne_jobs.arrays.packing import pack_table, unpack_table
from tsne_jobs.errors import ConflictError
from tsne_jobs.record import Preview

NOISE = np.random.default_rng(0).normal(size=(3001, 400))
SEARCH = {"indices": np.arange(1000)}


@pytest.mark.parametrize(
    "matrix",
    [
        NOISE,
        NOISE.T,
        NOISE[::2, ::3].astype(">f4"),
        NOISE > 0,
        sparse.csr_array(NOISE > 1),
        sparse.csr_array((3, 4)),
    ],
    ids=["many chunks", "transposed", "big-endian", "bool", "sparse", "no entries"],
)
def test_a_table_reads_back_the_same(bench, matrix):
    table = table_of(matrix, ids=["007", 8], labels={"种类": ["a", None]})
    bench.store.blobs.stage("blob", pack_table(table))
    stored = unpack_table(bench.store.blobs.read("blob"))
    assert stored.features.dtype == matrix.dtype
    assert (stored.features != matrix).sum() == 0
    assert (stored.annotations, stored.description) == (table.annotations, table.description)
    assert max(map(len, bench.redis.hvals("tsne:blob:blob"))) <= CHUNK_BYTES


def test_a_large_blob_can_be_read_to_disk(bench):
    large = np.arange(9_000_000)
    bench.store.blobs.stage("blob", {"large": large})
    stored = bench.store.blobs.read("blob", spool=True)["large"]
    assert isinstance(stored, np.memmap)
    assert np.array_equal(stored, large)


def test_a_blob_that_no_job_holds_expires(bench):
    bench.store.blobs.stage("by the API", SEARCH)
    bench.store.blobs.stage("by a worker", SEARCH, even_if_full=True)
    assert [0 < bench.redis.ttl(name) <= STAGING_SECONDS for name in job_keys(bench.redis)] == [True, True]


def test_a_blob_with_a_chunk_missing_is_never_used(bench):
    data = bench.finished().blobs["data"]
    bench.store.blobs.stage("torn", SEARCH)
    bench.redis.hdel("tsne:blob:torn", "indices:0")
    with pytest.raises(BlobGoneError):
        bench.store.blobs.read("torn")
    bench.store.connection.run("attach_search", data=data, search="torn")
    assert not bench.redis.hexists(f"tsne:blob:{data}", "search")


def test_results_are_kept_a_week_unless_ttl_says_otherwise(bench):
    assert bench.submit().expires_at is None
    bench.redis.flushall()
    default, short = bench.finished(), bench.finished(ttl=100)
    assert default.expires_at - default.finished_at == timedelta(days=7)
    assert short.expires_at - short.finished_at == timedelta(seconds=100)
    assert bench.finished(ttl="forever").expires_at is None


@pytest.mark.parametrize("state", ["queued", "running", "succeeded"])
def test_deleting_leaves_no_key(bench, state):
    job, worker = bench.submit(key="once", init=NOISE[:50, :2]), bench.worker()
    bench.store.blobs.keep_search(job.blobs["data"], SEARCH)
    if state != "queued":
        lease = bench.claim(worker)
        worker.report(lease, "optimizing", 0.5, Preview([], [], {}))
    if state == "succeeded":
        bench.commit(worker, lease)
    bench.store.delete(job.id, "ada")
    assert job_keys(bench.redis) == []


def test_expiry_leaves_no_key_and_spares_shared_data(bench):
    alone, first = bench.finished(ttl=1, key="once"), bench.submit()
    bench.store.blobs.keep_search(alone.blobs["data"], SEARCH)
    brief = bench.submit(data_from=first.id, ttl=1)
    bench.store.cancel(brief.id, "ada")
    wait_for(lambda: [job.id for job in bench.store.list_jobs("ada").jobs] == [first.id])
    assert np.array_equal(bench.store.blobs.read(first.blobs["data"])["features"], DIGITS[:50])
    bench.store.delete(first.id, "ada")
    bench.worker().sweep(reap=False)
    assert job_keys(bench.redis) == []


def test_keep_data_false_frees_the_input(bench):
    kept, dropped = bench.finished(NOISE[:50]), bench.finished(NOISE[:50], keep_data=False)
    assert dropped.stored_bytes < 1000 < NOISE[:50].nbytes < kept.stored_bytes
    assert len(bench.redis.keys("tsne:blob:*")) == 3
    assert bench.store.result(dropped).embedding.shape == (50, 2)
    with pytest.raises(ConflictError, match="keep_data=false"):
        bench.submit(data_from=dropped.id)
    with pytest.raises(ConflictError, match="keep_data=false"):
        plan_transform_job(bench.store, "ada", dropped, table_of(NOISE[:1]), {})


@pytest.mark.parametrize("deleted", [0, 1])
def test_shared_data_is_stored_once_and_outlives_either_job(bench, deleted):
    first = bench.finished(NOISE[:50])
    jobs = [first, bench.finished(data_from=first.id)]
    assert jobs[0].blobs["data"] == jobs[1].blobs["data"]
    assert jobs[1].stored_bytes < 1000

    bench.store.delete(jobs.pop(deleted).id, "ada")
    assert np.array_equal(bench.store.blobs.read(jobs[0].blobs["data"])["features"], NOISE[:50])
    assert bench.get(jobs[0]).stored_bytes == first.stored_bytes
    bench.store.delete(jobs[0].id, "ada")
    assert job_keys(bench.redis) == []


def transform(bench, parent):
    return bench.store.submit(plan_transform_job(bench.store, "ada", parent, table_of(DIGITS[:1]), {}))


def test_using_a_map_renews_it_unless_it_has_a_ttl(bench):
    default, fixed = bench.finished(), bench.finished(ttl=100)
    time.sleep(0.01)
    for parent in (default, fixed):
        bench.store.cancel(transform(bench, parent).id, "ada")
    renewed = bench.get(default).expires_at
    assert renewed > default.expires_at
    assert bench.get(fixed).expires_at == fixed.expires_at
    for name in (f"tsne:job:{default.id}", *(f"tsne:blob:{blob}" for blob in default.blobs.values())):
        assert bench.redis.pexpiretime(name) == round(renewed.timestamp() * 1000)


def test_a_queued_transform_keeps_a_deleted_map_until_it_ends(bench):
    parent = bench.finished()
    job = transform(bench, parent)
    bench.store.delete(parent.id, "ada")
    blobs = [f"tsne:blob:{blob}" for blob in parent.blobs.values()]
    assert bench.redis.exists(*blobs) == 2
    bench.store.cancel(job.id, "ada")
    assert bench.redis.exists(*blobs) == 0


def test_a_search_replaces_the_last_and_gives_way_when_room_is_short(bench):
    job, blobs = bench.finished(), bench.store.blobs
    data = job.blobs["data"]
    blobs.keep_search(data, {"indices": np.arange(5)})
    blobs.keep_search(data, SEARCH)
    assert len(bench.redis.keys("tsne:blob:*")) == 3
    assert bench.get(job).stored_bytes == job.stored_bytes + SEARCH["indices"].nbytes

    bench.redis.config_set("maxmemory", int(1.5 * bench.store.statistics().used_bytes))
    blobs.keep_search(data, {"indices": np.arange(7)})
    assert np.array_equal(blobs.load_search(data)["indices"], SEARCH["indices"])


def test_a_long_list_of_starting_points_stays_out_of_the_record(bench):
    few, many = (bench.submit(NOISE[:rows], init=NOISE[:rows, :2]) for rows in (50, 3000))
    assert few.params["init"] == NOISE[:50, :2].tolist()
    assert many.params["init"] == "given"
    assert np.array_equal(bench.store.blobs.read(many.blobs["start"])["init"], NOISE[:3000, :2])
