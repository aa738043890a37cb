import os
import subprocess
import sys

import numba
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from tests.core.helpers import blobs, embed, recall

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
any_value = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-2, 2).map(float)
any_matrix = arrays(float, st.tuples(st.integers(1, 40), st.integers(1, 6)), elements=any_value)
metrics = st.sampled_from(["euclidean", "cosine", "correlation", "manhattan", "hamming", "jaccard"])


@settings(quick, max_examples=200)
@given(any_matrix, metrics, st.sampled_from([2, 3]), st.sampled_from([np.asarray, sparse.csr_array]))
def test_any_finite_matrix_gets_a_finite_map_where_equal_rows_coincide(data, metric, dims, store):
    result = embed(store(np.vstack([data, data[::-1]])), metric=metric, n_components=dims, max_iter=100)
    assert np.isfinite(result.embedding).all()
    assert np.isfinite(result.pca).all()
    np.testing.assert_array_equal(result.embedding, result.embedding[::-1])
    assert all(np.isfinite(score) for score in result.quality.values() if isinstance(score, float))


@quick
@given(
    any_matrix,
    st.sampled_from(["tsne", "sne", "symmetric_sne", "pca"]),
    st.booleans(),
    st.sampled_from([None, 1]),
    st.booleans(),
)
def test_any_preparation_keeps_the_map_finite(data, algorithm, standardize, components, is_sparse):
    data = sparse.csr_array(data) if is_sparse else data
    assert np.isfinite(
        embed(data, algorithm=algorithm, standardize=standardize, pca_components=components).embedding
    ).all()


@quick
@given(st.integers(0, 100), st.floats(-200, 200), st.floats(-1e9, 1e9))
def test_a_shifted_and_scaled_copy_scores_the_same(seed, exponent, shift):
    data = blobs(seed=seed)[0]
    changed = embed((data + shift) * 10.0**exponent)
    assert abs(recall(data, changed.embedding) - recall(data, embed(data).embedding)) < 0.025


@settings(quick, max_examples=10)
@given(
    st.integers(2, 4000),
    metrics,
    st.sampled_from(["exact", "barnes_hut", "fft"]),
    st.sampled_from(["pca", "spectral"]),
)
def test_the_thread_count_changes_no_byte(n_rows, metric, method, init):
    data, params = (
        np.round(blobs(n_rows)[0]),
        {"metric": metric, "method": method, "init": init, "max_iter": 20},
    )
    together, threads = embed(data, **params), numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        alone = embed(data, **params)
    finally:
        numba.set_num_threads(threads)
    assert alone.embedding.tobytes() == together.embedding.tobytes()
    assert alone.quality == together.quality


DIGEST_OF_MAPS = """
import hashlib
from scipy import sparse
from tests.core.helpers import blobs, embed
wide = blobs(4000, 300)[0]
for data, params in [
    (wide, dict(method="fft", max_iter=80, pca_components=20, standardize=True)),
    (sparse.csr_array(wide[:800].clip(8) - 8), dict(n_components=3, metric="cosine")),
    (wide[:200], dict(algorithm="sne")),
    (wide, dict(n_components=3, max_iter=40, init="spectral")),
    (blobs(50_000, 20, 30)[0], dict(max_iter=20)),
] * 2:
    print(hashlib.sha256(embed(data, **params).embedding).hexdigest())
"""


def test_processes_with_few_and_many_threads_agree_on_first_and_later_fits():
    outputs = []
    for threads in ("1", "2", "7", "32"):
        environment = os.environ | {"NUMBA_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
        outputs.append(
            subprocess.check_output([sys.executable, "-c", DIGEST_OF_MAPS], env=environment).split()
        )
    assert all(output == outputs[0] for output in outputs)
    assert len(outputs[0]) == 10
    assert outputs[0][:5] == outputs[0][5:]
