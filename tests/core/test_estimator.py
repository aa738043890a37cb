import hashlib
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import manifold
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.core.helpers import blobs, embed, label_error
from tsne_base.errors import InputError
from tsne_core import TSNE
from tsne_core.errors import MapWarning, NotFittedError

DATA, LABELS = blobs()


def test_it_gives_the_same_bytes_as_the_fit():
    model, result = TSNE(3, perplexity=20), embed(DATA, n_components=3, perplexity=20)
    assert model.fit_transform(DATA.tolist()).tobytes() == result.embedding.tobytes()
    assert model.kl_divergence_ == result.quality["kl_divergence"]
    assert repr(model) == "TSNE(n_components=3, perplexity=20)"


def test_it_works_in_a_pipeline_and_can_be_cloned_and_saved():
    pipeline = clone(make_pipeline(StandardScaler(), TSNE())).set_params(tsne__perplexity=np.float64(12))
    embedding = pipeline.fit_transform(DATA)
    assert pipeline[-1].params_["perplexity"] == 12
    assert label_error(embedding, LABELS) == 0
    np.testing.assert_array_equal(pipeline.transform(DATA[:5]), embedding[:5])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(pipeline)).transform(DATA[:5]), embedding[:5])


def test_a_second_fit_replaces_the_map_that_rows_are_placed_on():
    model = TSNE().fit(DATA[:150])
    model.transform(DATA[:1])
    model.fit(sparse.coo_matrix(DATA))
    np.testing.assert_array_equal(model.transform(DATA), model.embedding_)


def test_named_columns_are_matched_by_name():
    frame = pd.DataFrame(DATA, columns=list("abcdefghij"))
    model = TSNE().fit(frame)
    np.testing.assert_array_equal(model.transform(frame[frame.columns[::-1]]), model.embedding_)
    with pytest.raises(InputError, match="'a', 'z'"):
        model.transform(frame.rename(columns={"a": "z"}))


def test_mistakes_and_warnings_reach_the_caller():
    with pytest.raises(InputError, match="Did you mean 'max_iter'"):
        TSNE(n_iter=500)
    with pytest.raises(InputError, match="matrix of numbers"):
        TSNE().fit([[1, 2], [3]])
    with pytest.raises(NotFittedError):
        TSNE().transform(DATA)
    with pytest.warns(MapWarning, match="perplexity is 6"):
        TSNE().fit(DATA[:20])


def test_it_does_not_import_scikit_learn():
    program = (
        "import sys, numpy, tsne_core; tsne_core.TSNE().fit(numpy.eye(100)); print('sklearn' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-W", "ignore", "-c", program], text=True).strip() == "False"
    )


def test_it_takes_every_parameter_of_scikit_learns_class():
    theirs = manifold.TSNE().get_params()
    assert label_error(TSNE(**theirs).fit_transform(DATA), LABELS) == 0


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({"metric": "cityblock"}, {"metric": "manhattan"}),
        ({"metric": "l2", "n_jobs": 1, "angle": 0.2}, {}),
        ({"n_jobs": -1}, {}),
    ],
)
def test_scikit_learns_spellings_give_the_same_map(theirs, ours):
    assert TSNE(**theirs).fit_transform(DATA).tobytes() == embed(DATA, **ours).embedding.tobytes()


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_a_generator_seeds_the_fit(generator):
    first, same, other = (TSNE(random_state=generator(seed)).fit(DATA) for seed in (1, 1, 2))
    assert first.embedding_.tobytes() == same.embedding_.tobytes() != other.embedding_.tobytes()
    assert TSNE(**first.params_).fit_transform(DATA).tobytes() == first.embedding_.tobytes()


@pytest.mark.parametrize("n_rows", [300, 2000])
def test_a_map_may_be_a_line(n_rows):
    data, labels = blobs(n_rows)
    model = TSNE(1).fit(data)
    assert model.embedding_.shape == (n_rows, 1)
    assert label_error(model.embedding_, labels) == 0
    assert label_error(model.transform(data[:100] + 0.01), labels[:100]) == 0


def test_a_pipeline_can_ask_for_data_frames():
    frame = pd.DataFrame(DATA, index=range(1000, 1300))
    pipeline = clone(make_pipeline(StandardScaler(), TSNE()).set_output(transform="pandas"))
    embedding = pipeline.fit_transform(frame)
    assert (list(embedding.columns), list(embedding.index)) == (["tsne0", "tsne1"], list(frame.index))
    pd.testing.assert_frame_equal(pipeline.transform(frame[5:9]), embedding[5:9])


def test_verbose_names_each_stage(capsys):
    TSNE(verbose=1).fit(DATA)
    assert capsys.readouterr().out.split()[1::2] == [
        "preparing",
        "searching",
        "calibrating",
        "optimizing",
        "scoring",
    ]


FORKED_FITS = """
import hashlib, multiprocessing
from tests.core.helpers import blobs
from tsne_core import TSNE

def digest(_):
    return hashlib.sha256(TSNE().fit_transform(blobs(1500)[0])).hexdigest()

print(digest(0))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*pool.map_async(digest, range(2)).get(timeout=120))
"""


def test_a_process_that_has_fitted_can_fork_and_its_children_get_the_same_bytes():
    digests = subprocess.check_output([sys.executable, "-c", FORKED_FITS], text=True).split()
    assert digests == [hashlib.sha256(embed(blobs(1500)[0]).embedding).hexdigest()] * 3
