"""Serve the page, with its forms built from the declared parameters."""

from dataclasses import replace
from importlib.metadata import distribution

from flask import Blueprint, Response, render_template, send_file

from tsne_base.parameters import parameters_of
from tsne_core.digits import CREDIT, DIGITS_CSV
from tsne_core.planning.algorithms import ALGORITHMS
from tsne_core.planning.options import Options
from tsne_formats.options import ReadOptions
from tsne_plots import options

PLOTLY_JS = str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))
CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        # Plotly builds its WebGL draw calls with `Function`, and adds style sheets of its own.
        "script-src 'self' 'unsafe-eval'",
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self'",
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
    ]
)

blueprint = Blueprint(
    "page", __name__, static_folder="static", static_url_path="/page", template_folder="templates"
)


@blueprint.after_request
def restrict(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    return response


@blueprint.get("/")
def index() -> str:
    fitting, reading = parameters_of(Options), parameters_of(ReadOptions)
    # Unless a metric is sent, a table may be recognised as distances, so even the default must be sendable.
    fitting = fitting | {"metric": replace(fitting["metric"], default=None)}
    shared = {
        "defaults": {name: parameter.default for name, parameter in (fitting | reading).items()},
        "algorithms": ALGORITHMS,
        "classColors": options.CLASS_COLORS,
        "noValueColor": options.NO_VALUE_COLOR,
    }
    titles = {name: algorithm.title for name, algorithm in ALGORITHMS.items()}
    return render_template(
        "index.html", fitting=fitting, reading=reading, shared=shared, algorithm_titles=titles, credit=CREDIT
    )


@blueprint.get("/page/plotly.js")
def plotly() -> Response:
    return send_file(PLOTLY_JS)


@blueprint.get("/page/digits.csv.gz")
def digits() -> Response:
    # Given the file's name, Flask would add a Content-Encoding, and the browser would unpack it.
    return Response(DIGITS_CSV.read_bytes(), mimetype="application/gzip")
