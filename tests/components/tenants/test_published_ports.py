"""Published ports take connections as a Linux server's do."""

import os
import re
import signal
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from scapy.layers.inet import TCP
from scapy.utils import rdpcap

from bench.harness.guests.ports import free_port
from tests.components.memcached.support.client import (
    FRAME,
    PORT,
    Datagrams,
    Stream,
    get_reply,
    serve,
)
from tests.components.tenants.crowd import PATIENCE, all_write_and_read, at_once, idle_connections
from tests.components.tenants.specs import CENSUS_PORT, with_census
from tests.composer.debug.runs import running
from tests.support import ROOT, booted

SPEC = "composer-specs/memcached.toml"


@pytest.fixture(scope="module")
def port():
    for system in serve(SPEC, mpk=True):
        yield system.ports[PORT]


def test_what_make_run_runs_serves_150_clients_that_connect_at_once(tmp_path):
    spec = re.search(r"(?m)^run:.*\n\t\S+janus run (\S+)$", (ROOT / "Makefile").read_text())[1]
    port = free_port()
    with running(tmp_path, ROOT / spec, f"--publish={port}:{PORT}") as run:
        run.wait_for("serving memcached")
        assert "calls and thread switches go through gates" in run.output
        all_write_and_read(port, 150)


def test_a_burst_is_queued_while_qemu_accepts_nothing(tmp_path):
    """Linux completes a handshake by itself, but only within the listener's backlog.

    A UDP socket holds 256 datagrams by default, and 512 if it asks under the default limit.
    """
    port = free_port()
    with running(tmp_path, ROOT / SPEC, f"--publish={port}:{PORT}") as run, ExitStack() as stack:
        run.wait_for("serving memcached")
        pid = run.process.pid
        datagrams = stack.enter_context(Datagrams(port))
        datagrams.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        qemu = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
        os.kill(qemu, signal.SIGSTOP)
        try:
            streams = [stack.enter_context(Stream(port)) for _ in range(400)]
            for _ in range(500):
                datagrams.send(b"mn\r\n")
        finally:
            os.kill(qemu, signal.SIGCONT)
        assert [datagrams.socket.recv(100)[8:] for _ in range(500)] == [b"MN\r\n"] * 500
        assert [stream.ask(b"mn\r\n") for stream in streams] == [b"MN\r\n"] * 400


def test_a_burst_is_answered_though_the_gateway_is_slow_to_answer_arp():
    """Frames reach the guest once a second, so the replies wait that long for ARP's answer."""
    delay = ("-object", "filter-buffer,id=delay,netdev=net,queue=tx,interval=1000000")
    with booted(SPEC, publish=[PORT], extra_arguments=delay) as system:
        system.wait_for("serving memcached")
        with Datagrams(system.ports[PORT]) as datagrams:
            datagrams.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
            for _ in range(500):
                datagrams.send(b"mn\r\n")
            replies = [datagrams.socket.recv(100) for _ in range(500)]
    assert replies == [FRAME.pack(n + 1, 0, 1, 0) + b"MN\r\n" for n in range(500)]


@pytest.mark.parametrize("clients", [50, pytest.param(500, marks=pytest.mark.long)])
def test_memcslap_stores_everything(port, clients):
    def stored():
        with Stream(port) as stream:
            return int(stream.stats()["total_items"])

    before = stored()
    command = ["memcslap", f"--servers=127.0.0.1:{port}", f"--concurrency={clients}", "--test=set"]
    subprocess.run([*command, "--execute-number=50"], timeout=PATIENCE, check=True)
    assert stored() - before == 50 * clients


def test_150_clients_ask_by_udp_at_once(port):
    with Stream(port) as stream:
        stream.set(b"key", b"value")

    def ask(*_):
        with Datagrams(port) as client:
            return client.ask(b"get key\r\n")

    assert at_once(150, ask) == [get_reply(b"key", b"value")] * 150


def test_the_network_example_counts_150_visitors_at_once():
    def visit(*_):
        with Datagrams(system.ports[7000]) as client:
            client.socket.send(b"ada")
            return client.socket.recv(100)

    with booted("examples/network-tenant/system.toml", publish=[7000]) as system:
        system.wait_for("counting visits")
        assert set(at_once(150, visit)) == {b"visit %d\n" % (n + 1) for n in range(150)}


def converse_from(source, port, server_closes):
    with socket.socket() as client:
        client.settimeout(60)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        client.bind(("127.0.0.1", source))
        client.connect(("127.0.0.1", port))
        client.sendall(b"mn\r\nquit\r\n" if server_closes else b"mn\r\n")
        if not server_closes:
            client.shutdown(socket.SHUT_WR)
        with client.makefile("rb") as replies:
            assert replies.read() == b"MN\r\n"


@pytest.mark.parametrize("server_closes", [True, False])
def test_a_client_reconnects_from_the_same_port_at_the_first_try(tmp_path, server_closes):
    """Whoever closes first is left in TIME-WAIT: the tenant, or QEMU on the client's behalf."""
    capture, source = tmp_path / "frames.pcap", free_port()
    dump = ("-object", f"filter-dump,id=dump,netdev=net,file={capture}")
    with booted(SPEC, publish=[PORT], extra_arguments=dump) as system:
        system.wait_for("serving memcached")
        for _ in range(20):
            converse_from(source, system.ports[PORT], server_closes)
    segments = [frame[TCP] for frame in rdpcap(str(capture)) if TCP in frame]
    assert [str(segment.flags) for segment in segments if segment.flags.S] == ["S", "SA"] * 20


def test_a_crowd_is_served_without_a_call_through_the_kernel(tmp_path):
    def kernel_calls(report):
        with Datagrams(system.ports[CENSUS_PORT]) as link:
            link.send(b"?")
        return int(system.wait_for(r"\] calls=(\d+)", count=report)[1])

    with booted(with_census(SPEC, tmp_path), publish=[PORT, CENSUS_PORT]) as system:
        system.wait_for(r"\[census\] waiting|serving memcached", count=2)
        with idle_connections(system.ports[PORT], 150) as streams:
            # The first requests take memory from the constructor, which is no gate away.
            for report in 1, 2:
                for stream in streams:
                    stream.expect(b"get absent\r\n", b"END\r\n")
                calls = kernel_calls(report)
            assert calls == 0


@pytest.mark.long
def test_a_handshake_that_the_tenant_repeats_loses_none_of_the_request():
    """Packets for the guest wait up to 4 s, and lwIP repeats its SYN after 3 s."""
    delay = ("-object", "filter-buffer,id=delay,netdev=net,queue=tx,interval=4000000")
    with booted(SPEC, publish=[PORT], extra_arguments=delay) as system:
        system.wait_for("serving memcached")
        # The first connection waits for ARP as well.
        with Stream(system.ports[PORT]) as stream:
            stream.expect(b"mn\r\n", b"MN\r\n")
        with Stream(system.ports[PORT]) as stream:
            stream.set(b"key", bytes(3000))
