"""What a caller may ask of a fit, with each default and range. `plan.py` settles it into `Params`."""

from dataclasses import dataclass
from typing import Any

from tsne_base.parameters import Choice, Coordinates, Flag, ListOf, Number, parameter
from tsne_core.planning.algorithms import ALGORITHMS

AUTO = Choice("auto")
PERPLEXITY = Number(1, 10_000)


@dataclass(frozen=True)
class Options:
    """Build one from users' values with `parse_parameters(Options, values)`."""

    algorithm: str = parameter(
        "tsne",
        "t-SNE, one of its two Gaussian forerunners, or the linear baseline.",
        Choice(*ALGORITHMS),
    )
    n_components: int = parameter(2, "The map's dimensions.", Number(2, 3, whole=True))
    perplexity: float | tuple[float, ...] | str = parameter(
        "auto",
        "About how many neighbours each row attends to; a list blends several scales. "
        "auto is 30, lowered to fit a small input.",
        AUTO,
        PERPLEXITY,
        ListOf(PERPLEXITY, max_length=8),
    )
    metric: str = parameter(
        "euclidean",
        "The distance between rows. precomputed takes a square matrix of distances, or a sparse graph.",
        Choice(
            "euclidean",
            "cosine",
            "correlation",
            "manhattan",
            "chebyshev",
            "hamming",
            "jaccard",
            "precomputed",
        ),
    )
    init: Any = parameter(
        "auto",
        "The starting layout, or its coordinates. auto is pca, or spectral where there are no features.",
        Choice("auto", "pca", "random", "spectral"),
        Coordinates(),
    )
    method: str = parameter(
        "auto",
        "How repulsion is summed: over all pairs, by a tree, or on a mesh (2-D only).",
        Choice("auto", "exact", "barnes_hut", "fft"),
    )
    max_iter: int | str = parameter(
        "auto",
        "All iterations, the exaggerated ones included. Every one of them runs.",
        AUTO,
        Number(1, 100_000, whole=True),
    )
    learning_rate: float | str = parameter(
        "auto",
        "auto is a schedule; a number is a constant rate with the classic momentum, in scikit-learn's units.",
        AUTO,
        Number(1e-6, 10**9),
    )
    early_exaggeration: float | str = parameter(
        "auto",
        "The factor on attraction while clusters form. auto is 12 for t-SNE.",
        AUTO,
        Number(1, 1000),
    )
    exaggeration: float = parameter(
        1, "The factor on attraction afterwards. Above 1, clusters are tighter.", Number(0.1, 1000)
    )
    dof: float = parameter(
        1, "t-SNE's kernel is (1 + d²/dof)^-dof. Below 1, clusters split more finely.", Number(0.1, 100)
    )
    standardize: bool = parameter(False, "Scale each column to unit variance first.", Flag())
    pca_components: int | str | None = parameter(
        None,
        "Reduce to this many principal components before the search.",
        Number(1, 1000, whole=True),
        Choice("none"),
    )
    random_state: int = parameter(
        0, "The seed. The same request gives the same bytes.", Number(0, 2**32 - 1, whole=True)
    )

    def is_set(self, name: str) -> bool:
        """Whether an option differs from its default. Some clients send every default."""
        value, default = getattr(self, name), getattr(Options, name)
        is_array = hasattr(value, "shape")
        return is_array or value not in (default, "none")
