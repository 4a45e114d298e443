"""What `janus status` shows of systems whose state is known. A layout that drifts fails here."""

import re
import socket

import pytest

from composer.debug.tables import as_text
from tests.composer.debug.runs import HERE, running
from tests.support import ROOT, free_port, variant


def threads_of(snapshot, name):
    return [each for each in snapshot["threads"] if each["component"] == name]


def has_settled(snapshot):
    rows, resting = snapshot["by_name"], ("crasher", "hoarder", "hanger")
    states = [each["state"] for name in resting for each in threads_of(snapshot, name)]
    return (
        rows["crasher"]["restarts"] == 3
        and rows["starved"]["state"] == "running"
        and rows["leaver"]["state"] == "stopped"
        and states == ["blocked"] * 5
        and any(each["cpu_percent"] > 50 for each in threads_of(snapshot, "grinder"))
        and snapshot["cores"][0]["cpu_percent"] < 50
    )


@pytest.fixture(scope="module", params=["gates", pytest.param("no-mpk", marks=pytest.mark.long)])
def busy(tmp_path_factory, request):
    """The system has ended by the time that the tests look."""
    flags = [] if request.param == "gates" else ["--no-mpk"]
    with running(tmp_path_factory.mktemp("run"), "busy/system.toml", *flags) as run:
        return run.snapshot_when(has_settled), run.status("--threads").stdout


def test_components_and_their_states(busy):
    assert {each["name"]: each["state"] for each in busy[0]["components"]} == {
        **dict.fromkeys(["constructor", "sched", "mill", "grinder"], "running"),
        **dict.fromkeys(["crasher", "hoarder", "hanger", "starved"], "running"),
        **dict.fromkeys(["leaver", "unborn"], "stopped"),
        "stalled": "starting",
        "patient": "waiting",
    }


def test_only_the_crasher_has_restarted(busy):
    assert [each["name"] for each in busy[0]["components"] if each["restarts"]] == ["crasher"]


def test_threads_with_their_cores_states_and_calls(busy):
    def described(name):
        return [(each["core"], each["state"], each["calls"]) for each in threads_of(busy[0], name)]

    assert described("grinder") == [(1, "running", ["mill"])]
    assert described("starved") == [(1, "ready", ["mill"])]
    assert described("hanger") == [(0, "blocked", ["sched"])] * 3
    assert described("sched") == [(0, "waiting", []), (1, "waiting", [])]
    assert [busy[0]["by_name"][name]["threads"] for name in ("hanger", "leaver")] == [3, 0]


def test_time_goes_to_the_callers_thread_and_to_the_server(busy):
    snapshot, _ = busy
    (grinder,), mill = threads_of(snapshot, "grinder"), snapshot["by_name"]["mill"]
    assert snapshot["by_name"]["grinder"]["cpu_seconds"] < mill["cpu_seconds"]
    assert mill["cpu_percent"] > 45
    assert grinder["cpu_seconds"] <= snapshot["cores"][1]["cpu_seconds"]
    assert snapshot["cores"][1]["cpu_seconds"] <= snapshot["uptime_seconds"]
    assert max(snapshot["threads"], key=lambda each: each["cpu_percent"]) == grinder


def test_memory_is_the_pool(busy):
    rows = busy[0]["by_name"]
    hoarded = rows["hoarder"]["memory_used"] - rows["crasher"]["memory_used"]
    assert 3 << 20 <= hoarded < 7 << 19
    assert rows["crasher"]["memory_limit"] - rows["hoarder"]["memory_limit"] == 2 << 20
    assert rows["leaver"]["memory_used"] == rows["unborn"]["memory_limit"] == 0


def test_the_text(busy):
    snapshot, text = busy
    assert text.startswith(f"busy (process {snapshot['pid']}), up ")
    assert re.search(r"(?m)^crasher +running +1 +\d+ +0:\d\d\.\d +\d+K +8\.\dM +3$", text)
    assert re.search(r"(?m)^ +\d+ +grinder +1 +running +\d+ +\d+:\d\d\.\d +mill$", text)
    small_screen = as_text(snapshot, with_threads=False, height=6).splitlines()
    assert [line.split()[0] for line in small_screen[2:]] == ["COMPONENT", "mill", "and"]


def test_every_key_of_the_json_is_documented(busy):
    snapshot, page = busy[0], (ROOT / "docs/reference/status.md").read_text()
    rows = [snapshot[table][0] for table in ("cores", "components", "threads")]
    keys = {key for each in (snapshot, *rows) for key in each} - {"by_name"}
    assert {key for key in keys if f"`{key}`" not in page} == set()


def test_packets_are_counted_for_their_tenant(tmp_path):
    port = free_port()
    with (
        running(
            tmp_path, ROOT / "tests/components/nicmgr/systems/echo.toml", f"--publish={port}:7000"
        ) as run,
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client,
    ):
        run.snapshot_when(lambda now: now["by_name"]["alice"]["state"] == "running")
        client.settimeout(60)
        for payload, replies in [(b"one", 1), (b"!burst4", 4)]:
            client.sendto(payload, ("127.0.0.1", port))
            assert [client.recv(100) for _ in range(replies)] == [payload] * replies
        snapshot = run.snapshot_when(lambda now: True)
        text = run.status().stdout
    packets = {name: row["packets"] for name, row in snapshot["by_name"].items()}
    none = dict.fromkeys(
        ["received", "sent", "dropped_inbound", "dropped_outbound", "buffers", "refused"], 0
    )
    assert packets["alice"] == none | {"received": 2, "sent": 5}
    assert (packets["bob"], packets["sched"]) == (none, None)
    assert 2 <= snapshot["nic"]["received"] < snapshot["nic"]["sent"]
    assert re.search(r"(?m)^alice .* 2 +5 +0 +0 +0$", text)


@pytest.mark.long
def test_ram_above_4_gib(tmp_path):
    changes = {'deps = ["front"]': 'deps = ["front"]\nparams = {sleeps = 1}\nmemory = "3G"'}
    with running(tmp_path, variant(HERE / "chain/together.toml", tmp_path, changes)) as run:
        run.wait_for("got 1309")
        snapshot = run.snapshot_when(lambda now: True)
    assert snapshot["by_name"]["client"]["memory_limit"] >> 30 == 3
    assert len(threads_of(snapshot, "client")) == 1


@pytest.mark.long
def test_a_thousand_components(tmp_path):
    def all_sleep(snapshot):
        sleepers = [each for each in snapshot["threads"] if each["component"].startswith("sleep")]
        return [each["state"] for each in sleepers] == ["blocked"] * 1000

    with running(tmp_path, "busy/crowd.toml") as run:
        run.snapshot_when(all_sleep)
        text = run.status().stdout
    assert len(re.findall(r"(?m)^sleeper-\d+ +running +1 ", text)) == 1000
