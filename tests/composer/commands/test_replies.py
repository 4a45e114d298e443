"""A UDP reply leaves from the published port that its request came to."""

import os
import socket
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

from composer.run.qemu.network import LOOPBACK
from tests.composer.debug.runs import running
from tests.support import free_port

SPEC = Path(__file__).with_name("postponer.toml")
PATIENCE = 60


@contextmanager
def postponing(folder, forwards, **options):
    """Yields the run, one client, and what makes the guest answer."""
    releasing = free_port()
    flags = [f"--publish={host}:{guest}" for host, guest in (forwards | {releasing: 9}).items()]
    with (
        running(folder, SPEC, *flags, patience=PATIENCE * 2, **options) as run,
        socket.socket(type=socket.SOCK_DGRAM) as client,
    ):
        client.settimeout(PATIENCE)
        run.wait_for("listening")
        yield run, client, lambda: client.sendto(b"now", (LOOPBACK, releasing))


def ask(run, client, ports):
    before = run.output.count("keeping")
    for port in ports:
        client.sendto(b"%d" % port, (LOOPBACK, port))
    run.until(lambda: run.output.count("keeping") == before + len(ports))


def expect_replies(client, ports):
    replies = {client.recvfrom(100) for _ in ports}
    assert replies == {(b"%d" % port, (LOOPBACK, port)) for port in ports}


def udp_ports_of_qemu(run):
    pid = run.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    (qemu,) = (each for each in children if "qemu" in Path(f"/proc/{each}/comm").read_text())
    held = set()
    for descriptor in Path(f"/proc/{qemu}/fd").iterdir():
        with suppress(FileNotFoundError):
            held.add(os.readlink(descriptor))
    rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    return {int(row[1][-4:], 16) for row in rows if f"socket:[{row[9]}]" in held}


def test_one_client_uses_several_ports_that_lead_to_one(tmp_path):
    ports = [free_port() for _ in range(3)]
    with postponing(tmp_path, dict.fromkeys(ports, 7)) as (run, client, release):
        ask(run, client, ports)
        release()
        expect_replies(client, ports)


def test_the_guest_answers_after_qemu_has_given_the_sockets_back(tmp_path):
    """As if each loan had ended just after QEMU read the request."""
    ports, others = [free_port(), free_port()], [free_port() for _ in range(400)]
    forwards = dict(zip([*ports, *others], [7, 8, *range(1000, 1400)], strict=True))
    with postponing(tmp_path, forwards, open_files=1024) as (run, client, release):
        ask(run, client, ports)
        assert run.until(lambda: set(ports) <= udp_ports_of_qemu(run))
        crowd = cycle(others)

        def are_crowded_out():
            for port in islice(crowd, 10):
                client.sendto(b"crowd", (LOOPBACK, port))
            return not set(ports) & udp_ports_of_qemu(run)

        run.until(are_crowded_out)
        release()
        expect_replies(client, ports)

        # Both are lent again, beside the sockets that QEMU made for the late replies.
        ask(run, client, ports)
        release()
        expect_replies(client, ports)
