"""How the manager starts, and what it says when it cannot."""

import re

import pytest

from tests.support import ROOT, booted, run_system

SPEC = "tests/nic/echo.toml"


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


def test_without_a_nic(mpk):
    result = run_system(SPEC, mpk=mpk, raw_frames=True, nic="virtio-rng-pci")
    assert_stops_with(result, "this machine has no NIC")


@pytest.mark.parametrize(
    ("device", "message"),
    [
        ("e1000", "(PCI id 8086:100e) is not supported"),
        ("virtio-net-pci,disable-modern=on,disable-legacy=off", "only the legacy virtio interface"),
        ("virtio-net-pci,vectors=0", "it has no MSI-X"),
    ],
)
def test_with_an_unsupported_nic(device, message):
    result = run_system(SPEC, raw_frames=True, nic=f"{device},netdev=net,romfile=")
    assert_stops_with(result, message)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('params = {address = "10.0.2.15"}', 'param `address` is "10.0.2.15": it must be'),
        ('params = {address = "10.9.9.9/24"}', 'param `gateway` is "10.0.2.2" by default'),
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
        img = "{ROOT}/tests/nic/echo"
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
