"""Everything that differs between the algorithms. Other modules ask these records, and never test a name."""

from dataclasses import dataclass

DESCENT_OPTIONS = (
    "perplexity", "init", "method", "max_iter", "learning_rate", "early_exaggeration", "exaggeration", "dof"
)  # fmt: skip


@dataclass(frozen=True)
class Algorithm:
    name: str
    title: str
    # A linear projection, where the others descend a gradient.
    is_linear: bool = False
    # The map's kernel is Student's t, and not a Gaussian. Only that has a tree and a mesh to sum it.
    has_heavy_tails: bool = False
    # Each row has a distribution of its own on the map, and not one that all pairs share.
    is_conditional: bool = False
    # Gaussian kernels crowd their points already, and gain nothing from exaggeration.
    early_exaggeration: float = 1
    metrics: tuple[str, ...] | None = None  # None allows all
    unused_options: tuple[str, ...] = ()

    @property
    def is_quadratic(self) -> bool:
        """Whether it has no way but to compare all pairs of points."""
        return not (self.is_linear or self.has_heavy_tails)


TSNE = Algorithm("tsne", "t-SNE", has_heavy_tails=True, early_exaggeration=12)
SNE = Algorithm("sne", "SNE", is_conditional=True, unused_options=("dof",))
SYMMETRIC_SNE = Algorithm("symmetric_sne", "Symmetric SNE", unused_options=("dof",))
PCA = Algorithm(
    "pca",
    "PCA",
    is_linear=True,
    metrics=("euclidean", "cosine", "correlation"),
    unused_options=DESCENT_OPTIONS,
)

ALGORITHMS = {algorithm.name: algorithm for algorithm in (TSNE, SNE, SYMMETRIC_SNE, PCA)}
