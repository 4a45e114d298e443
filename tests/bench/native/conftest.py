import pytest

from bench.harness.native.runner import unavailable


@pytest.fixture(scope="session")
def host_keys():
    if reason := unavailable():
        pytest.skip(reason)
