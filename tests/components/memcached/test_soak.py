"""Ten minutes of mixed load, with connections that come and go and a cache that is always full."""

import json
import os
import re
import subprocess
import time
from contextlib import contextmanager

import pytest

from tests.components.memcached.support.client import PORT, Stream, eventually
from tests.components.memcached.support.workload import Client, running
from tests.support import JANUS, ROOT, build, free_port, run_janus

SPEC = "tests/components/memcached/systems/soak.toml"
SECONDS = int(os.environ.get("JANUS_SOAK_SECONDS", "600"))
SIZES = (0, 135, 135, 1400, 3000, 20_000, 20_000)
# A pool's use is the most that its heap has ever needed, and a rare burst can still raise that.
SLACK_BYTES = 256 << 10


@contextmanager
def janus_run(ports, console):
    build(SPEC)
    publish = [f"--publish={host}:{PORT + i}" for i, host in enumerate(ports)]
    with (
        console.open("wb") as output,
        subprocess.Popen([JANUS, "run", ROOT / SPEC, *publish], stdout=output) as process,
    ):
        try:
            eventually(lambda: console.read_text().count("serving memcached") == len(ports))
            yield process
        finally:
            process.terminate()


def memory_by_component(process):
    components = json.loads(run_janus("status", process.pid, "--json").stdout)["components"]
    return {each["name"]: each["memory_used"] for each in components}


@pytest.mark.long
def test_no_value_is_wrong_and_memory_stays_level(tmp_path):
    ports, console = [free_port(), free_port()], tmp_path / "console"
    with janus_run(ports, console) as process, Stream(ports[0]) as stream:

        def load_until(condition):
            while not condition():
                wait_for_steps(50)

        clients = [
            Client(port, f"client{i}", keys=1000, sizes=SIZES, evicting=True)
            for i, port in enumerate(ports * 2)
        ]
        start = time.monotonic()
        with running(clients) as wait_for_steps:
            load_until(lambda: int(stream.stats()["evictions"]) > 1000)
            load_until(lambda: time.monotonic() > start + SECONDS / 5)
            warm, early = memory_by_component(process), stream.stats()
            load_until(lambda: time.monotonic() > start + SECONDS)
        final, late = memory_by_component(process), stream.stats()
        # This one, and each tenant's for datagrams.
        eventually(lambda: stream.stats()["curr_connections"] == "3")

    growth = {name: final[name] - warm[name] for name in warm}
    work = {name: int(late[name]) - int(early[name]) for name in ("evictions", "total_connections")}
    print(f"{sum(client.steps for client in clients)} steps; once warm: {work}, growth {growth}")
    assert min(warm[name] for name in ("nicmgr", "memcached", "tenant-0", "tenant-1")) > 0
    assert min(work.values()) > 0
    assert max(growth.values()) <= SLACK_BYTES
    assert not re.search("fault|restarts", console.read_text())
