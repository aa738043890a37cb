"""The Flask application, as gunicorn loads it: `tsne_api.app:create_app()`."""

from typing import Any

import msgspec
from flask import Flask, Response, request
from flask.json.provider import JSONProvider

from tsne_api import page
from tsne_api.capacity import Capacity
from tsne_api.http.access import guard
from tsne_api.http.lingering import linger
from tsne_api.http.problems import answer_errors_with_problems
from tsne_api.http.request_log import log_requests
from tsne_api.views import jobs, operations, reference, results, submissions
from tsne_jobs.settings import Settings
from tsne_jobs.store import Store


class MsgspecProvider(JSONProvider):
    """The standard library's encoder is ten times slower on coordinates."""

    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return msgspec.json.encode(obj).decode()

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        return msgspec.json.decode(s)


def create_app(settings: Settings | None = None) -> Flask:
    settings = settings or Settings.from_environment()
    app = Flask(__name__, static_folder=None)
    app.json = MsgspecProvider(app)
    app.extensions.update(settings=settings, store=Store(settings), capacity=Capacity(settings))
    # A redirect would make callers send their upload twice.
    app.url_map.strict_slashes = False
    app.url_map.merge_slashes = False

    log_requests(app)
    guard(app, settings)
    answer_errors_with_problems(app)
    app.after_request(linger)
    app.after_request(_add_safety_headers)
    for module in (submissions, jobs, results, operations, reference, page):
        app.register_blueprint(module.blueprint)
    return app


def _add_safety_headers(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    if request.path.startswith("/v1/"):
        response.cache_control.no_store = True
    return response
