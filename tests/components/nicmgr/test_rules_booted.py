"""The network's rules under `janus run`, against servers of the test's own, and IPv6 on a NIC."""

import re
import socket
from contextlib import ExitStack
from errno import EACCES, EADDRNOTAVAIL

import pytest
from scapy.layers.inet6 import ICMPv6DestUnreach, ICMPv6EchoRequest, ICMPv6ND_NS, ICMPv6ND_RS, IPv6
from scapy.layers.l2 import Ether

from composer.image.loadable import link_for_template
from composer.run.qemu.network import nic_device
from tests.components.nicmgr.support.ipv6 import NEAR, OWN, advertisement, frame6, neighbour_is
from tests.components.nicmgr.support.talk import ends, packet
from tests.composer.debug.runs import running
from tests.support import ROOT, booted, free_port, variant

SYSTEMS = "tests/components/nicmgr/systems"
ERR_RTE, ERR_VAL = -4, -6


def server(stack, port, kind=socket.SOCK_DGRAM):
    link = stack.enter_context(socket.socket(socket.AF_INET, kind))
    link.bind(("127.0.0.1", port))
    link.settimeout(120)
    if kind == socket.SOCK_STREAM:
        link.listen()
    return link


def echo(link):
    payload, client = link.recvfrom(100)
    link.sendto(payload, client)
    return payload


@pytest.mark.parametrize("flags", [[], pytest.param(["--no-mpk"], marks=pytest.mark.long)])
def test_tenants_reach_what_they_list_and_nothing_else(tmp_path, flags):
    ports = far, _, forbidden = free_port(), free_port(), free_port()
    spec = variant(f"{SYSTEMS}/rules.toml", tmp_path, {})
    text = re.sub(r"(?<=[ :])([123])\1{3}\b", lambda m: str(ports[int(m[1]) - 1]), spec.read_text())
    spec.write_text(text)
    with ExitStack() as stack:
        datagrams, names, secret = (server(stack, port) for port in ports)
        streams, secrets = (server(stack, port, socket.SOCK_STREAM) for port in (far, forbidden))
        run = stack.enter_context(running(tmp_path, spec, *flags))

        assert {echo(datagrams), echo(datagrams), echo(names)} == {b"raw", b"far", b"dns"}
        with streams.accept()[0] as stream:
            stream.sendall(stream.recv(100))
            run.wait_for(r"\[raw\] TCP says raw")
        for line in [
            r"\[raw\] UDP says raw",
            rf"\[raw\] bind 0 {ERR_VAL} {ERR_VAL}, forbidden {ERR_RTE} {ERR_RTE}, allowed 0 0",
            r"\[allowed\] port 8080:80, reachable 1 0",
            rf"\[allowed\] 10.0.2.2:{far} to 5000",
            r"\[allowed\] 240.1.0.53:53 to 5000",
            r"\[allowed\] 240.0.0.\d+:11211 to 5000",
            r"\[nicmgr\] .* has the IPv6 address fec0::5054:ff:fe12:3456",
            *(rf"\[{name}\] leases( -{EACCES}){{8}}\n" for name in ("hostile", "outsider")),
            r"\[hostile\] done",
            # Each instance gets the whole quota again.
            rf"(?s)\[greedy\] (\d{{5}}) leases, then -{EADDRNOTAVAIL}.*\[greedy\] \1 leases",
        ]:
            run.wait_for(line)

        rows = run.snapshot_when(lambda now: True)["by_name"]
        refused = {"hostile": 9, "outsider": 8, "raw": 2, "allowed": 0, "cache": 0}
        assert {name: rows[name]["packets"]["refused"] for name in refused} == refused
        for link, take in [(secret, lambda: secret.recv(100)), (secrets, secrets.accept)]:
            link.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()


@pytest.mark.parametrize(
    "model", ["virtio", *(pytest.param(m, marks=pytest.mark.long) for m in ["e1000", "e1000e"])]
)
def test_a_tenant_calls_by_ipv6_and_its_port_closes_when_it_ends(model):
    with booted(f"{SYSTEMS}/ipv6.toml", raw_frames=True, nic=nic_device(model)) as system:

        def next_with(is_wanted):
            return next(filter(is_wanted, map(Ether, iter(system.frames.receive, None))))

        next_with(lambda each: ICMPv6ND_RS in each)
        system.frames.send(advertisement())
        next_with(lambda each: ICMPv6ND_NS in each and each.tgt == NEAR)
        system.frames.send(neighbour_is(NEAR))
        source, destination = ends(bytes(next_with(lambda each: each.nh == 17)[IPv6]))
        assert (source[0], destination) == (OWN, (NEAR, 7))
        system.frames.send(frame6(packet(destination, source)))
        system.wait_for(r"\[caller\] IPv6 to 5000")

        # It ends now, and its port closes. Until then, a ping's answer is the next frame.
        ping = frame6(IPv6(src=NEAR, dst=OWN) / ICMPv6EchoRequest())
        for _ in range(1000):
            system.frames.send(frame6(packet(destination, source)))
            system.frames.send(ping)
            if ICMPv6DestUnreach in next_with(lambda each: True):
                break
        else:
            pytest.fail("the port is still open")


@pytest.mark.long
def test_the_next_job_in_a_place_has_no_part_in_the_last_ones_connection(tmp_path):
    (tmp_path / "job.elf").touch()
    spec = variant(f"{SYSTEMS}/jobs.toml", tmp_path, {"./job/job.c": "job.elf"})
    link_for_template(spec, "job", ROOT / SYSTEMS / "job", tmp_path / "job.elf")
    with booted(spec) as system:
        system.wait_for(r"\[employer\] done")
        assert len(set(re.findall(r"called from (.*)", system.console))) == 2
