"""What a person reads. It goes to standard error, which leaves standard output to the data."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click

from tsne_core.planning.algorithms import ALGORITHMS

ShowProgress = Callable[[str, float], None]


def printable(text: str) -> str:
    """Keep users' text from moving the cursor, colouring the terminal or breaking a line."""
    return "".join(character if character.isprintable() else " " for character in text)


def say(line: str) -> None:
    click.echo(printable(line), file=sys.stderr)


def warn(notices: Iterable[Any]) -> None:
    for notice in notices:
        say(f"Warning: {notice.message}")


@contextmanager
def progress_bar(stage: str, *, quiet: bool) -> Iterator[ShowProgress]:
    """Yield a function of the stage and the fraction done. Only a terminal gets a bar."""
    if quiet or not sys.stderr.isatty():
        yield lambda stage, fraction: None
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(f"{stage:<11}", total=1)
        yield lambda stage, fraction: bar.update(task, description=f"{stage:<11}", completed=fraction)


def describe_input(reading: Mapping[str, Any]) -> str:
    parts = [f"{reading['n_rows']:,} rows x {reading['n_features']:,} features ({reading['input_format']})"]
    if reading.get("id_column"):
        parts.append(f"ids from {reading['id_column']}")
    if reading.get("label_columns"):
        parts.append(f"labels from {', '.join(reading['label_columns'])}")
    return "; ".join(parts)


def describe_quality(algorithm_name: str, quality: Mapping[str, Any] | None) -> str | None:
    if not quality or quality.get("neighbor_recall") is None:
        return None
    algorithm = ALGORITHMS[algorithm_name]
    line = f"{algorithm.title} keeps {quality['neighbor_recall']:.0%} of the rows' nearest neighbours"
    baseline = (quality.get("pca") or {}).get("neighbor_recall")
    return f"{line}." if baseline is None or algorithm.is_linear else f"{line}; PCA keeps {baseline:.0%}."


def summarize(
    reading: Mapping[str, Any], params: Mapping[str, Any], quality: Mapping[str, Any] | None
) -> None:
    say(f"Read {describe_input(reading)}.")
    if scores := describe_quality(params.get("algorithm", "tsne"), quality):
        say(scores)
