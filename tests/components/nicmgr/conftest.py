import pytest

from tests.components.nicmgr.support.packets import frame, udp_to
from tests.components.nicmgr.support.simulator import ALICE, BOB, simulated


@pytest.fixture
def manager():
    with simulated() as simulator:
        yield simulator


@pytest.fixture
def answering():
    """Its tenants may call nobody, and the peer has sent a datagram to each."""
    with simulated(connect="") as simulator:
        for tenant, port in [(ALICE, 7000), (BOB, 8000)]:
            simulator.arrive(frame(udp_to(port)))
            simulator.receive(tenant)
        yield simulator
