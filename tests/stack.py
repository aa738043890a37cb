"""The service as real processes, for tests and benchmarks."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import cached_property

import httpx
import psutil

from tsne_jobs.settings import Settings, variable_for
from tsne_jobs.store import Store

# The first start on a machine compiles the kernels.
START_SECONDS = 900
TSNE = [sys.executable, "-m", "tsne_cli"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=60):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} was still false after {seconds} s"
        time.sleep(0.01)
    return value


def environment(**settings):
    """Return this process's environment, with the given TSNE_* settings and no others."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TSNE_")}
    return inherited | {variable_for(name): str(value) for name, value in settings.items()}


class Program:
    """A process whose output goes to a file."""

    def __init__(self, command, env, log_path):
        self.log_path = log_path
        with log_path.open("wb") as log:
            self.popen = subprocess.Popen(command, env=env, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
        self.process = psutil.Process(self.popen.pid)

    def output(self):
        return self.log_path.read_text()

    def log_lines(self):
        """Return the lines that are JSON, parsed. The last may be half written, and is left out."""
        return [json.loads(line) for line in self.output().split("\n")[:-1] if line.startswith("{")]

    def wait_to_say(self, text, seconds=60):
        wait_for(lambda: self.popen.poll() is not None or text in self.output(), seconds)
        assert text in self.output(), self.output()

    def family(self):
        """Return the process and its descendants."""
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def send_to_all(self, signal):
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal)

    def stop(self):
        self.popen.terminate()
        try:
            return self.popen.wait(30)
        except subprocess.TimeoutExpired:
            self.send_to_all(9)
            self.popen.wait()
            raise


class Stack:
    """`tsne up` on a free port, with its data in `folder`. Keywords are settings, as in `max_rows=10`."""

    def __init__(self, folder, *, workers=1, command=TSNE, **settings):
        self.folder = folder
        self.command = command
        self.workers = workers
        self.settings = {"port": free_port(), "data_dir": folder / "data", **settings}
        self.url = f"http://127.0.0.1:{self.settings['port']}"
        self.redis_url = settings.get("redis_url", f"unix://{self.settings['data_dir']}/redis.sock")
        self.http = httpx.Client(base_url=self.url, timeout=70, trust_env=False)
        self.programs = []

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    def start(self, *flags):
        self.up = self.run("up", "--workers", str(self.workers), *flags)
        self.up.wait_to_say("Serving at", START_SECONDS)
        return self

    def run(self, *arguments, **settings):
        """Start another `tsne` command, with this stack's settings but for those given."""
        log_path = self.folder / f"{len(self.programs)}-{arguments[0]}.log"
        env = environment(**self.settings | settings)
        self.programs.append(Program([*self.command, *arguments], env, log_path))
        return self.programs[-1]

    def add_worker(self, lane, *, wait=True, **settings):
        worker = self.run("worker", "--lane", lane, **{"redis_url": self.redis_url, **settings})
        if wait:
            worker.wait_to_say("Worker is warm", START_SECONDS)
        return worker

    def part(self, word):
        """Return the supervisor's child whose command has the word: redis, api, or a lane."""
        for child in self.up.process.children():
            with suppress(psutil.NoSuchProcess):
                if word in child.cmdline() or (word == "redis" and child.name().endswith("-server")):
                    return child
        return None

    @cached_property
    def store(self):
        return Store(Settings.from_environment(environment(**self.settings | {"redis_url": self.redis_url})))

    @property
    def redis(self):
        return self.store.connection.redis

    def close(self):
        self.http.close()
        if "store" in vars(self):
            self.redis.close()
        for program in reversed(self.programs):
            program.stop()
