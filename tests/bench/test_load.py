"""The load generator, against Debian's memcached and servers that misbehave, all on 127.0.0.1."""

import math
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from itertools import islice

import pytest
from pymemcache.client.base import Client

from bench.harness import workload
from bench.harness.load import poisson as load
from bench.harness.load.links import Target
from composer.errors import JanusError
from composer.host import packages
from composer.run.qemu.network import LOOPBACK
from tests.support import free_port, run_janus

RIGHT = {each.request: each.reply for each in workload.filling()} | {
    each.request: each.reply for each in map(workload.fetch, range(workload.KEY_COUNT))
}


@pytest.fixture(scope="module")
def port():
    port = free_port()
    program = packages.host_command(packages.MEMCACHED, "usr/bin/memcached")
    options = ["-u", "root", "-t", "1", "-l", LOOPBACK, "-p", str(port), "-U", str(port)]
    with subprocess.Popen([*program, *options]) as server, socket.socket() as trial:
        try:
            while trial.connect_ex((LOOPBACK, port)):
                assert server.poll() is None
                time.sleep(0.01)
            yield port
        finally:
            server.kill()


@contextmanager
def datagram_server(answer):
    """`answer` gets each request's number and right reply, and returns what to send, or None."""
    with socket.socket(type=socket.SOCK_DGRAM) as link:
        link.bind((LOOPBACK, 0))

        def serve():
            for number in range(10_000):
                data, sender = link.recvfrom(2048)
                if not data:
                    return
                if reply := answer(number, RIGHT[data[8:]]):
                    link.sendto(data[:8] + reply, sender)

        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield Target(LOOPBACK, link.getsockname()[1], udp=True)
        finally:
            link.sendto(b"", link.getsockname())
            thread.join()


def test_the_workload_is_the_papers():
    requests = [each.request.split() for each in islice(workload.mixture(), 10_000)]
    assert sum(words[0] == b"get" for words in requests) == pytest.approx(9000, abs=100)
    assert {len(words[1]) for words in requests} == {16}
    assert {len(words[-1]) for words in requests if words[0] == b"set"} == {135}


@pytest.mark.parametrize("udp", [False, True])
def test_memcached_saw_every_request(port, udp):
    def commands():
        statistics = Client((LOOPBACK, port)).stats()
        return statistics[b"get_hits"] + statistics[b"cmd_set"]

    before = commands()
    steps = list(load.sweep(Target(LOOPBACK, port, udp), [300, 600], 0.2))
    assert [(step.requests, step.lost) for step in steps] == [(60, 0), (120, 0)]
    assert commands() - before == workload.KEY_COUNT + 180


def test_the_command_prints_a_table_and_plots(port, tmp_path):
    options = ["--rates", "400,200", "--seconds", "0.1", "--plots", tmp_path / "my plots"]
    done = run_janus("bench", "--target", f"{LOOPBACK}:{port}", *options)
    assert done.returncode == 0, done.stderr
    assert [line.split()[1] for line in done.stdout.splitlines()[4:6]] == ["200", "400"]
    assert "99th-percentile latency" in (tmp_path / "my plots/load.svg").read_text()


def test_requests_go_out_while_none_is_answered():
    with datagram_server(lambda number, reply: reply if number == 49 else None) as target:
        step = load.offer(target, 500, 0.1)
    assert (step.lost, step.p99, step.kept_up) == (49, math.inf, False)


def test_a_late_generator_is_charged_for_its_delay_and_says_so(port, monkeypatch):
    def slow():
        time.sleep(0.3)
        yield from workload.filling()

    monkeypatch.setattr(workload, "mixture", slow)
    step = load.offer(Target(LOOPBACK, port, udp=False), 1000, 0.1)
    assert step.median >= 0.2
    assert step.generator_lagged


def test_a_wrong_datagram_is_an_error():
    server = datagram_server(lambda number, reply: reply.replace(b"janus", b"Janus"))
    with server as target, pytest.raises(JanusError, match=r"a reply is wrong: .*Janus"):
        load.offer(target, 500, 0.1)


@pytest.mark.parametrize(("reply", "cause"), [(b"ERROR\r\n", "wrong: b'ERROR"), (b"", "closed")])
def test_a_stream_that_goes_wrong_is_an_error(reply, cause):
    def serve():
        with listener.accept()[0] as link, suppress(OSError):
            link.recv(2048)
            link.sendall(reply)

    with socket.create_server((LOOPBACK, 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        with pytest.raises(JanusError, match=cause):
            next(load.sweep(Target(LOOPBACK, listener.getsockname()[1], udp=False), [1], 1))


@pytest.mark.parametrize("udp", [False, True])
def test_an_absent_server_is_named(udp):
    with pytest.raises(JanusError, match=r"127\.0\.0\.1:\d+ .*Connection refused"):
        next(load.sweep(Target(LOOPBACK, free_port(), udp), [1], 1))
