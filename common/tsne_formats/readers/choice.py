"""Which of a file's arrays, or of a table's columns of vectors, is the one to embed."""

from tsne_formats.columns.names import is_usual_matrix_name, is_vector_name
from tsne_formats.refusals import ambiguous, listing, no_such_matrix


def choose_matrix(candidates: list[str], wanted: str | None) -> str | None:
    if wanted is not None:
        if wanted not in candidates:
            raise no_such_matrix(wanted, candidates)
        return wanted
    usual = list(filter(is_usual_matrix_name, candidates))
    # `embeddings.float` is only one form of the vectors, and yields to a plain `embedding` beside it.
    whole = [name for name in usual if not is_vector_name(name.rpartition(".")[0])]
    likeliest = whole or usual or list(filter(is_vector_name, candidates)) or candidates
    if len(likeliest) > 1:
        detail = f"The file has several matrices. Set matrix to one of: {listing(candidates)}."
        raise ambiguous(detail, "matrix")
    return likeliest[0] if likeliest else None
