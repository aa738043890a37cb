"""What is stored, for how long, and that nothing is left afterwards."""

import mmap
import time
from datetime import timedelta

import numpy as np
import pytest
from scipy import sparse

from tests.jobs.helpers import files_of, job_keys, table_of
from tests.stack import wait_for
from tsne_jobs.arrays.in_redis import CHUNK_BYTES, STAGING_SECONDS
from tsne_jobs.arrays.interface import new_blob_id
from tsne_jobs.arrays.packing import pack_table, unpack_table
from tsne_jobs.arrays.room import Need
from tsne_jobs.errors import ConflictError
from tsne_jobs.record import Preview

NOISE = np.random.default_rng(0).normal(size=(3001, 400))
SEARCH = {"indices": np.arange(10_000)}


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
def test_a_table_reads_back_the_same(anywhere, matrix):
    table, blobs = table_of(matrix, ids=["007", 8], labels={"种类": ["a", None]}), anywhere.store.blobs
    blobs.stage(pack_table(table), "ada", Need.FIT)
    stored = unpack_table(blobs.read("data"), blobs.read("labels"))
    assert stored.features.dtype == matrix.dtype
    assert (stored.features != matrix).sum() == 0
    assert (stored.annotations, stored.description) == (table.annotations, table.description)
    assert max(map(len, anywhere.redis.hvals("tsne:blob:data"))) <= CHUNK_BYTES


def test_a_large_blob_can_be_read_without_taking_memory(anywhere):
    large = np.arange(9_000_000)
    anywhere.store.blobs.stage({"blob": {"large": large}}, "ada", Need.FIT)
    stored = anywhere.store.blobs.read("blob", spool=True)["large"]
    assert isinstance(stored.base, mmap.mmap)
    assert np.array_equal(stored, large)


@pytest.mark.parametrize("need", Need)
def test_a_blob_that_no_job_holds_is_cleared_away(anywhere, need):
    blob = new_blob_id()
    anywhere.store.blobs.stage({blob: {"noise": NOISE}}, "ada", need)
    assert 0 < anywhere.redis.ttl(f"tsne:blob:{blob}") <= STAGING_SECONDS
    anywhere.redis.zincrby("tsne:due", -1000 * STAGING_SECONDS, blob)
    anywhere.store.blobs.collect()
    assert_nothing_is_left(anywhere)


def test_a_blob_with_a_chunk_missing_is_never_used(bench):
    data = bench.finished().blobs["data"]
    bench.store.blobs.stage({"torn": SEARCH}, "ada", Need.FIT)
    bench.redis.hdel("tsne:blob:torn", "indices:0")
    with pytest.raises(ConflictError, match="missing from the store"):
        bench.store.blobs.read("torn")
    bench.store.connection.run("attach_search", data=data, search="torn")
    assert not bench.redis.hexists(f"tsne:blob:{data}", "search")


def assert_nothing_is_left(bench):
    assert (job_keys(bench.redis), files_of(bench.store)) == ([], [])


def test_results_are_kept_a_week_unless_ttl_says_otherwise(bench):
    assert bench.submit().expires_at is None
    bench.redis.flushall()
    default, short = bench.finished(), bench.finished(ttl=100)
    assert default.expires_at - default.finished_at == timedelta(days=7)
    assert short.expires_at - short.finished_at == timedelta(seconds=100)
    assert bench.finished(ttl="forever").expires_at is None


@pytest.mark.parametrize("state", ["queued", "running", "succeeded"])
def test_deleting_leaves_nothing(anywhere, state):
    job, worker = anywhere.submit(NOISE[:50], key="once", init=NOISE[:50, :2]), anywhere.worker()
    anywhere.store.blobs.keep_search(job.blobs["data"], SEARCH)
    if state != "queued":
        lease = anywhere.claim(worker)
        worker.report(lease, "optimizing", 0.5, Preview([], [], {}))
        assert worker.checkpoint(lease, "optimizing", SEARCH, lambda: None)
    if state == "succeeded":
        anywhere.commit(worker, lease)
    anywhere.store.delete(job.id, "ada")
    assert_nothing_is_left(anywhere)


def test_expiry_leaves_nothing_and_spares_shared_data(anywhere):
    alone, first = anywhere.finished(NOISE[:50], ttl=1, key="once"), anywhere.submit(NOISE[:50])
    anywhere.store.blobs.keep_search(alone.blobs["data"], SEARCH)
    brief = anywhere.submit(data_from=first.id, ttl=1)
    anywhere.store.cancel(brief.id, "ada")
    wait_for(lambda: [job.id for job in anywhere.store.list_jobs("ada").jobs] == [first.id])
    anywhere.store.blobs.collect()
    assert np.array_equal(anywhere.store.blobs.read(first.blobs["data"])["features"], NOISE[:50])
    anywhere.store.delete(first.id, "ada")
    anywhere.worker().sweep(reap=False)
    assert_nothing_is_left(anywhere)


def test_keep_data_false_frees_the_input(anywhere):
    kept = anywhere.finished(NOISE[:50])
    dropped = anywhere.finished(NOISE[:50], labels={"row": list(range(50))}, keep_data=False)
    assert dropped.stored_bytes < 1000 < NOISE[:50].nbytes < kept.stored_bytes
    anywhere.store.blobs.collect()
    assert set(files_of(anywhere.store)) <= {kept.blobs["data"]}
    assert len(anywhere.redis.keys("tsne:blob:*")) == len(kept.blobs) + len(["labels", "result"])
    result = anywhere.store.result(dropped)
    assert (result.embedding.shape, result.labels) == ((50, 2), {"row": list(range(50))})
    with pytest.raises(ConflictError, match="keep_data=false"):
        anywhere.submit(data_from=dropped.id)
    with pytest.raises(ConflictError, match="keep_data=false"):
        anywhere.transform(dropped, NOISE[:1])


@pytest.mark.parametrize("deleted", [0, 1])
def test_shared_data_and_labels_are_stored_once_and_outlive_either_job(anywhere, deleted):
    labels = {"text": ["word " * 400] * 50}
    first = anywhere.finished(NOISE[:50], labels=labels)
    jobs = [first, anywhere.finished(data_from=first.id)]
    assert [jobs[0].blobs[role] == jobs[1].blobs[role] for role in ("data", "labels")] == [True, True]
    assert jobs[1].stored_bytes < 1000

    anywhere.store.delete(jobs.pop(deleted).id, "ada")
    assert np.array_equal(anywhere.store.blobs.read(jobs[0].blobs["data"])["features"], NOISE[:50])
    assert anywhere.store.result(jobs[0]).labels == labels
    assert anywhere.get(jobs[0]).stored_bytes == first.stored_bytes
    anywhere.store.delete(jobs[0].id, "ada")
    assert_nothing_is_left(anywhere)


def test_using_a_map_renews_it_unless_it_has_a_ttl(bench):
    default, fixed = bench.finished(), bench.finished(ttl=100)
    time.sleep(0.01)
    for parent in (default, fixed):
        bench.store.cancel(bench.transform(parent).id, "ada")
    renewed = bench.get(default).expires_at
    assert renewed > default.expires_at
    assert bench.get(fixed).expires_at == fixed.expires_at
    for name in (f"tsne:job:{default.id}", *(f"tsne:blob:{blob}" for blob in default.blobs.values())):
        assert bench.redis.pexpiretime(name) == round(renewed.timestamp() * 1000)


def test_a_queued_transform_keeps_a_deleted_map_until_it_ends(bench):
    parent = bench.finished()
    job = bench.transform(parent)
    bench.store.delete(parent.id, "ada")
    blobs = [f"tsne:blob:{blob}" for blob in (parent.blobs["data"], parent.blobs["result"])]
    assert bench.redis.exists(*blobs) == 2
    bench.store.cancel(job.id, "ada")
    assert bench.redis.exists(*blobs) == 0


def test_a_search_replaces_the_last_and_is_not_kept_when_room_is_short(bench):
    job, blobs = bench.finished(), bench.store.blobs
    data = job.blobs["data"]
    blobs.keep_search(data, {"indices": np.arange(5)})
    blobs.keep_search(data, SEARCH)
    assert len(bench.redis.keys("tsne:blob:*")) == len(job.blobs) + 1
    assert bench.get(job).stored_bytes == job.stored_bytes + SEARCH["indices"].nbytes

    bench.redis.config_set("maxmemory", bench.store.connection.memory().used_bytes)
    blobs.keep_search(data, {"indices": np.arange(7)})
    assert np.array_equal(blobs.load_search(data)["indices"], SEARCH["indices"])


def test_a_long_list_of_starting_points_stays_out_of_the_record(bench):
    few, many = (bench.submit(NOISE[:rows], init=NOISE[:rows, :2]) for rows in (50, 3000))
    assert few.params["init"] == NOISE[:50, :2].tolist()
    assert many.params["init"] == "given"
    assert np.array_equal(bench.store.blobs.read(many.blobs["start"])["init"], NOISE[:3000, :2])
