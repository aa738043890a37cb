"""Which column of a table, if any, holds the vectors. The others then only describe the rows."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsne_base.errors import Notice
from tsne_formats.columns.cells import Kind
from tsne_formats.columns.names import id_rank, is_label_name, is_vector_name, promises_vectors
from tsne_formats.columns.roles import id_candidates
from tsne_formats.columns.schema import Schema
from tsne_formats.frame import Frame, Grid, MatrixGrid, RowAttributes
from tsne_formats.options import ReadOptions
from tsne_formats.readers.choice import choose_matrix
from tsne_formats.refusals import listing
from tsne_formats.source import Source
from tsne_formats.vectors.absence import refuse_search_results
from tsne_formats.vectors.spellings import (
    BASE64,
    BrokenVectorError,
    CutShortError,
    SparseVector,
    is_absent,
    parse_vector,
)

CELLS_SURVEYED = 10
# Shorter lists are as often tags, colours, places or boxes.
LONG_VECTOR = 8
# A table with more columns than this has its features in them, and is not searched further for vectors.
NARROW_TABLE = 64
# Under a name like `vector`, shorter text may be a plasmid's or a mosquito's name.
LONG_TEXT = 24


@dataclass(frozen=True)
class Lists:
    """What the first lists of numbers in a column are like."""

    length: int = 0  # the commonest
    are_ragged: bool = False
    have_fractions: bool = False
    are_bare: bool = False  # text with no brackets, as dates and telephone numbers also are

    def are_tags(self) -> bool:
        return self.are_ragged and not self.have_fractions

    def outweigh(self, n_measurements: int) -> bool:
        """Whether these, and not the table's columns of numbers, are what its rows are to be compared by."""
        if self.length >= LONG_VECTOR:
            return not self.are_tags() or n_measurements == 0
        return self.have_fractions and not self.are_ragged and self.length > max(2, n_measurements)


def with_vectors(frame: Frame, options: ReadOptions, schema: Schema | None, source: Source) -> Frame:
    grid = frame.grid
    lists = _columns_of_lists(grid)
    positions = {grid.name(position): position for position in lists}
    # `matrix` may have named a sheet or an array, and then its reader has used it up.
    is_used = "matrix" in frame.description and options.matrix not in positions
    wanted = None if is_used else options.matrix
    if wanted is not None:
        chosen = choose_matrix(list(positions), wanted)
    elif schema is not None and schema.matrix in positions:
        chosen = schema.matrix
    elif _has_named_features(grid, options, schema):
        return frame
    else:
        set_aside = {*(options.exclude_columns or ()), *(options.label_columns or ()), options.id_column}
        lists = {p: found for p, found in lists.items() if set_aside.isdisjoint({grid.name(p), str(p)})}
        chosen = choose_matrix(list(map(grid.name, _likely_vectors(grid, lists))), None)
    if chosen is None:
        refuse_search_results(frame)
        return dataclasses.replace(frame, warnings=[*frame.warnings, *_passed_over(grid, lists)])

    long_lists = [position for position, found in lists.items() if found.length >= LONG_VECTOR]
    others = [p for p in range(grid.width) if p != positions[chosen] and p not in long_lists]
    matrix, cells = grid.read_vectors(positions[chosen], others, source)
    ids = id_candidates(grid, others)
    row_numbers = [position for position in ids[1:] if grid.kinds[position] is Kind.COUNTER]
    columns = {grid.name(position): cells[position] for position in others if position not in row_numbers}
    attributes = RowAttributes(columns, grid.name(ids[0]) if ids else None, grid.decimal)
    description = {"matrix": chosen} | frame.description
    vectors = MatrixGrid(matrix, origin=(grid, positions[chosen]))
    return Frame(vectors, attributes.merged(frame.attributes), description, frame.warnings)


def _has_named_features(grid: Grid, options: ReadOptions, schema: Schema | None) -> bool:
    """Whether the caller, or the map that these rows are for, has chosen columns of plain numbers."""
    chosen = set(options.columns or (schema and schema.feature_columns) or ())
    plain = (position for position, kind in grid.kinds.items() if kind is not Kind.TEXT)
    return bool(chosen) and any(
        grid.name(position) in chosen or str(position) in chosen for position in plain
    )


def _columns_of_lists(grid: Grid) -> dict[int, Lists]:
    cells = grid.first_cells([position for position, kind in grid.kinds.items() if kind is Kind.TEXT])
    empty = [position for position, kind in grid.kinds.items() if kind is Kind.EMPTY]
    if empty and grid.width <= NARROW_TABLE:
        cells |= grid.read(np.array([], dtype=np.intp), empty)[1]
    found = {}
    for position, column in sorted(cells.items()):
        present = [cell for cell in column if not is_absent(cell)][:CELLS_SURVEYED]
        if lists := _survey(present):
            found[position] = lists
        elif _should_hold_vectors(grid, position, present):
            # It is empty or unreadable. Reading it says so; passing over it would map the wrong columns.
            found[position] = Lists()
    return found


def _should_hold_vectors(grid: Grid, position: int, present: list[Any]) -> bool:
    name = grid.name(position)
    has_only_empty_lists = not present and grid.kinds[position] is Kind.TEXT
    if has_only_empty_lists and is_vector_name(name):
        return True
    return promises_vectors(name) and all(map(_is_long_word, present))


def _is_long_word(cell: Any) -> bool:
    return isinstance(cell, bytes) or (len(str(cell)) >= LONG_TEXT and any(map(str.isdigit, str(cell))))


def _survey(cells: Sequence[Any]) -> Lists | None:
    """Return None unless most of the cells are lists of numbers."""
    lengths: Counter[int] = Counter()
    have_fractions = False
    for cell in cells:
        try:
            vector = parse_vector(cell)
        except BrokenVectorError as error:
            # Only long vectors are cut short. Lists of lists may be outlines, and have no length to go by.
            lengths[LONG_VECTOR if isinstance(error, CutShortError) else 0] += 1
            continue
        if isinstance(vector, SparseVector):
            lengths[vector.size or LONG_VECTOR] += 1
            have_fractions = True
        elif vector is not None:
            lengths[len(vector)] += 1
            # Any text of the right letters decodes to fractions.
            is_decoded = isinstance(cell, str) and BASE64.fullmatch(cell)
            have_fractions |= not is_decoded and bool((np.modf(np.nan_to_num(vector))[0] != 0).any())
    if 2 * lengths.total() <= len(cells):
        return None
    length, count = lengths.most_common(1)[0]
    are_bare = all(isinstance(cell, str) and not cell.endswith(("]", ")", "}")) for cell in cells)
    return Lists(length, 2 * count <= lengths.total(), have_fractions, are_bare)


def _likely_vectors(grid: Grid, lists: dict[int, Lists]) -> list[int]:
    names = [grid.name(position) for position, kind in grid.kinds.items() if kind is Kind.NUMBER]
    n_measurements = sum(not is_label_name(name) and id_rank(name) is None for name in names)
    likely = [
        position
        for position, found in lists.items()
        if found.outweigh(n_measurements) or (is_vector_name(grid.name(position)) and not found.are_tags())
    ]
    if likely or n_measurements:
        return likely
    return [position for position, found in lists.items() if not found.are_bare]


def _passed_over(grid: Grid, lists: dict[int, Lists]) -> list[Notice]:
    names = [grid.name(p) for p, found in lists.items() if found.have_fractions and not found.are_ragged]
    message = (
        f"These columns hold short lists of numbers, and are not features: {listing(names)}. "
        "To map one of them instead, name it in matrix."
    )
    return [Notice("lists_as_labels", message)] if names else []
