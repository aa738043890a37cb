"""A job's map in the forms that callers fetch: a file, a picture and a sample."""

from contextlib import AbstractContextManager, suppress

import numpy as np
from flask import g

from tsne_api.context import current_capacity, current_store
from tsne_formats.options import ResultOptions
from tsne_formats.output.result import Result
from tsne_formats.output.writing import write_result
from tsne_jobs.errors import NotFoundError
from tsne_jobs.record import PREVIEW_ROWS, Job, Kind, Preview
from tsne_plots.options import PlotOptions

LARGE_ROWS = 50_000


def writing_turn(job: Job) -> AbstractContextManager[None]:
    return current_capacity().turn("writing", large=_is_large(job))


def result_file(job: Job, options: ResultOptions) -> bytes:
    with writing_turn(job):
        return write_result(current_store().result(job, coordinates_only=options.format == "npy"), options)


def picture(job: Job, options: PlotOptions) -> bytes:
    # matplotlib takes longer to load than all the rest of the API.
    from tsne_plots.figure import draw_plot

    with current_capacity().turn("drawing", large=_is_large(job)):
        result, base = current_store().result(job), _map_beneath(job)
        with current_capacity().canvas():
            algorithm = job.params["algorithm"]
            return draw_plot(
                result, options, algorithm=algorithm, quality=job.quality, title=job.name, base=base
            )


def preview(job: Job) -> Preview:
    """Return the running job's latest sample or, so that polling needs no special end, one of its result."""
    if not job.status.is_final:
        return current_store().preview(job) or Preview(rows=[], embedding=[], labels={})
    with writing_turn(job):
        return _sample(current_store().result(job))


def _sample(result: Result) -> Preview:
    placed = np.flatnonzero(~np.isnan(result.embedding[:, 0]))
    rows = np.sort(np.random.default_rng(0).permutation(placed)[:PREVIEW_ROWS]).tolist()
    labels = {name: [cells[row] for row in rows] for name, cells in result.labels.items()}
    return Preview(rows=rows, embedding=result.embedding[rows].tolist(), labels=labels)


def _map_beneath(job: Job) -> np.ndarray | None:
    if job.kind == Kind.TRANSFORM and job.parent_id:
        with suppress(NotFoundError):
            parent = current_store().get(job.parent_id, g.owner)
            return current_store().result(parent, coordinates_only=True).embedding
    return None


def _is_large(job: Job) -> bool:
    return job.input["n_rows"] > LARGE_ROWS
