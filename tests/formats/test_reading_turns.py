"""Large files take turns at the readers, and keep no other file waiting without end."""

from contextlib import ExitStack

import numpy as np
import pytest

from tests.formats import files
from tsne_formats.options import Limits
from tsne_formats.reading import read_upload
from tsne_formats.sandbox.isolation import MAX_READERS, reading_turn
from tsne_formats.source import Source


def table_of(n_rows):
    return files.parquet(dict(zip("pq", np.random.default_rng(0).random((2, n_rows)), strict=True)))


def test_small_files_pass_large_ones_which_wait_only_so_long():
    small, large = table_of(10), table_of(100_000)
    with ExitStack() as slow_uploads:
        for _ in range(MAX_READERS):
            slow_uploads.enter_context(reading_turn(Source.of(large, Limits()), Limits()))
        assert read_upload(small).table.features.shape == (10, 2)
        with pytest.raises(TimeoutError):
            read_upload(large, limits=Limits(seconds=0.01))
    assert read_upload(large).table.features.shape == (100_000, 2)
