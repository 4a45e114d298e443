"""The memcached interface and params, without a network."""

import re

import pytest

from tests.support import run_system, variant

PROMISES = [
    "another's connection",
    "another's region",
    "closed connection",
    "invented connection",
    "unknown kind",
    "bytes outside the region",
    "too many bytes",
    "finishing datagrams",
    "a reply byte by byte",
    "finishing a stream",
    "client's limit",
    "closing makes room",
    "server's limit",
]


def test_the_interface_keeps_its_promises(mpk):
    result = run_system("tests/components/memcached/systems/interface.toml", mpk=mpk)
    reports = re.findall(r"^\[stranger\] (.*): (\w+)$", result.console, re.MULTILINE)
    assert reports == [(promise, "ok") for promise in PROMISES]
    assert result.status == 0


def test_the_typed_interface_keeps_its_promises(mpk):
    result = run_system("tests/components/memcached/systems/items.toml", mpk=mpk)
    reports = re.findall(r"^\[typed\] (.*): (\w+)$", result.console, re.MULTILINE)
    assert [promise for promise, verdict in reports if verdict != "ok"] == []
    assert (len(reports), result.status) == (13, 0)


def test_short_of_room_only_requests_for_one_key_run():
    result = run_system("tests/components/memcached/systems/shortage.toml")
    reports = re.findall(r"^\[crowder\] (.*): (\w+)$", result.console, re.MULTILINE)
    assert [promise for promise, verdict in reports if verdict != "ok"] == []
    assert (len(reports), result.status) == (6, 0)


@pytest.mark.parametrize("cores", [[0], [0, 1, 2]], ids=["preempted", "parallel"])
def test_concurrent_callers_lose_nothing_while_the_hash_table_grows(mpk, tmp_path, cores):
    spec = variant(
        "tests/components/memcached/systems/load.toml",
        tmp_path,
        {"count": f"cores = {cores}\ncount"},
    )
    result = run_system(spec, mpk=mpk)
    counts = re.findall(r"ran (\d+) rounds, memcached counted (\d+)", result.console)
    assert len(counts) == 3
    assert all(ran == counted and int(ran) >= 120 for ran, counted in counts)
    assert result.status == 0


def test_a_get_costs_the_same_for_each_key_however_many_it_has():
    result = run_system("tests/components/memcached/systems/long_get.toml", icount=True)
    reports = re.findall(r"(\d+) keys: (\d+) bytes, (\d+) instructions", result.console)
    costs = {int(keys): int(instructions) / int(keys) for keys, _, instructions in reports}
    assert all(int(size) == int(keys) * 56 + len("END\r\n") for keys, size, _ in reports)
    assert costs[20_000] < 1.2 * costs[2500], costs


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ('options = "-I 10"', "Item max size cannot be less than 1024 bytes"),
        ('options = "-m 8 lots"', '"lots" is not an option'),
        ('options = "-p 11211"', "-p and -U"),
        ("connections = 0", 'connections must be a number from 1 to 1048576, not "0"'),
        ('admin = "yes"', 'admin must be true or false, not "yes"'),
    ],
)
def test_a_bad_param_stops_the_system(tmp_path, params, message):
    spec = tmp_path / "bad.toml"
    spec.write_text(
        f'[[components]]\nname = "memcached"\nimg = "memcached"\nmemory = "16M"\n'
        f"params = {{{params}}}\n"
    )
    result = run_system(spec)
    assert message in result.console
    assert result.status != 0
