"""Small data sets, and scores computed in plain float64 without the core."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from tsne_base.parameters import parse_parameters
from tsne_core.fit import fit
from tsne_core.planning.options import Options
from tsne_core.planning.plan import plan_fit


def plan(data, previous=None, **params):
    return plan_fit(data, parse_parameters(Options, params), previous)


def embed(data, previous=None, search=None, report=None, checkpoint=None, resume=None, **params):
    return fit(
        data,
        plan(data, previous, **params),
        previous=previous,
        search=search,
        report=report,
        checkpoint=checkpoint,
        resume=resume,
    )


def blobs(n_rows=300, n_columns=10, n_blobs=5, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(n_rows) % n_blobs
    centres = random.normal(scale=6, size=(n_blobs, n_columns))
    return centres[labels] + random.normal(size=(n_rows, n_columns)), labels


def nearest(points, k=10, metric="euclidean"):
    distances = cdist(points, points, metric)
    np.fill_diagonal(distances, np.inf)
    return np.argsort(distances, axis=1, kind="stable")[:, :k]


def kept_shares(data, embedding, metric="euclidean"):
    true, found = nearest(data, metric=metric), nearest(embedding)
    return (true[:, :, None] == found[:, None, :]).any(axis=2).mean(axis=1)


def recall(data, embedding, metric="euclidean"):
    return kept_shares(data, embedding, metric).mean()


def label_error(embedding, labels):
    return (labels[nearest(embedding, 1)[:, 0]] != labels).mean()


def neighbor_graph(data, k):
    ids = nearest(data, k)
    distances = np.take_along_axis(cdist(data, data), ids, axis=1)
    return sparse.csr_array((distances.ravel(), ids.ravel(), np.arange(len(data) + 1) * k), (len(data),) * 2)


def warning_codes(result):
    return [notice.code for notice in result.warnings]
