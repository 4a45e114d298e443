"""What the manager says when it cannot start."""

import pytest

from tests.support import run_system

SPEC = "tests/nic/echo.toml"


def assert_stops_with(result, message):
    assert result.status == 1
    assert any(
        line.startswith("[nicmgr] ") and message in line for line in result.console.splitlines()
    )
    assert "is up at" not in result.console and "] ready" not in result.console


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
