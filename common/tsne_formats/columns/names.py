"""What a column's name says about it."""

import re
from collections.abc import Iterable

ROW_NAMES = re.compile(
    r"|column_0|unnamed: 0|__index_level_0__|_?index|idx|row[ _.]?(names?|number|no)?|#|no\.|序号", re.I
)
PLAIN_ID = re.compile(r"_?ids?|[gu]uid|barcodes?|identifier|编号", re.I)
QUALIFIED_ID = re.compile(
    r"(?i:.+[ _.\-]id|id[ _.\-].+|(sample|cell|row|user|item)id)|.*[a-z]I[dD]|.+(编号|ID号)"
)
LABEL = re.compile(
    r"(.+[ _.\-])?(labels?|class(es)?|targets?|clusters?|category)([ _.\-]?(id|name|\d+))?|标签|类别|分类",
    re.I,
)


def is_label_name(name: str) -> bool:
    return bool(LABEL.fullmatch(name))


def id_rank(name: str) -> int | None:
    """Return how good a claim the name has to be the id, 0 being the best, or None if it has none."""
    if is_label_name(name):
        return None
    return next(
        (rank for rank, form in enumerate((PLAIN_ID, ROW_NAMES, QUALIFIED_ID)) if form.fullmatch(name)), None
    )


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
