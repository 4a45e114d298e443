"""QEMU has no ixgbe, so its driver and our layer run on the host, against a mock of one."""

import re
import tomllib

import pytest

from composer.sources import unpacked_source
from tests.support import ROOT, run_host_c

MANAGER = ROOT / "components/nicmgr"


@pytest.mark.long
def test_it_starts_waits_for_its_link_and_echoes_by_interrupt():
    recipe = tomllib.loads((MANAGER / "component.toml").read_text())
    upstream, dpdk = recipe["upstream"], unpacked_source("dpdk")
    wanted = [each for each in upstream["sources"] if not re.search("e1000|virtio", each)]
    sources = [path for pattern in wanted for path in sorted(dpdk.glob(pattern))]
    sources += [*sorted(MANAGER.glob("dpdk/*.c")), *sorted(ROOT.glob("tests/nic/ixgbe/*.c"))]
    include = [
        "tests/nic/ixgbe",
        MANAGER / "dpdk/include",
        *(dpdk / x for x in upstream["include"]),
    ]
    flags = [*recipe["cflags"], *upstream["cflags"], "-O0", "-w", "-fno-sanitize=undefined"]
    flags += ["-ffunction-sections", "-fdata-sections", "--param=asan-globals=0"]
    flags += ["-Wl,--gc-sections,--wrap=pthread_create"]

    output = run_host_c(sources, include, flags)

    assert "driver: net_ixgbe\nMAC address: 52..56\n" in output
    used, stated = map(int, re.search(r"memory: (\d+) of (\d+)", output).groups())
    assert stated - (2 << 20) < used < stated - (256 << 10)
    assert int(re.search(r"threads: (\d+)", output)[1]) >= 1
    assert re.findall("alarms: (.*)", output) == ["", "a", "ac"]
    assert int(re.search(r"echoed: (\d+)", output)[1]) >= 3000
