"""The machine's limits, and work that is spread over its cores."""

import socket
import time

import pytest

from tests.stack import free_port
from tsne_base import machine
from tsne_base.blocks import AHEAD_PER_THREAD, blocks, map_blocks
from tsne_jobs.settings import MIB, Settings
from tsne_server.address import listen

LAYOUTS = {
    "a container on version 2": ("0::/", {"memory.max": 100 * MIB, "cpu.max": "50000 100000"}),
    "a systemd slice": (
        "0::/maps.slice/tsne.service",
        {
            "maps.slice/memory.max": 100 * MIB,
            "maps.slice/cpu.max": "max 100000",
            "maps.slice/tsne.service/memory.max": "max",
            "maps.slice/tsne.service/cpu.max": "100000 100000",
        },
    ),
    "a Slurm job on version 1": (
        "5:memory:/slurm/job_7/step_0\n4:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/\n0::/",
        {
            "memory/slurm/job_7/memory.limit_in_bytes": 100 * MIB,
            "memory/slurm/job_7/step_0/memory.limit_in_bytes": 2**63 - 4096,
            "cpu,cpuacct/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/cpu.cfs_period_us": 100_000,
            "cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us": 100_000,
            "cpu,cpuacct/slurm/job_7/cpu.cfs_period_us": 100_000,
        },
    ),
    "a container on version 1": (
        "5:memory:/docker/3f2a\n4:cpu:/docker/3f2a",
        {"memory/memory.limit_in_bytes": 100 * MIB, "cpu/cpu.cfs_quota_us": 1, "cpu/cpu.cfs_period_us": 2},
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_limits_of_cgroups_are_seen(tmp_path, name):
    membership, limits = LAYOUTS[name]
    files = {"proc/self/cgroup": membership} | {
        f"sys/fs/cgroup/{path}": text for path, text in limits.items()
    }
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(f"{text}\n")
    assert (machine.memory_bytes(tmp_path), machine.available_cores(tmp_path)) == (100 * MIB, 1)


def test_blocks_do_not_pile_up_before_a_slow_consumer():
    started = []
    outcomes = map_blocks(lambda block: started.append(block) or block.start, blocks(1000, 1))
    assert next(outcomes) == 0
    time.sleep(0.1)
    assert len(started) <= AHEAD_PER_THREAD * machine.thread_count()
    assert list(outcomes) == list(range(1, 1000))


def test_a_connection_that_comes_before_the_api_is_up_sends_without_delay():
    with listen(Settings(port=free_port())) as server, socket.create_connection(server.getsockname()):
        connection, _ = server.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
