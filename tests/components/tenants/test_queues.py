"""Ordinary crowds do not overflow a tenant's queue in the NIC manager."""

from contextlib import ExitStack

import pytest

from bench.harness.guests.ports import free_port
from tests.components.memcached.support.client import PORT, Stream, set_request
from tests.components.tenants.crowd import LARGEST_VALUE, await_words, idle_connections, store
from tests.components.tenants.specs import with_shortest_queues
from tests.composer.debug.runs import running
from tests.support import ROOT


def lost_packets(run):
    return int(run.status().stdout.strip().splitlines()[-1].split()[-2])


def test_a_thousand_clients_write_at_once(tmp_path):
    port = free_port()
    spec = ROOT / "composer-specs/memcached.toml"
    with running(tmp_path, spec, f"--publish={port}:{PORT}") as run:
        run.wait_for("serving memcached")
        with idle_connections(port, 1000) as streams:
            for stream in streams:
                stream.send(set_request(b"key", bytes(2000)))
            for stream in streams:
                stream.expect(b"", b"STORED\r\n")
        assert lost_packets(run) == 0


@pytest.mark.long
def test_the_acknowledgements_of_900_long_replies_fit_in_the_shortest_queue(tmp_path):
    port = free_port()
    with running(tmp_path, with_shortest_queues(tmp_path), f"--publish={port}:{PORT}") as run:
        run.wait_for("serving memcached")
        key, _ = store(port, LARGEST_VALUE)
        with ExitStack() as stack:
            for _ in range(30):
                streams = stack.enter_context(idle_connections(port, 30))
                for stream in streams:
                    stream.send(b"get %s\r\n" % key)
                for stream in streams:
                    await_words(stream)
            with Stream(port) as latecomer:
                latecomer.expect(b"mn\r\n", b"MN\r\n")
            assert lost_packets(run) == 0
