"""Instructions from NIC to NIC."""

import json
import re
from statistics import median

import pytest

from bench.harness import catalog, workload
from bench.harness.guests.server import machine_for, serving
from bench.harness.network import flood, requests, sockets
from composer.errors import JanusError
from tests.support import run_janus

MEMCACHED, AGGREGATES = 11211, 11212


@pytest.fixture(scope="module")
def server():
    machine = machine_for(catalog.TENANTS_SPEC)
    with serving("tenants", machine, [MEMCACHED, AGGREGATES]) as server:
        requests.await_first_reply(server, MEMCACHED)
        yield server


@pytest.mark.parametrize("protocol", ["udp", "tcp"])
def test_requests_are_counted_alike(server, protocol):
    before = server.instructions()
    samples = sorted(requests.count_requests(server, MEMCACHED, protocol, 20))
    assert len(samples) == 20
    assert 0 < sum(samples) < server.instructions() - before
    assert samples[5] > 0.9 * samples[10]


def test_more_work_counts_more(server):
    with requests.client(server, MEMCACHED, "udp") as asker:
        asker.ask(workload.filling())
    with requests.client(server, AGGREGATES, "udp") as asker:
        one, five, burst = (
            median(requests.count_bursts(server, asker, workload.aggregates(lookups), size, 5))
            for lookups, size in ((1, 1), (5, 1), (5, 8))
        )
    assert one < five < burst


@pytest.mark.parametrize("protocol", ["udp", "tcp"])
def test_a_wrong_reply_is_not_counted(server, protocol):
    absent = workload.fetch(workload.KEY_COUNT)
    with (
        requests.client(server, MEMCACHED, protocol) as asker,
        pytest.raises(JanusError, match=r"END.* is not the right reply"),
    ):
        asker.ask([absent])


def test_time_that_the_guest_spent_halted_is_no_latency():
    client, loud, quiet = 1, 2, 3
    frames = [(0, client, loud)] * 100 + [(0, client, quiet), (9000, loud, client)]
    frames += [(9100, quiet, client), (9200, client, quiet), (9207, quiet, client)]
    assert flood.latencies_in(frames, loud, quiet) == [7]


@pytest.mark.long
def test_linux_is_measured_in_the_same_run(tmp_path):
    names = [*catalog.ON_LINUX, "call", "memcached-udp", "udp-aggregate-2", "boot"]
    options = ["--system", "linux", "--unit", "instructions", "--json", tmp_path / "out.json"]
    done = run_janus("bench", *names, *options)
    assert done.returncode == 0, done.stderr
    records = json.loads((tmp_path / "out.json").read_text())
    assert {each["name"] for each in records} == {*names, *catalog.COMPANIONS} - {"call"}
    assert all(0 < each["median"] <= each["p99"] <= each["max"] for each in records)
    # Two writes and two reads.
    assert re.search(r"\| channel-equal .* / 4 \|", done.stdout)
    # However many keys it has, a request is one exchange with memcached.
    calls = re.findall(r"\| (?:aggregate-\d|multiget-5) .* / ([\d.]+) \|", done.stdout)
    assert len(calls) == 6
    assert all(4 <= float(each) < 6 for each in calls)


@pytest.mark.long
def test_tenants_that_are_strangers_are_asked_for_their_own_keys():
    done = run_janus("bench", "request-100", "--system", "janus")
    assert done.returncode == 0, done.stderr
    assert re.search(r"\| request-100 .* [1-9][\d,]+ \(", done.stdout)


@pytest.mark.long
def test_a_quiet_tenant_is_timed_beside_a_flood(tmp_path):
    options = ["--system", "janus", "--json", tmp_path / "out.json"]
    done = run_janus("bench", "quiet-flooded-higher", *options)
    assert done.returncode == 0, done.stderr
    (record,) = json.loads((tmp_path / "out.json").read_text())
    assert 0 < record["median"] <= record["p99"] <= record["max"]


@pytest.mark.long
def test_a_sockets_request_costs_the_same_among_many_connections():
    with sockets.echoing("janus") as echo:
        few, many = (median(sockets.count_requests(echo, each, 50)) for each in (1, 500))
    assert many < 1.3 * few
