"""Probes and metrics."""

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from tsne_api.context import current_store
from tsne_api.http.problems import Problem
from tsne_jobs.monitoring.metrics import JobsCollector

blueprint = Blueprint("operations", __name__)


@blueprint.get("/healthz")
def get_health() -> ResponseReturnValue:
    return {"status": "alive"}


@blueprint.get("/readyz")
def get_readiness() -> ResponseReturnValue:
    current_store().check_taking_jobs()
    if not current_store().statistics().is_ready:
        raise Problem(503, "no_worker", "No worker is warm yet. Jobs are accepted, and wait for one.")
    return {"status": "ready"}


@blueprint.get("/metrics")
def get_metrics() -> Response:
    registry = CollectorRegistry()
    registry.register(JobsCollector(current_store().connection, current_store().blobs))
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return Response(encode(registry), content_type=content_type)
