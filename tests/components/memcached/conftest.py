import pytest

from tests.components.memcached.support.client import PORT, Datagrams, Stream, serve


@pytest.fixture(scope="module")
def system(mpk):
    yield from serve("composer-specs/memcached.toml", mpk)


@pytest.fixture
def port(system):
    return system.ports[PORT]


@pytest.fixture
def stream(port):
    with Stream(port) as opened:
        yield opened


@pytest.fixture
def datagrams(port):
    with Datagrams(port) as opened:
        yield opened
