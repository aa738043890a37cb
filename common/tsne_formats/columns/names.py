"""What a column's name says about it."""

import re
from collections.abc import Iterable

ROW_NAMES = re.compile(
    r"|column_0|unnamed: 0(\.\d+)*|__index_level_\d+__|\.\.\.1"
    r"|_?index|idx|row[ _.]?(names?|number|no)?|#|no\.|序号",
    re.I,
)
# A batch of requests to an embedding service has ids of its own. The caller's are under this name.
CALLERS_ID = re.compile("custom_id")
PLAIN_ID = re.compile(r"_?ids?|[gu]uid|barcodes?|identifier|#?iid|编号", re.I)
QUALIFIED_ID = re.compile(
    r"(?i:.+[ _.\-]id|id[ _.\-].+|#?(sample|cell|row|user|item|gene)id)|.*[a-z]I[dD]|.+(编号|ID号)"
)
# Any words may come before a telling one, but for those that make a count of it: `n_clusters`.
QUALIFIER = r"(?!(n|num|number)[ _.\-])(.+[ _.\-])?"
LABEL = re.compile(
    rf"{QUALIFIER}(labels?|class(es)?|targets?|clusters?|category)([ _.\-]?(id|name|label|\d+))?"
    "|标签|类别|分类",
    re.I,
)
# The last part of a dotted path counts, so that `payload.vector` is as usual as `vector`.
USUAL_MATRIX = re.compile(r"x|(.*\.)?(data|embeddings?|vectors?|vec|emb|features|values|float_?)", re.I)
VECTOR_WORD = re.compile(r"embed|vector|(?<![a-z])(vecs?|embs?|feats?|features)(?![a-z])", re.I)
REPEAT = re.compile(r"(?<=\D)\.\d+$")  # as `distinct_names` numbers one
VECTORS_ONLY = re.compile(r"(.*\.)?(embeddings?|vectors?)", re.I)


def is_label_name(name: str) -> bool:
    return bool(LABEL.fullmatch(name))


def is_usual_matrix_name(name: str) -> bool:
    return bool(USUAL_MATRIX.fullmatch(name))


def is_vector_name(name: str) -> bool:
    return is_usual_matrix_name(name) or bool(VECTOR_WORD.search(name))


def promises_vectors(name: str) -> bool:
    return bool(VECTORS_ONLY.fullmatch(name))


def id_rank(name: str) -> int | None:
    """Return how good a claim the name has to be the id, the lowest being the best, or None."""
    if is_label_name(name):
        return None
    forms = (CALLERS_ID, PLAIN_ID, ROW_NAMES, QUALIFIED_ID)
    return next((rank for rank, form in enumerate(forms, -1) if form.fullmatch(name)), None)


def loosely(name: object) -> str:
    """Return what is left of a name that R or a spreadsheet has rewritten: 007-a may become X007.a or 7-a."""
    return re.sub(r"^x(?=\d)|[\W_]", "", str(name).casefold()).lstrip("0")


def are_same_names(across: Iterable[object], down: Iterable[object]) -> bool:
    """Whether two or more names agree, as far as the shorter list goes."""
    n_alike = 0
    for first, second in zip(across, down, strict=False):
        if first != second and loosely(second) not in (loosely(first), loosely(REPEAT.sub("", str(first)))):
            return False
        n_alike += 1
    return n_alike >= 2


def is_telling_name(name: str) -> bool:
    return name != "" and (is_label_name(name) or id_rank(name) is not None)


def names_its_column(first: str, below: Iterable[object]) -> bool:
    """`label` above `cat` and `dog` is a name; `id_1` above `id_2` is a value."""
    return is_telling_name(first) and not any(is_telling_name(str(cell)) for cell in below)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Name blank columns by position, and number repeats as pandas does."""
    repeats: dict[str, int] = {}
    for position, given in enumerate(names):
        name = stem = given or positional_name(position)
        while name in repeats:
            repeats[stem] += 1
            name = f"{stem}.{repeats[stem]}"
        repeats[name] = 0
    return list(repeats)


def positional_name(position: int) -> str:
    return f"column_{position}"
