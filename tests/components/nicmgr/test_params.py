"""The manager's params, on the host."""

import pytest

from tests.components.nicmgr.support.packets import frame, udp_to
from tests.components.nicmgr.support.simulator import simulated, unconfigured


@pytest.mark.parametrize(
    ("key", "problem", "texts"),
    [
        ("address", "", ["10.0.2.15/24", "192.168.0.255/16", "1.0.0.1/1", "10.0.0.2/30"]),
        ("address", "like 10.0.2.15/24", ["", "10.0.2.15", "10.0.2/24", "10.0.2.256/24"]),
        ("address", "like 10.0.2.15/24", [" 10.0.2.15/24", "1" * 5000 + "/24", "::1/24"]),
        ("address", "from 1 to 30", [f"10.0.2.15/{x}" for x in ["", 0, 31, "+8", "8 ", 2**32 + 8]]),
        ("address", "cannot have", ["10.0.2.0/24", "10.0.2.255/24", "127.0.0.1/8", "224.0.0.1/8"]),
        ("address", '"dhcp", or', ["DHCP", "dhcp/24", "auto"]),
        ("gateway", "", ["10.0.2.2", ""]),
        ("gateway", "like 10.0.2.2", ["none", "10.0.2.2/24", "10.0.2"]),
        ("gateway", "in the subnet", ["10.0.3.1", "10.0.2.15", "10.0.2.255", "0.0.0.0"]),
        ("grants", "", ["", "1:1,65535:65535"]),
        ("grants", "PORT:COMPONENT", ["80", "80:", ":3", "0:3", "65536:3", "80:65536", "80:3;"]),
        ("grants", "granted twice", ["80:3,80:4"]),
    ],
)
def test_params_are_checked(key, problem, texts):
    with unconfigured() as manager:
        manager.command("address", "10.0.2.15/24")
        for text in texts:
            answer = manager.command(key, text)
            assert problem in answer and bool(answer) == bool(problem), text


def test_a_thousand_tenants_each_get_their_own_packets():
    components = range(3, 1003)
    with simulated(",".join(f"{10000 + each}:{each}" for each in components)) as manager:
        packets = {each: udp_to(10000 + each) for each in components}
        header = frame(b"")
        manager.arrive(*(header + packet for packet in packets.values()))
        for component, packet in packets.items():
            assert manager.receive(component) == [packet]
