"""A tenant that crashes under load, on a core of its own and on the others' core."""

import socket
import threading
from contextlib import ExitStack, suppress

import pytest

from tests.components.memcached.support.client import (
    PORT,
    Datagrams,
    Stream,
    eventually,
    set_request,
)
from tests.components.memcached.support.orders import (
    FRAGILE_PORT,
    ORDER_PORTS,
    SPEC,
    crash,
    operate,
    order,
)
from tests.components.memcached.support.workload import Client, running
from tests.support import booted, variant

CONNECTIONS_FOR_DATAGRAMS = 3


def keep_busy(port):
    """Returns once the tenant is at work on a pipeline that keeps it mostly inside memcached."""
    stream = Stream(port)
    stream.expect(b"mn\r\n", b"MN\r\n")

    def send():
        with suppress(OSError):
            while True:
                stream.send(set_request(b"busy", b"x", suffix=b" noreply") * 1000)

    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    return stream, sender


@pytest.mark.parametrize("core", [0, 1])
def test_the_others_lose_no_request_and_the_cache_no_item(mpk, tmp_path, core):
    # One worker, so a lock that the dying tenant kept would stop everybody.
    changes = {
        "-t 2": "-t 1",
        ", connections = 8": "",
        'name = "fragile"': f'name = "fragile"\ncores = [{core}]',
        'name = "operator"': 'name = "operator"\npriority = 30',
    }
    ports = [PORT, FRAGILE_PORT, *ORDER_PORTS.values()]
    with booted(variant(SPEC, tmp_path, changes), mpk=mpk, publish=ports) as system:
        system.wait_for(r"\] serving memcached", count=3)
        clients = [Client(system.ports[PORT], name) for name in ("first", "second")]
        with running(clients) as wait_for_steps:
            for turn in range(4):
                with Stream(system.ports[FRAGILE_PORT]) as stream:
                    stream.set(b"turn%d" % turn, b"%d" % turn)
                busy, sender = keep_busy(system.ports[FRAGILE_PORT])
                wait_for_steps(3)
                if turn % 2:
                    crash(system)
                else:  # this catches it wherever it is
                    order(system, "operator", "restart fragile", "serving memcached")
                with suppress(OSError):
                    busy.socket.shutdown(socket.SHUT_RDWR)
                sender.join()
                busy.reset()
                wait_for_steps(20)
        with Stream(system.ports[FRAGILE_PORT]) as stream:
            for turn in range(4):
                stream.expect(b"mg turn%d v\r\n" % turn, b"VA 1\r\n%d\r\n" % turn)
            expected = str(CONNECTIONS_FOR_DATAGRAMS + 1)
            eventually(lambda: stream.stats()["curr_connections"] == expected)
        assert system.console.count(": fault: ") == system.console.count("fragile: fault: ") == 2


def test_a_tenant_that_starts_while_others_hold_every_connection_serves_later(tmp_path):
    # With so few, none has one of its own.
    spec = variant(SPEC, tmp_path, {"-t 2": "-t 1 -c 8"})
    with booted(spec, publish=[PORT, FRAGILE_PORT, *ORDER_PORTS.values()]) as system:
        system.wait_for(r"\] serving memcached", count=3)
        operate(system, "destroy fragile")
        with ExitStack() as stack, Datagrams(system.ports[FRAGILE_PORT]) as datagrams:
            streams = [stack.enter_context(Stream(system.ports[PORT])) for _ in range(3)]
            for stream in streams:
                stream.expect(b"mn\r\n", b"MN\r\n")
            order(system, "operator", "create fragile", "serving memcached")
            assert "no connection for datagrams yet" in system.console
            streams[0].send(b"quit\r\n")
            assert streams[0].read() == b""
            assert datagrams.ask(b"mn\r\n") == b"MN\r\n"
