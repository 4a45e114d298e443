"""Prometheus's metrics: the server on the host, and booted beside what `janus status` shows."""

import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.components.services import stock
from tests.composer.debug.runs import running
from tests.support import booted, compile_host_c, free_port, variant

HERE = Path(__file__).parent
REQUEST = b"GET /metrics HTTP/1.1\r\n\r\n"


def scrape(port):
    with closing(HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        connection.request("GET", "/metrics")
        response = connection.getresponse()
        assert (response.status, response.headers.get_content_type()) == (200, "text/plain")
        return response.read().decode()


def samples(page):
    rows = [line.split(" ") for line in page.splitlines() if not line.startswith("#")]
    assert len(dict(rows)) == len(rows)
    return {name.removeprefix("janus_"): float(value) for name, value in rows}


def stall(stack, port, count):
    """Half of them never finish the request, and half never read."""
    for number in range(count):
        client = stack.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.connect(("127.0.0.1", port))
        client.sendall(REQUEST[: None if number % 2 else -1])


@pytest.fixture(scope="module")
def on_host():
    sources = [f"components/metrics/{name}.c" for name in ("main", "page", "scrape")]
    sources += [HERE / "host/serve_metrics.c", "lib/service/service.c"]
    program = compile_host_c(sources, cflags=["-Wl,--wrap=bind"])
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield int(server.stdout.readline())
    assert server.returncode == 0


def test_ten_thousand_tenants_for_several_scrapers_among_clients_that_stall(on_host):
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        stall(stack, on_host, 40)
        (page,) = set(pool.map(scrape, [on_host] * 3))
    found = samples(page)
    assert len(found) == 5 + 12 * 10000
    assert found[f'component_threads{{component="{9999:032}"}}'] == 9999
    assert found[f'component_cpu_seconds_total{{component="{0:032}"}}'] == 1.002003
    assert found[f'component_state{{component="{5:032}",state="restarting"}}'] == 1


@pytest.mark.parametrize(
    ("request_", "status", "ending"),
    [
        (b"GET /metrics?x=1 HTTP/1.0\n\n", 200, b'9999"} 0\n'),
        (b"HEAD /metrics HTTP/1.1\r\nHost: x\r\n\r\n", 200, b"close\r\n\r\n"),
        (b"GET /metricsx HTTP/1.1\r\n\r\n", 404, b"/metrics.\n"),
        (b"POST /metrics HTTP/1.1\r\n\r\n" + bytes(50000), 405, b"/metrics.\n"),
        (b"GET /metrics HTTP/1.1\r\nX: " + b"x" * 20000, 431, b"/metrics.\n"),
        (b"\x16\x03\x01\0\x50", 400, b"/metrics.\n"),
        (b"\r\n\r\n", 400, b"/metrics.\n"),
        (b"GET /metrics\r\n\r\n", 400, b"/metrics.\n"),
    ],
    ids=range(8),
)
def test_requests(on_host, request_, status, ending):
    with socket.create_connection(("127.0.0.1", on_host), 60) as client:
        client.sendall(request_)
        with client.makefile("rb") as stream:
            response = stream.read()
    assert response.startswith(b"HTTP/1.1 %d " % status)
    assert response.endswith(ending)


def expected_of(row):
    """A key that `janus status` gains must have a metric too."""
    label = f'{{component="{row["name"]}"}}'
    names = {"threads": "threads", "restarts": "restarts_total"}
    names |= {key: f"{key}_bytes" for key in ("memory_used", "memory_limit")}
    names_of_no_figure = ("name", "state", "processes")
    assert set(row) == {*names, *names_of_no_figure, "packets", "cpu_seconds", "cpu_percent"}
    expected = {f"component_{name}{label}": row[key] for key, name in names.items()}
    for key, count in (row["packets"] or {}).items():
        expected[f"tenant_{key}{'' if key == 'buffers' else '_total'}{label}"] = count
    return expected | {f'component_state{label[:-1]},state="{row["state"]}"}}': 1}


def test_the_figures_are_those_of_janus_status(tmp_path):
    port = free_port()
    with running(tmp_path, HERE / "metrics.toml", f"--publish={port}:9100") as run:
        run.wait_for("no server gives the time")
        run.snapshot_when(lambda each: each["by_name"]["metrics"]["state"] == "running")
        stock.promtool_accepts(scrape(port))

        def agree():
            before = run.snapshot_when(bool)
            found = samples(scrape(port))
            others = [row for row in before["components"] if row["name"] != "metrics"]
            expected = {key: value for row in others for key, value in expected_of(row).items()}
            print(differences := expected.items() - found.items())
            return not differences and (before, found)

        before, found = stock.eventually(agree)
    assert found['tenant_refused_total{component="sntp"}'] > 0
    assert found['tenant_sent_total{component="metrics"}'] > 0
    assert not any(name.startswith("tenant") and "hello" in name for name in found)
    for direction, count in before["nic"].items():
        assert count <= found[f"nic_frames_{direction}_total"] < count + 50
    busy = [found[f'core_busy_seconds_total{{core="{core}"}}'] for core in (0, 1)]
    assert 0 < found['component_cpu_seconds_total{component="sleeper"}'] <= busy[1]
    assert 0 < found['component_cpu_seconds_total{component="nicmgr"}'] < busy[0]
    assert max(busy) < found["uptime_seconds"]


@pytest.mark.long
def test_a_system_of_ten_thousand(tmp_path):
    crowd = 'img = "./sleeper"\ncount = 10000\nmemory = "96K"\nstack = "16K"\nthreads = 1'
    spec = variant(HERE / "metrics.toml", tmp_path, {'img = "./sleeper"\ncores = [1]': crowd})
    with booted(spec, publish=[9100], timeout=600) as system, ExitStack() as stack:
        system.wait_for("no server gives the time")
        stall(stack, system.ports[9100], 4)
        with ThreadPoolExecutor() as pool:
            pages = list(pool.map(scrape, [system.ports[9100]] * 2))
    for page in pages:
        assert len(re.findall(r'restarts_total\{component="sleeper-\d+"\} 0', page)) == 10000
    stock.promtool_accepts(pages[0])
