"""The API under gunicorn."""

from typing import Any

from gunicorn.app.base import BaseApplication

from tsne_jobs.connection import redis_url
from tsne_jobs.monitoring.logs import log_config
from tsne_jobs.settings import Settings
from tsne_jobs.upkeep.inspection import inspect
from tsne_jobs.upkeep.janitor import Janitor
from tsne_server.address import listen
from tsne_server.scratch import use_own_scratch_folder

# Threads besides those that long polls may hold, so that polls never keep another request waiting.
WORKING_THREADS = 64


class Server(BaseApplication):
    def __init__(self, config: dict[str, Any]) -> None:
        self._config = config
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._config.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from tsne_api.app import create_app

        use_own_scratch_folder()
        settings = Settings.from_environment()
        Janitor(settings).start()
        return create_app(settings)


def run_api(settings: Settings) -> None:
    redis_url(settings)
    server = listen(settings)
    inspect(settings)
    threads = settings.max_waiters + WORKING_THREADS
    config = {
        "bind": f"fd://{server.detach()}",
        "worker_class": "tsne_api.http.gunicorn_worker.ApiWorker",
        "workers": settings.api_processes,
        "threads": threads,
        "worker_connections": 4 * threads,
        # Longer than clients and proxies keep an idle connection, so that they are the ones to close it.
        "keepalive": 75,
        "limit_request_line": 8190,
        "graceful_timeout": 2,
        "control_socket_disable": True,
        "logconfig_dict": log_config(settings.log_level),
    }
    Server(config).run()
