import secrets

import pytest

from tests.s3 import WEED, SeaweedFS


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    if not WEED:
        pytest.skip("needs SeaweedFS's weed on the PATH")
    with SeaweedFS(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def new_store(request, tmp_path):
    """Return the TSNE_STORAGE_URL of an empty store: redis, folder or s3."""

    def url_of(kind):
        name = secrets.token_hex(4)
        if kind == "s3":
            return request.getfixturevalue("s3").url(name)
        return (tmp_path / f"large arrays {name}").as_uri() if kind == "folder" else ""

    return url_of


@pytest.fixture(params=["folder", "s3"])
def with_files(request, bench, new_store):
    return bench.with_settings(storage_url=new_store(request.param))


@pytest.fixture(params=["redis", "folder", "s3"])
def anywhere(request, bench, new_store):
    return bench.with_settings(storage_url=new_store(request.param))
