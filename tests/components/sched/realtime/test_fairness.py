"""Locks and cores are had in turn, and unimportant threads delay an urgent one by a short step."""

import pytest

from tests.components.sched.realtime.consoles import HERE, console_of, figures, passed
from tests.support import run_system, variant

POLICIES = pytest.mark.parametrize("policy", ["fixed_priority", "edf"])
QUANTUM_US = 200


def test_every_kind_of_lock_is_had_in_turn(mpk):
    assert len(passed(console_of("queuer.toml", mpk))) == 6 * 4 + 4 + 2


def test_locks_hold_under_random_use_on_four_cores(mpk):
    result = run_system(HERE / "jostler.toml", mpk=mpk, timeout=180)
    assert result.status == 0
    assert figures(result.console, "jostler")["timeouts"] > 0


@POLICIES
def test_sched_fifo_and_ceilings(tmp_path, policy):
    spec = variant(HERE / "fifo.toml", tmp_path, {"fixed_priority": policy})
    assert len(passed(console_of(spec, True))) == 7


@POLICIES
@pytest.mark.parametrize("more", ["", ', fifo = "yes"', ', ceiling = "yes"'])
def test_equal_components_share_a_core_however_many_threads_they_have(tmp_path, policy, more):
    changes = {"fixed_priority": policy, "threads = 31": f"threads = 31{more}"}
    console = console_of(variant(HERE / "spinners.toml", tmp_path, changes), True)
    lone, crowd = figures(console, "lone"), figures(console, "crowd")
    assert lone["wait_us"] <= 2.2 * QUANTUM_US and crowd["wait_us"] <= 2.2 * QUANTUM_US
    assert min(lone["percent"], crowd["percent"]) >= (33 if "ceiling" in more else 48)


@POLICIES
def test_a_mob_delays_an_urgent_thread_by_a_short_step(tmp_path, policy):
    changes = {"[[components]]": f'[system]\npolicy = "{policy}"\n[[components]]'}
    delays = figures(
        console_of(variant(HERE / "mob.toml", tmp_path, changes), True, cores=1), "mob"
    )
    assert delays.keys() == {"at_once", "in_a_row", "chain"}
    assert max(delays.values()) <= 5000


def test_wakes_from_another_core_do_not_keep_interrupting_an_urgent_thread(tmp_path):
    spec = variant(HERE / "mob.toml", tmp_path, {"timeouts": "cores"})
    result = run_system(spec, timeout=180)
    assert result.status == 0
    assert figures(result.console, "mob")["interrupts"] <= 10
