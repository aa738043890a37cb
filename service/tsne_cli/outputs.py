"""Where a result and its plot go. All is checked before the work starts, so that no map is lost to a typo."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from tsne_base.errors import InputError
from tsne_base.parameters import parse_parameters
from tsne_cli.failures import Exit, Failure
from tsne_cli.flags import Function, flag_name, flags_for, given
from tsne_formats.options import RESULT_MEDIA_TYPES, ResultOptions
from tsne_plots.options import PLOT_MEDIA_TYPES, PlotOptions

STANDARD_STREAM = Path("-")
TARGET = click.Path(dir_okay=False, writable=True, allow_dash=True, path_type=Path)


def output_flags(command: Function) -> Function:
    flags: list[Callable[[Function], Function]] = [
        click.option("-o", "--output", type=TARGET, help="The result's file. By default, standard output."),
        click.option(
            "--format",
            type=click.Choice(list(RESULT_MEDIA_TYPES)),
            help="The result's format. By default it follows the file's name, or is csv.",
        ),
        click.option("--plot", type=TARGET, help="A .png or .svg file to draw the map in."),
        click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors."),
        flags_for(ResultOptions, "The result", without=["format"]),
        flags_for(PlotOptions, "The plot", without=["format"]),
    ]
    for flag in reversed(flags):
        command = flag(command)
    return command


@dataclass(frozen=True)
class Outputs:
    result_path: Path | None
    result_options: ResultOptions
    plot_path: Path | None
    plot_options: PlotOptions
    quiet: bool

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any], *inputs: Path | None) -> "Outputs":
        result_flags, plot_flags = given(flags, ResultOptions), given({**flags, "format": None}, PlotOptions)
        plot_path = flags["plot"]
        result_path = flags["output"] or (STANDARD_STREAM if result_flags or not plot_path else None)
        if plot_path:
            plot_flags["format"] = _format_of(plot_path, PLOT_MEDIA_TYPES)
        elif plot_flags:
            raise InputError(f"{flag_name(next(iter(plot_flags)))} is for a plot: add --plot FILE.")
        if result_path and "format" not in result_flags:
            is_stream = result_path == STANDARD_STREAM
            result_flags["format"] = "csv" if is_stream else _format_of(result_path, RESULT_MEDIA_TYPES)
        _check_targets([result_path, plot_path], inputs)
        result_options = parse_parameters(ResultOptions, result_flags)
        if (
            result_path == STANDARD_STREAM
            and result_options.format in ("npy", "parquet")
            and sys.stdout.isatty()
        ):
            raise InputError(f"{result_options.format} is binary: name a file with -o, or use a pipe.")
        return cls(
            result_path, result_options, plot_path, parse_parameters(PlotOptions, plot_flags), flags["quiet"]
        )

    def write(self, result: Callable[[ResultOptions], bytes], plot: Callable[[PlotOptions], bytes]) -> None:
        """The result comes first, so that a plot that cannot be drawn does not cost the map."""
        if self.result_path:
            _write(self.result_path, result(self.result_options))
        if self.plot_path:
            _write(self.plot_path, plot(self.plot_options))


def _format_of(path: Path, formats: Mapping[str, str]) -> str:
    if (format := path.suffix.lower().removeprefix(".")) not in formats:
        raise InputError(f"Cannot tell the format of {path}: end its name in .{', .'.join(formats)}.")
    return format


def _check_targets(targets: list[Path | None], inputs: tuple[Path | None, ...]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for target in targets:
        if target is None or target == STANDARD_STREAM:
            continue
        if target.resolve() in taken:
            raise InputError(f"{target} is named twice, and would be overwritten. Choose another name.")
        if not target.exists() and not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
            raise InputError(f"Cannot write {target}: {target.parent} is not a writable folder.")
        taken.add(target.resolve())


def _write(path: Path, content: bytes) -> None:
    if path == STANDARD_STREAM:
        click.echo(content, nl=False)
        return
    try:
        path.write_bytes(content)
    except OSError as error:
        raise Failure(f"Cannot write {path}: {error.strerror}.", Exit.JOB_FAILED) from error
