"""composer-specs/dense-10000.toml under `janus run`: all of its tenants, and a few of them."""

from contextlib import ExitStack, contextmanager

import pytest

from composer.debug.update.door import with_room_for_updates
from composer.run import qemu
from tests.components.memcached.support.client import Datagrams, Stream, get_reply, set_request
from tests.components.tenants.crowd import at_once
from tests.composer.debug.runs import running
from tests.support import ROOT, build, free_port, variant

SPEC = ROOT / "composer-specs/dense-10000.toml"
TENANTS = 10_000
FIRST_PORT = 10_000
FEW = 40
CLIENTS = 4
PAGE_BYTES = 4096


def item(number, protocol):
    return b"by-" + protocol, b"%s %d," % (protocol, number) * 20


def for_each(ports, work):
    def share(first, _):
        for number in range(first, len(ports), CLIENTS):
            work(number, ports[number])

    at_once(CLIENTS, share)


def store(number, port):
    with Datagrams(port) as datagrams, Stream(port) as stream:
        assert datagrams.ask(set_request(*item(number, b"udp"))) == b"STORED\r\n"
        stream.set(*item(number, b"tcp"))


def fetch(number, port):
    with Datagrams(port) as datagrams, Stream(port) as stream:
        assert datagrams.ask(b"get by-tcp\r\n") == get_reply(*item(number, b"tcp"))
        stream.expect(b"get by-udp\r\n", get_reply(*item(number, b"udp")))


def holdings(snapshot):
    """Of each tenant: timers, buffers in the NIC manager, and pages."""
    timers = {each["component"]: each["has_timer"] for each in snapshot["threads"]}
    return [
        (timers.get(name), row["packets"]["buffers"], row["memory_used"] // PAGE_BYTES)
        for name, row in snapshot["by_name"].items()
        if name.startswith("tenant-")
    ]


def await_holdings(run, condition):
    return holdings(run.snapshot_when(lambda now: condition(holdings(now))))


def await_rest(run, tenants):
    """The pages of each, before any has had a packet."""
    run.until(lambda: run.output.count("] serving") == tenants)
    resting = await_holdings(run, lambda now: all(each[:2] == (False, 0) for each in now))
    ((_, _, pages),) = set(resting)
    return pages


@contextmanager
def a_few(folder, ports, **options):
    """Port n leads to tenant n % FEW."""
    of_first = list(range(FIRST_PORT, FIRST_PORT + len(ports), FEW))
    changes = {f"count = {TENANTS}": f"count = {FEW}", f"[{FIRST_PORT}]": str(of_first)}
    spec = variant(SPEC, folder, changes)
    forwards = [f"--publish={port}:{FIRST_PORT + n}" for n, port in enumerate(ports)]
    with running(folder, spec, *forwards, **options) as run:
        yield run
        assert "fault" not in run.output


def test_the_spec_asks_for_no_more_than_two_and_a_half_gib():
    built = build(SPEC)
    machine = qemu.Machine(built.image, built.memory_mib, None)
    assert with_room_for_updates(machine).memory_mib <= 2560


def test_a_few_answer_and_then_hold_no_buffer_and_no_timer(tmp_path):
    ports = [free_port() for _ in range(FEW)]
    large = bytes(60_000)
    with a_few(tmp_path, ports) as run, ExitStack() as stack:
        pages = await_rest(run, FEW)
        for_each(ports, store)
        for_each(ports, fetch)

        # One that is busy has both, so the counts can show them.
        streams = [stack.enter_context(Stream(port, receive_buffer=4096)) for port in ports[:10]]
        for stream in streams:
            stream.set(b"large", large)
        streams[0].send(b"get large\r\n" * 40)
        await_holdings(run, lambda now: now[0][0] and now[0][2] > pages + 1)
        streams[0].expect(b"", get_reply(b"large", large) * 40)
        for stream in streams[5:]:
            stream.send(b"quit\r\n")  # leaves the tenant's side in TIME-WAIT
            assert stream.read() == b""
            stream.close()

        # What is left is the page of a connection's record.
        idle = [(False, 0, pages + 1)] * 10 + [(False, 0, pages)] * (FEW - 10)
        await_holdings(run, lambda now: now == idle)
        for stream in streams[:5]:
            stream.expect(b"get large\r\n", get_reply(b"large", large))


def test_more_ports_than_qemu_may_open_all_lead_to_their_tenants(tmp_path):
    """Two processes hold them, and QEMU must give some back to get the rest."""
    ports = [free_port() for _ in range(11 * FEW)]

    def fetch_by_udp(number, port):
        with Datagrams(port) as datagrams:
            assert datagrams.ask(b"get by-tcp\r\n") == get_reply(*item(number % FEW, b"tcp"))

    with a_few(tmp_path, ports, open_files=1024) as run:
        run.until(lambda: run.output.count("] serving") == FEW)
        for_each(ports[:FEW], store)
        for_each(ports, fetch_by_udp)
        for_each(ports[:FEW], fetch)


@pytest.mark.long
@pytest.mark.parametrize("flags", [[], ["--no-mpk"]], ids=["gates", "no-mpk"])
def test_all_answer_with_their_own_values_and_then_are_idle(tmp_path, flags):
    """On the spec's own ports, which lie below those of `free_port` and Linux's ephemeral ones."""
    ports = range(FIRST_PORT, FIRST_PORT + TENANTS)
    with running(tmp_path, SPEC, *flags, patience=3600) as run:
        pages = await_rest(run, TENANTS)
        for_each(ports, store)
        for_each(ports, fetch)
        with Stream(ports[-1]) as stream:
            assert int(stream.stats()["limit_maxbytes"]) == (60 << 20) // TENANTS
        await_holdings(run, lambda now: now == [(False, 0, pages)] * TENANTS)
        assert "fault" not in run.output
