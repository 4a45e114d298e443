"""A tenant that faults harms nobody, and tenants outlast their servers' restarts."""

import socket
from contextlib import ExitStack, suppress
from dataclasses import replace

import pytest
from elftools.elf.elffile import ELFFile

from composer.build.program import flat_file
from composer.plan.system import read_system
from tests.components.memcached.support.client import PORT, Datagrams, Stream, eventually, get_reply
from tests.components.memcached.support.orders import (
    FRAGILE_PORT,
    ORDER_PORTS,
    SPEC,
    crash,
    operate,
    order,
)
from tests.support import ROOT, booted, build

CONNECTION_LIMIT = 8
UD2 = b"\x0f\x0b"


@pytest.fixture(scope="module")
def system(mpk):
    with booted(SPEC, mpk=mpk, publish=[PORT, FRAGILE_PORT, *ORDER_PORTS.values()]) as running:
        running.wait_for(r"\] serving memcached", count=3)
        yield running
        assert running.console.count(": fault: ") == running.console.count("fragile: fault: ")


def offset_of(program, symbol):
    with program.open("rb") as file:
        (entry,) = ELFFile(file).get_section_by_name(".symtab").get_symbol_by_name(symbol)
    return entry["st_value"]


def address_in_memcached(symbol):
    planned = read_system(ROOT / SPEC)
    base = planned.placement.key_of["memcached"] << planned.layout["KEY_SHIFT"]
    return base + offset_of(build(SPEC).programs["memcached"], symbol)


def assert_serves(port):
    with Stream(port) as stream, Datagrams(port) as datagrams:
        stream.set(b"alive", b"%d" % port)
        assert datagrams.ask(b"get alive\r\n") == get_reply(b"alive", b"%d" % port)


def connect(stack, port, count):
    streams = []
    for _ in range(count):
        streams.append(stack.enter_context(Stream(port)))
        streams[-1].expect(b"mn\r\n", b"MN\r\n")
    return streams


def is_dropped(stream, request=b"mn\r\n"):
    with suppress(ConnectionError):
        return stream.ask(request) == b""
    return True


@pytest.mark.parametrize(("verb", "words"), [("read", "read of"), ("write", "write to")])
def test_a_tenant_that_touches_memcacheds_memory_faults(system, mpk, stream, verb, words):
    address = address_in_memcached("settings")
    stream.set(b"kept", b"value")
    report = crash(system, f"{verb} {address:#x}")
    # The CPU blames a key only for a page that the loaded page table maps.
    cause = "denied by its protection key" if mpk else "not mapped"
    assert f"janus: fragile: fault: {words} {address:#x} in memcached: {cause}" in report
    stream.expect(b"get kept\r\n", get_reply(b"kept", b"value"))


def test_a_crashed_tenants_connections_are_freed(system, stream):
    def count(name="curr_connections"):
        return int(stream.stats()[name])

    # This one, and each tenant's for datagrams.
    eventually(lambda: count() == 4)
    stream.set(b"large", bytes(500_000))
    for _ in range(2):
        with ExitStack() as stack:
            streams = connect(stack, system.ports[FRAGILE_PORT], CONNECTION_LIMIT - 1)
            watcher, stalled, halfway, *_ = streams
            watcher.expect(b"watch fetchers\r\n", b"OK\r\n")
            stalled.expect(b"get" + b" large" * 100 + b"\r\n", b"VALUE large")
            halfway.expect(b"mn\r\nset half 0 0 10\r\n12345", b"MN\r\n")
            assert count() == 4 + len(streams)
            crash(system)
            # The peers are still open, so only the news of the crash can have freed these.
            eventually(lambda: (count(), count("log_watchers")) == (4, 0))
    stream.expect(b"get half\r\n", b"END\r\n")


def test_a_peer_that_only_waits_learns_that_its_tenant_has_stopped(system):
    with Stream(system.ports[FRAGILE_PORT]) as waiting:
        waiting.expect(b"mn\r\n", b"MN\r\n")
        crash(system)
        with suppress(ConnectionResetError):
            assert waiting.read() == b""


def test_a_restarted_tenant_resets_old_peers_and_serves_new_ones(system):
    with Stream(system.ports[FRAGILE_PORT]) as old:
        old.set(b"kept", b"over a crash")
        assert "janus: fragile restarts" in crash(system)
        assert is_dropped(old)
    with Stream(system.ports[FRAGILE_PORT]) as new:
        new.expect(b"get kept\r\n", get_reply(b"kept", b"over a crash"))
    assert_serves(system.ports[FRAGILE_PORT])


def test_old_connections_do_not_reach_those_of_a_restarted_memcached(system, port):
    """Both instances are fresh, so they give the same slots in the same order."""
    with ExitStack() as stack:
        generations = []
        for _ in range(2):
            operate(system, "restart memcached")
            generations.append(connect(stack, port, 3))
        assert [is_dropped(old) for old in generations[0]] == [True] * 3
        assert [is_dropped(new) for new in generations[1]] == [False] * 3


def test_the_first_datagram_after_memcacheds_restart_is_answered(system, port, datagrams):
    assert_serves(port)
    operate(system, "restart memcached")
    assert datagrams.ask(b"get alive\r\n") == b"END\r\n"


def test_peers_are_dropped_while_memcached_is_gone(system, port, stream, datagrams):
    stream.expect(b"mn\r\n", b"MN\r\n")
    operate(system, "destroy memcached")
    datagrams.send(b"mn\r\n")
    assert is_dropped(stream)
    with Stream(port) as meanwhile:
        assert is_dropped(meanwhile)
    operate(system, "create memcached")
    assert_serves(port)


def with_a_bug(spec, component, function, folder):
    """The built system, with an invalid instruction at the start of that interface function."""
    built = build(spec)
    program = built.programs[component]
    image = bytearray(built.image.read_bytes())
    start = image.index(flat_file(program).read_bytes())
    planted = start + offset_of(program, f"janus_export_{function}")
    image[planted : planted + len(UD2)] = UD2
    buggy = replace(built, image=folder / "buggy.img")
    buggy.image.write_bytes(image)
    return buggy


def test_the_shipped_system_serves_again_after_memcached_faults_in_a_call(mpk, tmp_path):
    spec = "composer-specs/memcached.toml"
    buggy = with_a_bug(spec, "memcached", "memcached_finish", tmp_path)
    with booted(spec, built=buggy, mpk=mpk, publish=[PORT]) as system, ExitStack() as stack:
        system.wait_for("serving memcached")
        port = system.ports[PORT]
        culprit, bystander = connect(stack, port, 2)
        culprit.socket.shutdown(socket.SHUT_WR)
        system.wait_for("memcached: fault: invalid instruction")
        assert is_dropped(bystander)

        # These stay open, since closing one would meet the bug again.
        eventually(lambda: not is_dropped(stack.enter_context(Stream(port))))
        assert_serves(port)
        assert "tenant restarts" not in system.console


def test_connections_outlast_a_restart_of_the_nic_manager(system, port, stream):
    stream.set(b"kept", b"over a restart")
    for _ in range(2):
        operate(system, "restart nicmgr")
        stream.expect(b"get kept\r\n", get_reply(b"kept", b"over a restart"))
    assert_serves(port)


def test_service_goes_on_by_itself_after_the_nic_manager_faults(mpk, tmp_path):
    buggy = with_a_bug(SPEC, "nicmgr", "nic_dropped", tmp_path)
    with booted(SPEC, built=buggy, mpk=mpk, publish=[PORT, *ORDER_PORTS.values()]) as system:
        system.wait_for(r"\] serving memcached", count=3)
        with Stream(system.ports[PORT]) as stream:
            stream.set(b"kept", b"over a fault")
            order(system, "operator", "count drops", "nicmgr restarts")
            stream.expect(b"get kept\r\n", get_reply(b"kept", b"over a fault"))
        assert_serves(system.ports[PORT])


@pytest.mark.long
def test_a_tenant_gives_up_on_a_nic_manager_that_stays_gone(mpk):
    with booted(SPEC, mpk=mpk, publish=ORDER_PORTS.values()) as system:
        system.wait_for(r"\] serving memcached", count=3)
        operate(system, "destroy nicmgr")
        result = system.wait()
    assert "[tenant] tenant: the NIC manager failed" in result.console
    assert result.status == 1
