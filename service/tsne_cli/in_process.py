"""Read, fit and write in this process, with the same parts that the service uses."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tsne_base.errors import InputError
from tsne_base.parameters import parameters_of, parse_parameters
from tsne_cli.display import progress_bar, say, summarize, warn
from tsne_cli.flags import flag_name, given
from tsne_cli.outputs import Outputs
from tsne_core.fit import fit
from tsne_core.planning.options import Options
from tsne_core.planning.plan import plan_fit
from tsne_core.warmup import announcing_compilation
from tsne_formats.options import ReadOptions
from tsne_formats.output.result import Result
from tsne_formats.output.writing import write_result
from tsne_formats.reading import implied_parameters, read_upload
from tsne_formats.table import Table
from tsne_plots.options import PlotOptions

COMPILING = "Compiling the kernels for this machine. That takes a minute, and happens only once."


def embed_in_process(file: Path, metadata: Path | None, params: Mapping[str, Any], outputs: Outputs) -> None:
    with progress_bar("reading", quiet=outputs.quiet) as show:
        table, params = _read(file, metadata, params)
        title = params.pop("name", None)
        plan = plan_fit(table.features, parse_parameters(Options, params))
        _rehearse(table, outputs)
        with announcing_compilation(None if outputs.quiet else partial(say, COMPILING)):
            fitted = fit(
                table.features,
                plan,
                report=lambda now: show(now.stage, now.fraction),
                names=table.annotations.feature_names,
            )
    result = Result.of(
        table.annotations, fitted.embedding, point_quality=fitted.point_quality, pca=fitted.pca
    )

    def plot(plot_options: PlotOptions) -> bytes:
        from tsne_plots.figure import draw_plot

        return draw_plot(
            result, plot_options, algorithm=plan.params.algorithm.name, quality=fitted.quality, title=title
        )

    if not outputs.quiet:
        summarize(table.description, plan.params.to_document(), fitted.quality)
    warn([*table.warnings, *fitted.warnings])
    outputs.write(partial(write_result, result), plot)


def _read(file: Path, metadata: Path | None, params: Mapping[str, Any]) -> tuple[Table, dict[str, Any]]:
    """Return the table and the parameters that remain, with those that a JSON file holds beside its data."""
    reading = given(params, ReadOptions)
    upload = read_upload(
        file,
        parse_parameters(ReadOptions, reading),
        metadata=metadata,
        sent=params,
        parameter_names=["name", *parameters_of(Options)],
    )
    if upload.table is None:
        raise InputError(f"{file} is a JSON object with no data.")
    for name in params.keys() & upload.parameters.keys():
        raise InputError(f"{name} is given both in the file and as {flag_name(name)}. Give it once.")
    fitting = {name: params[name] for name in params.keys() - reading.keys()}
    return upload.table, implied_parameters(upload.table.description) | upload.parameters | fitting


def _rehearse(table: Table, outputs: Outputs) -> None:
    """Refuse now what could not be written after the fit, when the map would be lost."""
    if outputs.result_path:
        write_result(Result(np.zeros((1, 2))), outputs.result_options)
    if outputs.plot_path:
        from tsne_plots.colors import choose_coloring

        zeros = np.zeros(table.features.shape[0])
        blank = Result.of(table.annotations, zeros[:, None], point_quality=zeros)
        choose_coloring(blank, outputs.plot_options)
