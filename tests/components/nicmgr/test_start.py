"""How the manager starts, and what it says when it cannot."""

import re

import pytest

from composer.run.qemu.network import nic_device
from tests.components.nicmgr.support.echoes import SPEC, assert_quiet, started
from tests.support import ROOT, booted, run_system


def manager_spec(folder, rest):
    spec = folder / "system.toml"
    spec.write_text(f'[[components]]\nname = "nicmgr"\nimg = "nicmgr"\ngrants = ["nic"]\n{rest}\n')
    return spec


def assert_stops_with(result, message):
    assert result.status == 1
    assert any(
        line.startswith("[nicmgr] ") and message in line for line in result.console.splitlines()
    )
    assert "is up at" not in result.console and "] ready" not in result.console


def test_bus_mastering_waits_for_the_reset(tmp_path):
    """By QEMU's trace of the NIC's command register and of its virtio status."""
    log = tmp_path / "trace"
    tracing = ["-trace", "pci_cfg_write", "-trace", "virtio_set_status", "-D", str(log)]
    with booted(SPEC, raw_frames=True, extra_arguments=tuple(tracing)) as system:
        system.wait_for("is up at")
    # Firmware comes first. Only the manager turns the pin interrupt off, with bit 10.
    steps = []
    for command, status in re.findall(
        r"virtio-net-pci \S+ @0x4 <- (\w+)|virtio_set_status .* val (\d+)", log.read_text()
    ):
        if command and int(command, 16) & 1 << 10:
            steps.append("master" if int(command, 16) & 1 << 2 else "no master")
        elif steps and status == "1":  # ACKNOWLEDGE, which follows a reset
            steps.append("reset")
    assert list(dict.fromkeys(steps)) == ["no master", "reset", "master"]


def test_on_a_cpu_that_is_too_old_for_dpdk():
    assert_stops_with(run_system(SPEC, raw_frames=True, cpu="qemu64"), "this CPU lacks SSE4.2")


def test_without_a_nic(mpk):
    result = run_system(SPEC, mpk=mpk, raw_frames=True, nic="virtio-rng-pci")
    assert_stops_with(result, "this machine has no NIC")


def test_with_only_unknown_nics():
    second = ("-device", "ne2k_pci,romfile=")
    nic = "rtl8139,netdev=net,romfile="
    result = run_system(SPEC, raw_frames=True, nic=nic, extra_arguments=second)
    assert_stops_with(result, "none for PCI id 10ec:8139 at 00:01.0, 10ec:8029 at 00:02.0")


def test_the_first_nic_that_has_a_driver_is_taken():
    """The NIC is a later function of an unknown one's device, and a supported one follows."""
    others = ["rtl8139,addr=4.0,multifunction=on,romfile=", "e1000,addr=5.0,romfile="]
    arguments = tuple(word for each in others for word in ["-device", each])
    with started(nic=nic_device("virtio") + ",addr=4.3", extra_arguments=arguments) as system:
        assert_quiet(system)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('params = {address = "10.0.2.15"}', 'param `address` is "10.0.2.15": it must be'),
        ('params = {address = "10.9.9.9/24"}', 'param `gateway` is "10.0.2.2" by default'),
        ('params = {address = "dhcp", gateway = "10.0.2.2"}', "the DHCP server names the gateway"),
        ('params = {address = "dhcp"}\nports = [68]', "port 68 is granted to a tenant"),
        ('params = {poll = "yes"}', 'param `poll` is "yes": it must be "adaptive" or "always"'),
    ],
)
def test_with_a_bad_setting(tmp_path, setting, message):
    assert_stops_with(run_system(manager_spec(tmp_path, setting), raw_frames=True), message)


@pytest.mark.parametrize("tenants", [0, 1000])
def test_too_little_memory_is_told_how_much_is_enough(tmp_path, tenants):
    """The tenants are never started: only their ports count."""
    others = f"""
        [[components]]
        name = "tenant"
        img = "{ROOT}/tests/components/nicmgr/systems/echo"
        deps = ["nicmgr"]
        ports = [10000]
        count = {tenants}
        start = false
    """

    def spec(memory):
        return manager_spec(tmp_path, f'memory = "{memory}"' + (others if tenants else ""))

    result = run_system(spec("300K"), raw_frames=True)
    assert_stops_with(result, f"`memory` is too small: with {tenants} tenants it must be")
    needed = int(re.search(r"it must be (\d+)M", result.console)[1])
    assert needed <= 7 + tenants * 20 / 1024
    with booted(spec(f"{needed}M"), raw_frames=True) as system:
        system.wait_for("is up at")
