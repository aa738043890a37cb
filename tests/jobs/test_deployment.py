"""Deployments, as plain processes: docker-compose.yml's own commands, and a worker on another host."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx
import pytest
import redis
import yaml
from celery import Celery

from tests.jobs.helpers import DIGITS, ended, npy, running_redis, submit
from tests.stack import START_SECONDS, Program, environment, free_port, wait_for
from tsne_jobs.record import Lane
from tsne_jobs.settings import Settings
from tsne_worker.broker import celery_config

COMPOSE = (Path(__file__).parents[2] / "docker-compose.yml").read_text()


def test_compose_publishes_only_the_api_and_only_on_loopback():
    services = yaml.safe_load(COMPOSE)["services"]
    assert {name: service["ports"] for name, service in services.items() if "ports" in service} == {
        "api": ["127.0.0.1:8000:8000"]
    }
    assert not any("container_name" in service for service in services.values()), "it would forbid --scale"


def services_on_this_machine(api_port):
    """Do what Compose and the containers' network would: fill in variables, and give each part an address."""
    redis_port = free_port()
    text = re.sub(r"(?<!\$)\$\{\w+:-\}", '""', COMPOSE).replace("$$", "$")
    text = text.replace("--port 6379", "--bind 127.0.0.1 --port 6379").replace("0.0.0.0", "127.0.0.1")
    text = text.replace("//redis:", "//127.0.0.1:").replace("/home/tsne", str(Path.cwd()))
    ports = {"6379": str(redis_port), "8000": str(api_port)}
    return yaml.safe_load(re.sub("|".join(ports), lambda port: ports[port[0]], text))["services"]


@pytest.mark.skipif(
    not all(map(shutil.which, ("redis-server", "redis-cli"))), reason="needs redis-server and redis-cli"
)
def test_composes_commands_and_health_checks_make_a_working_service(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    port = free_port()
    services = services_on_this_machine(port)
    env = {name: environment(port=port) | service["environment"] for name, service in services.items()}

    def is_healthy(name):
        kind, *words = services[name]["healthcheck"]["test"]
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
        return subprocess.run(command, env=env[name], capture_output=True).returncode == 0

    with ExitStack() as running:
        for name, sign in (("redis", "Ready to accept"), ("api", ""), ("worker", "Worker is warm")):
            assert not is_healthy(name)
            program = Program(services[name]["command"], env[name], tmp_path / f"{name}.log")
            running.callback(program.stop)
            program.wait_to_say(sign, START_SECONDS)
            wait_for(partial(is_healthy, name), START_SECONDS if name == "worker" else 60)

        http = running.enter_context(
            httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=70)
        )
        sibling = http.post("/v1/jobs?wait=60", content=npy(DIGITS), headers={"Host": f"api:{port}"})
        assert sibling.json()["status"] == "succeeded"
        assert not re.search(r"^tsne_redis_max_bytes 0", http.get("/metrics").raise_for_status().text, re.M)
    assert (tmp_path / "appendonlydir").is_dir()
    assert sum(file.stat().st_size for file in (tmp_path / "arrays").iterdir()) > DIGITS.nbytes


@pytest.mark.skipif(not shutil.which("openssl") or not shutil.which("redis-server"), reason="needs both")
def test_a_worker_needs_only_the_url_with_its_password_and_tls(tmp_path, start_stack):
    certificate, key, port = tmp_path / "certificate.pem", tmp_path / "key.pem", free_port()
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", key, "-out", certificate], capture_output=True, check=True
    )
    tls = f"--bind 127.0.0.1 --tls-port {port} --tls-auth-clients no"
    files = ["--tls-cert-file", certificate, "--tls-key-file", key]
    untrusted = f"rediss://:p%40ss%2Fword@127.0.0.1:{port}/2"

    with running_redis(tmp_path / "redis", *tls.split(), *files, "--requirepass", "p@ss/word"):
        stack = start_stack(workers=0, redis_url=f"{untrusted}?ssl_ca_certs={certificate}")
        worker = stack.add_worker("small", data_dir=tmp_path / "nowhere")
        assert ended(stack, submit(stack, DIGITS[:50]))["status"] == "succeeded"
        assert "word" not in worker.output() + stack.up.output()
        stack.close()

        broker = Celery(config_source=celery_config(Settings(redis_url=untrusted), Lane.SMALL))
        with (
            broker.connection_for_read() as connection,
            pytest.raises(redis.ConnectionError, match="CERTIFICATE"),
        ):
            connection.connect()
