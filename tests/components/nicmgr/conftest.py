import pytest

from tests.components.nicmgr.support.simulator import simulated


@pytest.fixture
def manager():
    with simulated() as simulator:
        yield simulator
