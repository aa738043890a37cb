"""Ways to make a real Redis refuse for a while, by the first word of its refusal."""

import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import redis

from tests.stack import wait_for


def is_refused(client):
    try:
        client.delete("no such key")
    except redis.ResponseError:
        return True
    return False


@contextmanager
def failing_to_save(url):
    with redis.from_url(url) as client:
        obstacle = Path(client.config_get("dir")["dir"], "dump.rdb")
        obstacle.mkdir()
        try:
            client.config_set("save", "86400 1000000000")
            client.bgsave()
            wait_for(lambda: is_refused(client))
            yield
        finally:
            obstacle.rmdir()
            client.config_set("save", "")
            client.save()
            obstacle.unlink()


@contextmanager
def lacking_replicas(url):
    with redis.from_url(url) as client:
        client.config_set("min-replicas-to-write", 1)
        try:
            yield
        finally:
            client.config_set("min-replicas-to-write", 0)


@contextmanager
def busy_with_a_script(url):
    def spin():
        with redis.from_url(url, socket_timeout=None) as other, suppress(redis.ResponseError):
            other.eval("while true do end", 0)

    with redis.from_url(url) as client:
        client.config_set("busy-reply-threshold", 50)
        spinner = threading.Thread(target=spin)
        spinner.start()
        try:
            wait_for(lambda: is_refused(client))
            yield
        finally:
            client.script_kill()
            spinner.join()
            client.config_set("busy-reply-threshold", 5000)


REFUSALS = {"MISCONF": failing_to_save, "NOREPLICAS": lacking_replicas, "BUSY": busy_with_a_script}
