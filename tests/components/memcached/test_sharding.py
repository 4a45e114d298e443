"""Two images behind Debian's nutcracker, configured as the manual says."""

import random
import re
from contextlib import ExitStack, closing

import pytest
from pymemcache.client.base import Client
from pymemcache.exceptions import MemcacheServerError

from tests.components.memcached.support import debian
from tests.components.memcached.support.client import PATIENCE, PORT
from tests.support import ROOT, booted, free_port

SPEC = "composer-specs/memcached.toml"


def client_of(port):
    return closing(Client(("127.0.0.1", port), timeout=PATIENCE, default_noreply=False))


def test_two_images_serve_as_one_cache(tmp_path):
    (text,) = re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/guides/memcached.md").read_text(), re.DOTALL
    )
    values = {f"key{i}": random.Random(i).randbytes(i * 7) for i in range(200)}
    with ExitStack() as stack:
        systems = [stack.enter_context(booted(SPEC, publish=[PORT])) for _ in range(2)]
        ports = [free_port(), *(system.ports[PORT] for system in systems)]
        # The proxy's own address comes first, then each machine's.
        text, count = re.subn(r"[\d.]{7,}:\d+", "127.0.0.1:{}", text)
        assert count == len(ports)
        (tmp_path / "nutcracker.yml").write_text(text.format(*ports))
        for system in systems:
            system.wait_for("serving memcached")
        stack.enter_context(debian.nutcracker(tmp_path / "nutcracker.yml", ports[0]))
        proxy, *shards = (stack.enter_context(client_of(port)) for port in ports)

        assert proxy.set_many(values) == []
        assert proxy.get_many(values) == values
        first, second = (shard.get_many(values) for shard in shards)
        assert first | second == values
        assert len(first) + len(second) == len(values)
        assert min(len(first), len(second)) > len(values) / 4

        systems[1].close()
        with pytest.raises(MemcacheServerError):
            proxy.get(next(iter(second)))
        assert proxy.get_many(first) == first
