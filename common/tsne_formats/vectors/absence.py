"""A vector store leaves the vectors out of its answer unless it is asked, and sends scores in their place."""

import re

from tsne_formats.columns.cells import Kind
from tsne_formats.columns.names import id_rank
from tsne_formats.frame import Frame
from tsne_formats.refusals import invalid, quoted

# Only stores use these names. A plain `score` may be anyone's.
STORES_SCORE = re.compile(r"(_|@search\.|_additional\.)(score|distance|certainty)")
PLAIN_SCORE = re.compile(r"score|distance|similarity")
STORED_FIELD = re.compile(r"version|(metadata|payload|entity|fields)\..+")


def refuse_search_results(frame: Frame) -> None:
    grid = frame.grid
    numbers = [grid.name(position) for position, kind in grid.kinds.items() if kind is Kind.NUMBER]
    scores = list(filter(STORES_SCORE.fullmatch, numbers))
    if not scores and frame.description["input_format"] in ("json", "jsonl"):
        own = [name for name in numbers if id_rank(name) is None and not STORED_FIELD.fullmatch(name)]
        scores = own if len(own) == 1 and PLAIN_SCORE.fullmatch(own[0]) else []
    if scores:
        raise invalid(
            f"The rows have {quoted(scores[0])}, as the results of a search do, but no vectors. Ask the "
            "store to include the vectors in its answer. To map other numbers, name them in columns.",
            column=scores[0],
        )
