"""What real firmware leaves behind and QEMU's does not: in the IOMMU, the NICs and their pins."""

import re
import socket
import tomllib
from contextlib import closing

from qemu.qmp.legacy import QEMUMonitorProtocol

from composer.host.sources import unpacked_source
from tests.components.nicmgr.support.echoes import SPEC
from tests.kernel.hosted import needs_x86
from tests.support import ROOT, booted, run_host_c

MANAGER = ROOT / "components/nicmgr"
# What the cases do not reach is dropped, with the names that it needs.
DROP_UNUSED = ["-ffunction-sections", "-Wl,--gc-sections"]
BUS_MASTER = 4
PIN, MSI = 1, 2


def assert_cases_pass(folder, sources, include=(), flags=(), runs=((),)):
    folder = ROOT / "tests/components/nicmgr/systems" / folder
    sources = [*sorted(folder.glob("*.c")), *sources]
    output = "".join(run_host_c(sources, include, [*DROP_UNUSED, *flags], args) for args in runs)
    written = re.findall(r"^ +RUN\((\w+)\)", (folder / "cases.c").read_text(), re.MULTILINE)
    assert written and output.splitlines() == [f"passed {name}" for name in written]


@needs_x86
def test_the_iommu_is_set_up_around_firmware():
    names = ["iommu/iommu", "iommu/tables", "iommu/unit", "iommu/dmar", "pci", "pci_access"]
    assert_cases_pass("iommu", [f"constructor/platform/{name}.c" for name in names])


@needs_x86
def test_a_pin_or_a_message_counts_only_while_it_works():
    recipe = tomllib.loads((MANAGER / "component.toml").read_text())
    upstream = [unpacked_source("dpdk") / each for each in recipe["upstream"]["include"]]
    # The cases never get as far as DPDK's own functions.
    flags = [*recipe["cflags"], "-fno-lto", "-w", "-Wl,--unresolved-symbols=ignore-in-object-files"]
    include = ["tests/components/nicmgr/systems/ixgbe", MANAGER / "dpdk/include", *upstream]
    assert_cases_pass("pin", [MANAGER / "dpdk/idle.c"], include, flags, runs=[[PIN], [MSI]])


def test_nics_that_firmware_left_doing_dma_are_stopped():
    """The last device is no NIC, and shows that QEMU's own firmware is not what stops them."""
    devices = {0x50: "e1000,romfile=,multifunction=on", 0x51: "rtl8139,romfile=", 0x58: "edu"}
    ours, qemus = socket.socketpair()
    arguments = ["-S", "-chardev", f"socket,id=qmp,fd={qemus.fileno()}", "-mon", "qmp,mode=control"]
    for function, device in devices.items():
        arguments += ["-device", f"{device},addr={function >> 3:x}.{function & 7}"]
    options = {"extra_arguments": tuple(arguments), "extra_descriptors": (qemus.fileno(),)}

    def on_command_register(function, access):
        for line in [f"o /w 0xcf8 {1 << 31 | function << 8 | 4:#x}", access]:
            answer = monitor.cmd("human-monitor-command", **{"command-line": line})
        return answer

    with (
        ours,
        qemus,
        booted(SPEC, raw_frames=True, **options) as system,
        closing(QEMUMonitorProtocol(ours)) as monitor,
    ):
        monitor.connect()
        for function in devices:
            on_command_register(function, f"o /h 0xcfc {BUS_MASTER}")
        monitor.cmd("cont")
        system.wait_for(r"\] ready", count=3)
        monitor.cmd("stop")
        commands = [on_command_register(each, "i /h 0xcfc").split()[-1] for each in devices]
    assert [int(each, 16) & BUS_MASTER for each in commands] == [0, 0, BUS_MASTER]
