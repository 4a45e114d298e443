"""The ISO as a user makes it, edits its options in the menu, and serves with it."""

import filecmp
import re
import socket
import subprocess
import time

import pytest

from composer.errors import JanusError
from composer.image import iso
from composer.run.qemu.network import nic_device
from tests.components.memcached.support.client import PORT, Stream, eventually
from tests.support import ROOT, build, free_port, run_janus, variant
from tests.system.hardware.machines import CD, PROBE, SCREEN, UEFI, USB, make_iso, started

DOWN, END_OF_LINE, BOOT = b"\x0e", b"\x05", b"\x18"
MEMCACHED = "composer-specs/memcached.toml"
INTERRUPT_ADDRESS = 0xFEE00000


def test_the_same_inputs_give_the_same_iso(tmp_path, monkeypatch):
    first = iso.build_iso(ROOT / PROBE, tmp_path / "first.iso")
    # What would differ counts whole seconds.
    eventually(lambda: time.time() > first.stat().st_mtime + 1)
    monkeypatch.setenv("TZ", "EAST-9")
    second = iso.build_iso(ROOT / PROBE, tmp_path / "second.iso")
    assert filecmp.cmp(first, second, shallow=False)


def test_make_iso_works_where_nothing_was_built(tmp_path):
    (tmp_path / ".venv").symlink_to(ROOT / ".venv")
    make = ["make", "--file", ROOT / "Makefile", "--assume-old", "setup", "iso"]
    subprocess.run(make, cwd=tmp_path, check=True)
    assert b"CD001" in (tmp_path / "build" / "janus.iso").read_bytes()


def test_options_typed_in_the_menu_act_or_are_named(tmp_path):
    output = tmp_path / "a folder" / "-my system.iso"
    output.parent.mkdir()
    done = run_janus("build", ROOT / PROBE, "--iso", "-o", output)
    assert (done.returncode, done.stdout) == (0, f"{output}\n")
    output.rename(tmp_path / "janus.iso")

    ignored = {
        "quiet": "the options are address=",
        "pcid=0": "it must be on or off",
        "mpk=on": "a later one replaces it",
        "poweroff=86401": "a later one replaces it",
        "address=dhcp": "this system has no NIC manager",
    }
    with started(tmp_path, f"{CD} -cpu max") as machine:
        machine.wait_for("Janus: probe, without protection keys(?s:.*)automatically")
        machine.serial.sendall(b"e")
        machine.wait_for("multiboot2(?s:.*)gfxpayload")
        typed = " ".join(["", *ignored, "mpk=off", "poweroff=1"]).encode()
        machine.serial.sendall(2 * DOWN + END_OF_LINE + typed + BOOT)
        machine.wait_for("protection keys are off \\(mpk=off\\)(?s:.*)powering off in 1 s")
        machine.wait_for_power_off()
    named = dict(re.findall(r'the boot option "(.*)" is ignored: (.*)', machine.console))
    assert named.keys() == ignored.keys()
    assert all(named[word].startswith(reason) for word, reason in ignored.items())


@pytest.mark.long
@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("poweroff=soon", "it must be never, or seconds(?s:.*)powering off in 30 s"),
        ("x" * 1010 + " poweroff=1000", "past the first 1022 bytes(?s:.*)powering off in 30 s"),
        ("a';halt;'${b} poweroff=never", r'"a\\\';halt;\\\'\$\{b\}" is ignored(?s:.*)status 0\n'),
    ],
    ids=["default", "cut", "never"],
)
def test_with_a_screen_the_machine_stays_on_to_be_read(tmp_path, options, said):
    make_iso(tmp_path, options)
    with started(tmp_path, f"{CD} {SCREEN}") as machine:
        machine.wait_for(said)
        shown = "".join(machine.wait_for_screen("status 0"))
        assert machine.command("query-status")["running"]
        assert ("never" in options) == ("powering off" not in shown)


def test_a_missing_tool_is_named_with_its_package(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(JanusError, match=r"mformat is not installed: .* package mtools"):
        iso.build_iso(ROOT / PROBE, tmp_path / "janus.iso")
    assert not list(tmp_path.iterdir())


def test_the_nic_manager_names_a_bad_gateway(tmp_path):
    make_iso(tmp_path, "gateway=router", build(MEMCACHED).image)
    with started(tmp_path, f"{CD} -cpu max -m 512") as machine:
        machine.wait_for(r'\[nicmgr\] param `gateway` is "router"')


def test_memcached_under_uefi_at_a_given_address_among_stray_interrupts(tmp_path):
    own = 'grants = ["nic"]\nparams = {address = "10.9.9.9/24", gateway = "10.9.9.1"}'
    built = build(variant(ROOT / MEMCACHED, tmp_path, {'grants = ["nic"]': own}))
    make_iso(tmp_path, "address=192.168.7.20/24", built.image)
    port = free_port()
    network = (
        f"user,id=net,ipv6=off,net=192.168.7.0/24,hostfwd=tcp:127.0.0.1:{port}-192.168.7.20:{PORT}"
    )
    # QEMU's test interface writes to the guest's memory as a device would.
    device, its_end = socket.socketpair()
    arguments = f"{UEFI} {USB} {SCREEN} -M q35 -accel tcg -cpu max -m 512 -D interrupts"
    arguments += f" -netdev {network} -device {nic_device('virtio')}"
    arguments += f" -chardev socket,id=device,fd={its_end.fileno()}"
    arguments += " -object qtest,id=qtest,chardev=device,log=none"
    with device, its_end, started(tmp_path, arguments, descriptors=[its_end.fileno()]) as machine:
        machine.wait_for(r"is up at 192.168.7.20/24(?s:.*)\[tenant\] .*\n")
        machine.command("human-monitor-command", **{"command-line": "log int"})
        with Stream(port) as stream:
            for vector in [2, *range(32, 256), 2]:
                message = 4 << 8 if vector == 2 else vector  # delivered as an NMI
                device.sendall(b"writel %#x %#x\n" % (INTERRUPT_ADDRESS, message))
                assert device.recv(100) == b"OK\n"
                stream.set(b"key", b"%3d" % vector)
                stream.expect(b"get key\r\n", b"VALUE key 0 3\r\n%3d\r\nEND\r\n" % vector)
        machine.command("human-monitor-command", **{"command-line": "log none"})
        device.sendall(b"writel %#x 17\n" % INTERRUPT_ADDRESS)
        machine.wait_for("cannot go on: a device has sent an interrupt with an exception's vector")
    taken = re.findall(r" v=([0-9a-f]{2}) ", (tmp_path / "interrupts").read_text())
    assert {int(vector, 16) for vector in taken} == {2, *range(32, 256)}
