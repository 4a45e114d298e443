"""The NIC behind an IOMMU and behind bridges, and with its registers above 4 GiB."""

import errno
import re
import struct

import pytest

from composer.run.qemu.network import IOMMU_DEVICE, NIC_MODELS, nic_device
from tests.components.nicmgr.support.echoes import (
    ALICE,
    assert_each_is_echoed_once,
    assert_quiet,
    command,
    started,
)
from tests.support import booted, run_janus, run_system, variant

CONFINED = "janus: the IOMMU confines the NIC's DMA to the buffers of"
TRUSTED = "janus: there is no Intel IOMMU for the NIC, so stray is trusted with all memory"
ROOT_PORT = "pcie-root-port,id=root,chassis=1"
BRIDGES = [
    "pcie-pci-bridge,id=first,bus=root",
    "pci-bridge,id=second,bus=first,addr=3,chassis_nr=2",
]


def behind(bridges, nic):
    """Options for a NIC that hangs from the last of the bridges, which QEMU must see first."""
    bus = re.search(r"id=(\w+)", bridges[-1])[1]
    devices = [*bridges[1:], f"{nic},bus={bus}"]
    return {"nic": bridges[0], "extra_arguments": tuple(x for d in devices for x in ["-device", d])}


def assert_traffic_flows(system):
    for _ in range(15):
        assert_each_is_echoed_once(system, 40)
    assert "blocked" not in system.console


@pytest.mark.parametrize("model", NIC_MODELS)
def test_traffic_flows_through_an_iommu_before_and_after_a_restart(model):
    with started(nic=nic_device(model, iommu=True), iommu=IOMMU_DEVICE) as system:
        assert_traffic_flows(system)
        assert command(system, ALICE, b"!restart", "restarted") == [0]
        assert system.frames.receive() == system.first_frame
        assert_quiet(system)
    assert system.console.count(CONFINED) == 1 and "blocked" not in system.console
    assert ("bypasses the IOMMU" in system.console) == (model == "virtio-legacy")


@pytest.mark.parametrize(
    ("iommu", "bridges"),
    [
        (None, []),
        (IOMMU_DEVICE, []),
        (f"{IOMMU_DEVICE},aw-bits=48,snoop-control=on", []),
        (f"{IOMMU_DEVICE},caching-mode=on", [ROOT_PORT, *BRIDGES]),
    ],
    ids=["control", "iommu", "wide-and-snooping", "bridges"],
)
def test_stray_dma_is_blocked_and_reported(iommu, bridges):
    """Without the IOMMU, the very same driver reads and writes its heap by DMA."""
    nic = behind(bridges, nic_device("e1000")) if bridges else {"nic": nic_device("e1000")}
    with booted(
        "tests/components/nicmgr/systems/stray.toml", raw_frames=True, iommu=iommu, **nic
    ) as system:
        assert system.frames.receive() == b"D" * 64
        leaked = system.frames.receive() == b"H" * 64
        system.frames.send(b"\xff" * 6 + b"W" * 58)
        console = system.wait().console
    (target,) = set(re.findall(r"target (\w+)", console))
    blocked = re.findall(rf"janus: the IOMMU blocked a (\w+) \w+ page {target} by PCI", console)
    assert (CONFINED if iommu else TRUSTED) in console
    assert (leaked, "heap is intact" in console) == (not iommu, bool(iommu))
    assert list(dict.fromkeys(blocked)) == (["read", "write"] if iommu else [])
    assert (len(blocked), console.count("no more are shown")) == ((8, 1) if iommu else (0, 0))


@pytest.mark.parametrize(
    ("model", "bridges"), [("e1000e", [ROOT_PORT]), ("e1000", [ROOT_PORT, *BRIDGES])]
)
def test_a_nic_behind_bridges_works_by_its_interrupt(model, bridges):
    with started(iommu=IOMMU_DEVICE, **behind(bridges, nic_device(model))) as system:
        assert_traffic_flows(system)
        # Were it on a timer for want of its interrupt, that would fire 50 times.
        assert command(system, ALICE, b"!entries1 ", "entries")[0] < 50
    assert CONFINED in system.console


def test_a_nic_in_another_pci_segment_is_found_and_driven(tmp_path):
    """QEMU has one segment. A further MCFG table shows its buses again, as those of others."""
    q35_window = 0xB0000000
    ranges = [(0xFFFF, 1, 3), (5, 0, 0), (5, 1, 1), (7, 2, 255), (2, 0, 1)]
    table = tmp_path / "mcfg"
    table.write_bytes(bytes(8) + b"".join(struct.pack("<QHBB4x", q35_window, *x) for x in ranges))
    options = behind([ROOT_PORT], nic_device("e1000"))
    options["extra_arguments"] += ("-acpitable", f"sig=MCFG,data={table}")
    spec = variant(
        "tests/components/nicmgr/systems/stray.toml",
        tmp_path,
        {"grants": "params = {last = 1}\ngrants"},
    )
    with booted(spec, raw_frames=True, **options) as system:
        assert system.frames.receive() == b"D" * 64
        system.wait_for("target")
    assert re.findall(r"next (\w+)", system.console) == ["20100", "50100", "ffff0100"]


def test_a_boot_option_leaves_the_iommu_alone():
    options = ("-append", "exit=qemu iommu=off")
    with started(nic=nic_device("e1000e"), iommu=IOMMU_DEVICE, extra_arguments=options) as system:
        assert_quiet(system)
    assert "the IOMMU is off (iommu=off), so nicmgr is trusted" in system.console
    assert "ignored" not in system.console


def test_janus_run_gives_the_machine_an_iommu_and_a_virtio_that_obeys_it(tmp_path):
    spec = tmp_path / "system.toml"
    spec.write_text('[[components]]\nname = "nicmgr"\nimg = "nicmgr"\ngrants = ["nic"]\n')
    console = run_janus("run", str(spec), "--iommu").stdout
    assert CONFINED in console and "is up at" in console and "trusted" not in console


def test_registers_above_4_gib_are_reached(tmp_path):
    """A device that is too large for the space below makes the firmware move all 64-bit BARs."""
    log = tmp_path / "trace"
    arguments = ("-device", "pci-testdev,membar=4G", "-trace", "pci_update_mappings_add", "-D", log)
    with started(extra_arguments=tuple(map(str, arguments))) as system:
        assert_traffic_flows(system)
    assert int(re.findall(r"virtio-net-pci \S+ 4,(\w+)", log.read_text())[-1], 16) >= 1 << 32


@pytest.mark.parametrize(("iommu", "status"), [(None, 0), (IOMMU_DEVICE, -errno.EACCES)])
def test_an_iommu_rules_out_registers_that_share_their_page(iommu, status):
    nic = "rtl8139,netdev=net,romfile="  # its registers take 256 bytes
    result = run_system(
        "tests/components/nicmgr/systems/meddler.toml", raw_frames=True, nic=nic, iommu=iommu
    )
    assert f"mapping gives {status}\n" in result.console


def test_a_driver_that_resets_the_nic_leaves_the_next_one_its_bars(tmp_path):
    spec = variant(
        "tests/components/nicmgr/systems/meddler.toml",
        tmp_path,
        {"grants": "params = {reset = 1}\ngrants"},
    )
    with booted(spec, raw_frames=True, **behind([ROOT_PORT], nic_device("virtio"))) as system:
        system.wait_for("the BAR is now 0$")
        assert system.wait_for(r"mapping gives (\S+)", count=2)[1] == "0"
