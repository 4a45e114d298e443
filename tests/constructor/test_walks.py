"""What happens as the last component becomes ready or ends, and when many end at once."""

import re

import pytest

from tests.constructor.specs import entry, read_spec, write_spec
from tests.support import run_system


def crowd(priority):
    return {"name": "crowd", "img": "./usher", "count": 60, "priority": priority}


def napper(name, priority, **keys):
    return {"name": name, "img": "./napper", "deps": ["host"], "priority": priority, **keys}


def play(folder, program, params, *others, icount=True, timeout=20, last=False):
    host = entry(read_spec("walks.toml"), program) | {"name": "host", "params": params}
    spec = write_spec({"components": [*others, host] if last else [host, *others]}, folder)
    result = run_system(spec, icount=icount, timeout=timeout)
    assert result.status == 0
    return result.console


def test_the_last_main_can_be_revoked_as_it_ends(tmp_path):
    console = play(tmp_path, "usher", {"scene": "revoke"}, crowd(35), napper("napper", 40))
    assert "[host] revoked with 0, across the nap's end\n" in console


def test_a_thread_can_be_revoked_as_it_begins_a_request(tmp_path):
    naps = {"naps": 500}
    console = play(tmp_path, "usher", {"scene": "sweep"}, napper("napper", 40, params=naps))
    assert "[host] revoked 500 times\n" in console


def test_a_main_that_starts_during_the_last_look_is_awaited(tmp_path):
    late = napper("late", 40, start=False, params={"says": "awake"})
    console = play(tmp_path, "usher", {"scene": "create", "hurries": 1}, late)
    assert "[host] late is loading\n" in console
    assert "[late] awake\n" in console


def expect_store_is_awaited(folder, params, **keys):
    store = {"name": "store", "img": "./store", "priority": 10, **keys}
    console = play(folder, "gatecrasher", params, store)
    assert "[host] the store is ready\n" in console


def test_a_creation_before_the_last_start_is_awaited(tmp_path):
    expect_store_is_awaited(tmp_path, {}, start=False)


def test_a_restart_before_the_last_start_is_awaited(tmp_path):
    expect_store_is_awaited(tmp_path, {"crashes": 1}, on_fault="restart")


def test_the_system_ends_after_a_load_that_fails(tmp_path):
    late = napper("late", 40, start=False, memory="12K")
    assert "[host] late is loading\n" in play(tmp_path, "usher", {"scene": "create"}, late)


@pytest.mark.long
def test_a_reconnection_revokes_no_call(tmp_path):
    """The crowd comes first among the store's clients, which leaves the host time to call."""
    store = {"name": "store", "img": "./store", "priority": 10}
    idlers = crowd(20) | {"name": "a-crowd", "deps": ["store"], "count": 200, "start": False}
    console = play(tmp_path, "latecomer", {}, store, idlers, icount=False, timeout=240, last=True)
    assert re.search(r"\] [1-9]\d* rounds were early, and 0 calls revoked\n", console)


@pytest.mark.long
def test_delegating_a_thread_that_can_run_takes_nothing_away(tmp_path):
    """That would interrupt each busy core, as would each look at a stopped component's threads."""
    console = play(tmp_path, "bystander", {}, icount=False)
    assert int(re.search(r"(\d+) interrupts in 100 ", console)[1]) < 10


def test_no_early_notice_is_skipped(tmp_path):
    first, last = [napper("lowest", 10), napper("first", 10)], napper("highest", 10)
    console = play(tmp_path, "watcher", {}, *first, crowd(10), last)
    assert "[host] 3 early notices\n" in console
