import pytest

from tests.jobs.helpers import Bench, running_redis


@pytest.fixture(scope="session")
def bare_redis_url(tmp_path_factory):
    with running_redis(tmp_path_factory.mktemp("redis")) as url:
        yield url


@pytest.fixture
def bench(bare_redis_url):
    """An empty Redis, on which the test takes the parts of both caller and worker."""
    bench = Bench(bare_redis_url)
    bench.redis.flushall()
    bench.redis.config_set("maxmemory", "1gb")
    return bench


@pytest.fixture(autouse=True)
def _close_benches():
    yield
    while Bench.clients:
        Bench.clients.pop().close()
