import pytest

from composer.bench.native_runner import unavailable


@pytest.fixture(scope="session")
def host_keys():
    if reason := unavailable():
        pytest.skip(reason)
