"""How the manager starts, and what it says when it cannot."""

import re

import pytest

from tests.support import booted, run_system

SPEC = "tests/nic/echo.toml"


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
        ('memory = "3M"', "raise `memory`"),
    ],
)
def test_with_a_bad_setting(tmp_path, setting, message):
    spec = tmp_path / "system.toml"
    spec.write_text(
        f'[[components]]\nname = "nicmgr"\nimg = "nicmgr"\ngrants = ["nic"]\n{setting}\n'
    )
    assert_stops_with(run_system(spec, raw_frames=True), message)
