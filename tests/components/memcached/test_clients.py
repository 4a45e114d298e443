"""Stock clients against the shipped spec."""

import random
import subprocess
import time
from contextlib import closing

import pytest
from pymemcache.client.base import Client
from pymemcache.exceptions import MemcacheServerError

from tests.components.memcached.support.client import PATIENCE, eventually, get_reply


@pytest.fixture
def client(port):
    with closing(Client(("127.0.0.1", port), timeout=PATIENCE, default_noreply=False)) as opened:
        yield opened


def test_memccapable_passes_all_54(port):
    command = ["memccapable", "-h", "127.0.0.1", "-p", str(port), "-t", str(PATIENCE)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert (result.returncode, result.stdout.count("[pass]")) == (0, 54), result


@pytest.mark.parametrize("size", [0, 1, 135, 1460, 16384, 100_000, 524_288, 1_048_000])
def test_a_value_comes_back(client, size):
    value = random.Random(size).randbytes(size)
    assert client.set("value", value)
    assert client.get("value") == value


def test_a_value_over_the_limit_is_refused(client):
    with pytest.raises(MemcacheServerError, match="too large"):
        client.set("huge", bytes(1 << 20))
    assert client.get("huge") is None


def test_multi_get(client):
    values = {f"many:{i}": b"%d" % i * (i % 40) for i in range(2000)}
    assert client.set_many(values) == []
    assert client.get_many([*values, "absent"]) == values


def test_meta_commands(stream):
    stream.expect(b"ms meta 2 T0 F7\r\n41\r\n", b"HD\r\n")
    stream.expect(b"ma meta v\r\n", b"VA 2\r\n42\r\n")
    stream.expect(b"mg meta f v\r\nmd meta q\r\nmg meta v\r\n", b"VA 2 f7\r\n42\r\nEN\r\n")


def test_items_expire_by_the_clock(stream):
    now = int(stream.stats()["time"])
    assert abs(now - time.time()) < PATIENCE
    stream.set(b"lasting", b"x", expiry=now + 3600)
    stream.set(b"past", b"x", expiry=now - 10)
    stream.set(b"brief", b"x", expiry=1)
    eventually(lambda: stream.ask(b"mg brief\r\n") == b"EN\r\n")
    stream.expect(b"get past lasting\r\n", get_reply(b"lasting", b"x"))
