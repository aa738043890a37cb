"""Which of a file's arrays, or of a record's lists of numbers, is the one to embed."""

from collections.abc import Collection

from tsne_formats.options import ReadOptions
from tsne_formats.refusals import ambiguous, listing, no_such_matrix

USUAL_NAMES = ("x", "data", "embedding", "embeddings", "vector", "vec", "emb", "features", "values")


def choose_matrix(candidates: list[str], wanted: str | None) -> str | None:
    if wanted is not None:
        if wanted not in candidates:
            raise no_such_matrix(wanted, candidates)
        return wanted
    usual = [name for name in candidates if name.lower() in USUAL_NAMES] or candidates
    if len(usual) > 1:
        raise ambiguous(
            f"The file has several matrices. Set matrix to one of: {listing(candidates)}.", "matrix"
        )
    return usual[0] if usual else None


def choose_vector(lists: list[str], names: Collection[str], options: ReadOptions) -> str | None:
    """Return the column of lists that holds the features, or None if the plain columns do."""
    set_aside = {*(options.exclude_columns or ()), *(options.label_columns or ())}
    wants_plain = set_aside.issuperset(lists) or any(name in names for name in options.columns or ())
    return None if wants_plain and options.matrix is None else choose_matrix(lists, options.matrix)
