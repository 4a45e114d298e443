"""QEMU has no ixgbe, so its driver and our layer run on the host, against a mock of one."""

import re
import tomllib

import pytest

from composer.host.sources import unpacked_source
from tests.support import ROOT, run_host_c

MANAGER = ROOT / "components/nicmgr"

pytestmark = pytest.mark.long


def run(partner_late_ms=3000):
    recipe = tomllib.loads((MANAGER / "component.toml").read_text())
    upstream, dpdk = recipe["upstream"], unpacked_source("dpdk")
    wanted = [each for each in upstream["sources"] if not re.search("e1000|virtio", each)]
    sources = [path for pattern in wanted for path in sorted(dpdk.glob(pattern))]
    sources += [
        *sorted(MANAGER.glob("dpdk/*.c")),
        *sorted(ROOT.glob("tests/components/nicmgr/systems/ixgbe/*.c")),
    ]
    include = [
        "tests/components/nicmgr/systems/ixgbe",
        MANAGER / "dpdk/include",
        *(dpdk / x for x in upstream["include"]),
    ]
    flags = [*recipe["cflags"], *upstream["cflags"], "-O0", "-w", "-fno-sanitize=undefined"]
    flags += ["-ffunction-sections", "-fdata-sections", "--param=asan-globals=0"]
    flags += ["-Wl,--gc-sections,--wrap=pthread_create,--wrap=ixgbe_init_shared_code"]
    return run_host_c(sources, include, flags, args=[partner_late_ms])


def test_it_starts_waits_for_its_link_and_echoes_by_interrupt():
    output = run()
    assert "driver: net_ixgbe\nMAC address: 52..56\n" in output
    used, stated = map(int, re.search(r"memory: (\d+) of (\d+)", output).groups())
    assert stated - (2 << 20) < used < stated - (256 << 10)
    assert int(re.search(r"threads: (\d+)", output)[1]) >= 1
    assert re.findall("alarms: (.*)", output) == ["", "a", "ac"]
    assert int(re.search(r"echoed: (\d+)", output)[1]) >= 3000


@pytest.mark.parametrize("late_ms", range(500, 8000, 700))
def test_a_link_of_two_speeds_settles_on_a_late_partners(late_ms):
    """In simulated time. The driver takes 2.4 s to try both speeds."""
    output = run(late_ms)
    assert 0 <= int(re.search(r"link after: (\S+) ms", output)[1]) < 5000
    assert "losses: 0\nlooks at other causes: 30\n" in output


def test_disarming_masks_the_queues_own_vector():
    assert "interrupt while disarmed: 0\ninterrupt while armed: 1\n" in run()


def test_no_wake_up_waits_for_a_read_across_the_bus():
    assert "reads of registers: 0\n" in run()
