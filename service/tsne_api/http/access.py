"""Who may call: a key's owner where keys are set, and otherwise anyone but a foreign web page."""

import hashlib
import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from flask import Flask, g, request

from tsne_api.http.problems import Problem
from tsne_jobs.settings import DEFAULT_OWNER, Settings

# Orchestrators call these by whatever name they like, and learn nothing of any job.
PROBES = ("/healthz", "/readyz")
KEYED_PATHS = ("/v1/", "/metrics")


def guard(app: Flask, settings: Settings) -> None:
    """Check every request before it is routed, so that a new route cannot forget to, and set `g.owner`."""
    owners = {_digest(token): owner for token, owner in settings.owners_by_token.items()}
    names = {_hostname(f"//{host.strip()}") for host in settings.allowed_hosts} - {""}

    @app.before_request
    def identify_caller() -> None:
        if owners and request.path.startswith(KEYED_PATHS):
            g.owner = _owner_of_key(owners)
        elif not owners and request.path not in PROBES:
            _check_host(names)
            _check_origin(names)
            g.owner = DEFAULT_OWNER


def _digest(token: str) -> bytes:
    """Keys are looked up by digest, so the time that a comparison takes tells nothing of them."""
    return hashlib.sha256(token.encode()).digest()


def _owner_of_key(owners: dict[bytes, str]) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    owner = owners.get(_digest(token.strip())) if scheme.lower() == "bearer" else None
    if owner is None:
        cause = "This key is not known." if token else "This service needs a key."
        detail = f"{cause} Send one as `Authorization: Bearer KEY`."
        raise Problem(401, "unauthorized", detail, headers={"WWW-Authenticate": "Bearer"})
    return owner


def _check_host(names: Collection[str]) -> None:
    """Stop DNS rebinding, in which a page's own name comes to point here. An address cannot be rebound."""
    name = _hostname(f"//{request.headers.get('Host', 'localhost')}")
    if name != "localhost" and name not in names and not _is_address(name):
        detail = "The service does not answer to this Host. Add it to TSNE_ALLOWED_HOSTS, or set keys."
        raise Problem(403, "host_not_allowed", detail)


def _check_origin(names: Collection[str]) -> None:
    """A browser names the page behind a request, and any page can post a form without asking first."""
    origin = request.headers.get("Origin")
    if origin is None or origin.partition("://")[2] == request.headers.get("Host"):
        return
    # A proxy may have rewritten Host; the page then still has a name that the operator listed.
    if _hostname(origin) not in names:
        raise Problem(403, "origin_not_allowed", "Pages from other sites may not call this service.")


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
