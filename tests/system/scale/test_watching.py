"""The host's tools read tables whose lengths the system has chosen."""

import pytest

from tests.composer.debug.runs import running
from tests.system.scale.systems import spec_of

THREADS = 60000


def has_fallen_asleep(snapshot):
    threads = [each for each in snapshot["threads"] if each["component"] == "equal"]
    return [(each["state"], each["id"] > THREADS) for each in threads] == [("blocked", True)]


@pytest.mark.long
def test_status_and_gdb_see_a_thread_with_a_high_id(tmp_path):
    spec = spec_of(tmp_path, hub={}, filler={"count": 100, "threads": THREADS // 100}, equal={})
    with running(tmp_path, spec, "--gdb-port=0") as run:
        frames = run.gdb("break serve_hub_visit", "continue", "backtrace", "delete", "detach")[2]
        assert "serve_hub_visit" in frames and "janus_init" in frames
        snapshot = run.snapshot_when(has_fallen_asleep)
    row = snapshot["by_name"]["equal"]
    assert (row["state"], row["threads"]) == ("running", 1)
    assert 0 < row["memory_used"] <= row["memory_limit"]
    assert snapshot["by_name"]["filler-99"]["state"] == "stopped"
