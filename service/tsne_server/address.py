"""Where the API listens, and whether it may."""

import errno
import ipaddress
import socket

from click import ClickException

from tsne_jobs.settings import Settings


def listen(settings: Settings) -> socket.socket:
    """Bind the API's socket. An open service is refused any address but loopback."""
    place = f"{settings.host}, port {settings.port}"
    try:
        family, *_, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[0]
        is_private = ipaddress.ip_address(address[0]).is_loopback
        if not (settings.owners_by_token or is_private or settings.allow_open_access):
            raise ClickException(
                f"Refusing to listen on {place} with no keys: anyone who reached it could read every job. "
                "Set TSNE_API_KEYS, or TSNE_ALLOW_OPEN_ACCESS=true if the network is closed."
            )
        server = socket.create_server(address, family=family)
        # Connections inherit this as they arrive, which may be before gunicorn sets it.
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return server
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ClickException(f"Port {settings.port} is taken. Choose another with --port.") from None
        raise ClickException(f"Cannot listen on {place}: {error.strerror}.") from None


def local_url(settings: Settings) -> str:
    """Return the address at which this machine reaches the API."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"
