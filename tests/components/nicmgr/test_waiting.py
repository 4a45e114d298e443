"""How the manager waits for frames and for its link, by the kernel's counters."""

import re
import socket
from contextlib import closing

import pytest
from qemu.qmp.legacy import QEMUMonitorProtocol

from composer.run.qemu.network import NIC_MODELS, nic_device
from tests.components.nicmgr.support.echoes import (
    ALICE,
    BOB,
    QUEUE_LIMIT,
    SPEC,
    assert_quiet,
    command,
    exchange,
    started,
)
from tests.components.nicmgr.support.packets import arp, frame, udp_to
from tests.support import booted, variant

ECHOES = 100
MSIX, MSIX_ON_BUT_MASKED = 0x11, 0xC000
NOBODY_LATE = {'params = {late = "yes"}': ""}  # a late tenant wakes by a timer


def polling(mode, manager="", bob=""):
    return NOBODY_LATE | {
        'grants = ["nic"]': f'grants = ["nic"]\nparams = {{poll = "{mode}"}}\n{manager}',
        "ports = [8000]": f"ports = [8000]\n{bob}",
    }


@pytest.mark.parametrize(
    ("nic", "most"),
    [
        *((nic_device(model), 145 if "e1000" in model else 5) for model in NIC_MODELS),
        (nic_device("virtio") + ",vectors=0", 520),
    ],
    ids=[*NIC_MODELS, "no-interrupt"],
)
def test_an_idle_core_is_seldom_woken(tmp_path, nic, most):
    """In 10 s. The manager outranks the tenant that counts, so it cannot be spinning either.

    e1000's driver sleeps about ten times in each look at its link.
    """
    with started(variant(SPEC, tmp_path, NOBODY_LATE), nic=nic, icount=True) as system:
        interrupts, calls, _ = command(system, ALICE, b"!entries10 ", "entries")
    assert 0 < interrupts <= most
    assert calls <= 3 * most


@pytest.mark.parametrize("mode", ["adaptive", "always"])
def test_frames_bring_interrupts_unless_it_always_polls(tmp_path, mode):
    """On one core, where polling must leave the tenants their time."""
    with started(variant(SPEC, tmp_path, polling(mode))) as system:
        before = command(system, ALICE, b"!entries0 ", "entries")[2]
        for _ in range(ECHOES):
            exchange(system, frame(udp_to(BOB)))
        interrupts = command(system, ALICE, b"!entries0 ", "entries")[2] - before
    assert interrupts >= ECHOES / 2 if mode == "adaptive" else interrupts <= 5


@pytest.mark.parametrize("mode", ["adaptive", "always"])
def test_tenants_on_two_cores_send_at_once(tmp_path, mode):
    with started(variant(SPEC, tmp_path, polling(mode, "cores = [2]", "cores = [1]"))) as system:
        requests = [frame(udp_to(port, b"%d" % n)) for n in range(30) for port in [ALICE, BOB]]
        expected = sorted((each[36:38], each[42:]) for each in requests)
        for _ in range(10):
            replies = exchange(system, *requests, replies=len(requests))
            assert sorted((each[34:36], each[42:].rstrip(b"\0")) for each in replies) == expected


def test_a_tenant_with_a_backlog_lets_its_equals_go_first(tmp_path):
    """The quantum is so long that it cannot be what stops Alice."""
    manager = '[[components]]\nname = "nicmgr"'
    scheduler = '[[components]]\nname = "sched"\nimg = "sched"\nparams = {quantum_us = 60_000_000}'
    spec = variant(SPEC, tmp_path, NOBODY_LATE | {manager: f"{scheduler}\n\n{manager}"})
    with started(spec) as system:
        system.wait_for(r"\] address", count=3)
        command(system, ALICE, b"!spin", "spinning")
        system.frames.send(frame(udp_to(BOB)))
        replies = []
        for _ in range(QUEUE_LIMIT // 40):  # paced by ARP, so that the NIC's ring drops none
            replies += exchange(system, *[frame(udp_to(ALICE))] * 40, arp("who-has"))
        replies += exchange(system, frame(udp_to(ALICE)), replies=QUEUE_LIMIT + 1)
    senders = [int.from_bytes(each[34:36]) for each in replies if each[12:14] == b"\x08\x00"]
    assert senders == [BOB] + [ALICE] * QUEUE_LIMIT


def test_it_polls_if_the_nics_messages_never_arrive():
    """The monitor masks all of the NIC's vectors before the first frame."""
    ours, qemus = socket.socketpair()
    arguments = ("-chardev", f"socket,id=qmp,fd={qemus.fileno()}", "-mon", "qmp,mode=control")
    options = {"extra_arguments": arguments, "extra_descriptors": (qemus.fileno(),)}
    nic = nic_device("virtio") + ",addr=a"

    def access(offset, line):
        for each in [f"o /w 0xcf8 {1 << 31 | 0xA << 11 | offset:#x}", line]:
            answer = monitor.cmd("human-monitor-command", **{"command-line": each})
        return int(answer.split()[-1], 16) if answer else None

    with (
        ours,
        qemus,
        booted(SPEC, raw_frames=True, nic=nic, **options) as system,
        closing(QEMUMonitorProtocol(ours)) as monitor,
    ):
        monitor.connect()
        system.wait_for(r"\] ready", count=3)
        system.frames.receive()
        capability = access(0x34, "i /b 0xcfc")
        assert access(capability, "i /b 0xcfc") == MSIX
        access(capability, f"o /h 0xcfe {MSIX_ON_BUT_MASKED:#x}")
        for _ in range(20):
            assert_quiet(system)
        system.wait_for("has had a frame but no interrupt, so the manager polls")


@pytest.mark.parametrize("model", ["e1000", "e1000e"])
def test_a_wake_up_reads_only_the_register_of_causes(tmp_path, model):
    """Every other read is the driver's, in a look at the link."""
    log = tmp_path / "trace"
    trace = ("-trace", "memory_region_ops_read", "-D", str(log))
    with started(nic=nic_device(model), extra_arguments=trace) as system:
        before = log.stat().st_size
        for _ in range(3 * ECHOES):
            exchange(system, frame(udp_to(BOB)))
    reads = re.findall(
        r"addr \w+(\w{4}) value \w+ size 4 name 'e1000e?-mmio'", log.read_text()[before:]
    )
    causes, flushes = reads.count("00c0"), reads.count("0008")
    assert causes >= ECHOES and flushes < causes / 2


def test_it_announces_itself_again_when_its_link_returns():
    ours, qemus = socket.socketpair()
    monitor = ("-chardev", f"socket,id=monitor,fd={qemus.fileno()}", "-mon", "monitor")
    options = {"extra_arguments": monitor, "extra_descriptors": (qemus.fileno(),)}
    with ours, qemus, started(nic=nic_device("e1000e"), **options) as system:
        ours.sendall(b"set_link net off\n")
        system.wait_for("has lost its link")
        ours.sendall(b"set_link net on\n")
        assert system.frames.receive() == system.first_frame
        assert_quiet(system)
