import pytest

from tests.nic.simulator import simulated


@pytest.fixture
def manager():
    with simulated() as simulator:
        yield simulator
