"""The nic interface's answers to right and wrong calls."""

import errno
import re

import pytest

from tests.support import booted


@pytest.fixture(scope="module")
def console(mpk):
    with booted("tests/components/nicmgr/systems/calls.toml", mpk=mpk, raw_frames=True) as system:
        system.wait_for("foreign regions", count=2)
        return system.console


def results(console, name):
    return {what: int(n) for what, n in re.findall(rf"^\[{name}\] (.*): (-?\d+)", console, re.M)}


def test_a_tenant_learns_its_address_and_ports(console):
    assert "is up at 192.168.7.9/20" in console
    assert "[tenant] at 192.168.7.9 with ports 7000 65535." in console


def test_receive_blocks_until_its_deadline(console):
    tenant = results(console, "tenant")
    assert (tenant["poll"], tenant["wait"]) == (0, 0)
    assert tenant["calls until the deadline"] <= 3


def test_bad_arguments_are_refused(console):
    expected = {
        "small room": -errno.EINVAL,
        "receive past the end": -errno.EFAULT,
        "send past the end": -errno.EFAULT,
        "exchange": 0,
        "exchange's address": 0xC0A80709,
        "exchange with small room": -errno.EINVAL,
        "exchange past the end": -errno.EFAULT,
        "exchange that wraps": -errno.EFAULT,
        "no such region": -errno.EFAULT,
        "empty batch": 0,
        "empty packets": 0,
        "dropped outbound": 1024,
    }
    assert expected.items() <= results(console, "tenant").items()


def test_anothers_region_is_refused(console):
    assert console.index("[peer] ready") < console.index("[tenant] own region")
    assert results(console, "tenant")["foreign regions"] == 0


def test_a_component_without_ports_gets_nothing(console):
    portless = results(console, "portless")
    calls = ["address", "poll", "empty batch", "exchange", "dropped"]
    assert {portless[call] for call in calls} == {-errno.EPERM}
    assert "[portless] at 0.0.0.0 with ports." in console
