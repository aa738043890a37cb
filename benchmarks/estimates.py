"""How well `dry_run` foresees a job's time and memory, on usual and on odd shapes.

python -m benchmarks.estimates DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from benchmarks.harness import load, service
from benchmarks.scaling import measure, print_estimates_header


def blobs(n_rows, n_columns):
    random = np.random.default_rng(0)
    centres = 6 * random.standard_normal((10, n_columns), np.float32)
    return random.standard_normal((n_rows, n_columns), np.float32) + centres[np.arange(n_rows) % 10]


def hashed_words(n_rows, n_columns, words_per_row):
    """Rows from ten topics, of which most words belong to the topic and the rest could be any."""
    random, shape = np.random.default_rng(0), (n_rows, words_per_row)
    vocabularies = random.integers(n_columns, size=(10, 300))
    topical = vocabularies[random.integers(10, size=(n_rows, 1)), random.integers(300, size=shape)]
    columns = np.where(random.random(shape) < 0.6, topical, random.integers(n_columns, size=shape))
    places = np.arange(n_rows).repeat(words_per_row), columns.ravel()
    return sparse.csr_array((np.ones(columns.size, np.float32), places), (n_rows, n_columns))


def cases(folder):
    """Yield a title, the data and the parameters."""
    random, mnist10k = np.random.default_rng(0), load(folder, "mnist10k")[0]
    classic = {"learning_rate": 200, "max_iter": 1000}
    for name in ("digits", "flow_flowsom", "covertype_50k", "mnist70k", "mnist"):
        yield name, load(folder, name)[0], {}
    for name in ("glove50_50k", "text384", "healthtweets_tfidf_sparse"):
        yield name, load(folder, name)[0], {"metric": "cosine"}
    yield "sparse 15,000 x 1,200,000", hashed_words(15_000, 1_200_000, 30), {}
    yield "the same, 50 components", hashed_words(15_000, 1_200_000, 30), {"pca_components": 50}
    yield "sparse 5,000 x 200,000, 300 components", hashed_words(5000, 200_000, 100), {"pca_components": 300}
    yield "20 x 1,000,000", blobs(20, 1_000_000), {}
    yield "3,000 x 5,000, 100 components", blobs(3000, 5000), {"pca_components": 100}
    yield "2,000,000 x 4, 625 distinct", random.integers(5, size=(2_000_000, 4)).astype(np.float32), {}
    yield "2,000 rows, fft, classic", blobs(2000, 20), {"method": "fft", **classic}
    yield "10,000 rows, classic", mnist10k, classic
    yield "10,000 rows, perplexity 500", mnist10k, {"perplexity": 500}
    yield "4,000 rows, sne", mnist10k[:4000], {"algorithm": "sne"}
    yield "4,000 distances", cdist(mnist10k[:4000], mnist10k[:4000]), {"metric": "precomputed"}
    yield (
        "30,000 x 256 random bits",
        random.integers(2, size=(30_000, 256), dtype=np.uint8),
        {"metric": "hamming"},
    )


def main(folder):
    print_estimates_header()
    for title, data, params in cases(folder):
        # A worker keeps some of the memory that earlier jobs freed, which would count in this one's peak.
        with service() as stack:
            measure(stack, title, data, **params)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
