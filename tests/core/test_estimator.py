import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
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
