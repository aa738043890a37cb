"""Celery's settings. Its messages are only wake-ups: the store says which job is next."""

import os
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import psutil
from celery.worker.consumer import Consumer
from kombu import Connection, Exchange, Queue
from redis.connection import parse_url

from tsne_jobs.connection import key, redis_url
from tsne_jobs.record import Lane
from tsne_jobs.settings import Settings

# A process that has to compile the kernels takes minutes to start, where Celery expects seconds.
START_SECONDS = 1800
RETRY_SECONDS = 0.25
STANDARD_ERROR = 2  # which is a socket under systemd


class PromptConsumer(Consumer):
    """Reconnects as soon as Redis is back. Celery's own would by then be pausing for up to 30 s."""

    def ensure_connected(self, conn: Connection) -> Connection:
        return conn.ensure_connection(
            interval_start=RETRY_SECONDS, interval_step=0, interval_max=RETRY_SECONDS
        )


def celery_config(settings: Settings, lane: Lane) -> dict[str, Any]:
    wakeups = key("wakeups", lane)
    return {
        **_broker(redis_url(settings)),
        "worker_consumer": PromptConsumer,
        "broker_connection_retry_on_startup": True,
        # Celery would take a passing refusal, such as MISCONF, for a reason to exit.
        "broker_channel_error_retry": True,
        # The keeper replaces lost wake-ups, so Celery need keep no copies.
        "broker_transport_options": {"ack_emulation": False, "priority_steps": [0], "socket_keepalive": True},
        # Declaring a queue writes to Redis, which would keep a worker from starting while Redis is full.
        "task_queues": [Queue(wakeups, Exchange(""), routing_key=wakeups, no_declare=True)],
        "task_default_queue": wakeups,
        "accept_content": ["json"],
        "task_ignore_result": True,
        # Together: a busy worker takes no wake-up that an idle one could answer.
        "task_acks_late": True,
        "worker_prefetch_multiplier": 1,
        "worker_concurrency": 1,
        "worker_pool_start_method": "fork",
        "worker_proc_alive_timeout": START_SECONDS,
        "worker_lost_wait": 0.1,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
        "worker_enable_prefetch_count_reduction": False,
        "worker_enable_remote_control": False,
    }


def drop_inherited_sockets() -> None:
    """Call it in a new pool process, which has a copy of the main process's connection to the broker.

    While that copy is open, closing the connection does not take it out of epoll, and Celery's loop spins.
    """
    with Path(os.devnull).open() as nothing:
        for connection in psutil.Process().net_connections("all"):
            if connection.fd > STANDARD_ERROR:
                # Replaced and not closed, because objects still own these numbers, and will close them.
                os.dup2(nothing.fileno(), connection.fd)


def _broker(url: str) -> dict[str, Any]:
    """Respell redis-py's URL for kombu, which names sockets otherwise and checks no certificate unasked."""
    parts, options = urlsplit(url), parse_url(url)
    database = options.get("db", 0)
    login = f"{quote(options.get('username', ''), safe='')}:{quote(options.get('password', ''), safe='')}@"
    if parts.scheme == "unix":
        return {"broker_url": f"redis+socket://{login}{parts.path}?virtual_host={database}"}
    broker = {"broker_url": f"redis://{login}{parts.netloc.rpartition('@')[2]}/{database}"}
    if parts.scheme == "rediss":
        given = {name: value for name, value in options.items() if name.startswith("ssl_")}
        return {**broker, "broker_use_ssl": {"ssl_cert_reqs": ssl.CERT_REQUIRED, **given}}
    return broker
