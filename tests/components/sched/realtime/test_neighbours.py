"""Ceilings, budgets, deadlines and timeouts give nobody a way to take what is another's."""

from tests.components.sched.realtime.consoles import HERE, figures
from tests.support import ROOT, run_system, variant


def neighbour(part, priority, more="", name=None, sleepers=0):
    return f"""
[[components]]
name = "{name or part}"
img = "./neighbour"
deps = ["worker"]
priority = {priority}
threads = 64
memory = "16M"
params = {{part = "{part}", sleepers = {sleepers}}}
{more}
"""


def play(tmp_path, *neighbours, policy="fixed_priority"):
    changes = {
        "fixed_priority": str(policy),
        "# The tests put other neighbours here.": "".join(neighbours),
        "priority = 5\n": "priority = 5\nstart = false\n",
    }
    return run_system(variant(HERE / "neighbours.toml", tmp_path, changes), icount=True).console


def test_a_servers_ceiling_ends_with_the_server():
    console = run_system(HERE / "neighbours.toml", icount=True).console
    assert figures(console, "ceiling") == {"under": 50, "after": 5}


def test_a_tenant_out_of_budget_does_not_stall_a_servers_mutex(tmp_path):
    crowd = neighbour("crowd", 10, 'budget = "200us"\nperiod = "20ms"')
    console = play(tmp_path, crowd, neighbour("holder", 10), neighbour("latecomer", 40))
    assert figures(console, "holder")["waited_us"] < 400
    assert figures(console, "latecomer")["waited_us"] < 70


def test_deadlines_win_no_locks_under_fixed_priorities(tmp_path):
    counts = figures(play(tmp_path, neighbour("deadlines", 10)), "deadlines")
    assert counts["first"] > 50 and abs(counts["first"] - counts["second"]) <= 1


def test_sleepers_do_not_prolong_their_components_turn(tmp_path):
    spinners = [neighbour("spinner", 10, name=f"with-{n}", sleepers=n) for n in (40, 0)]
    console = play(tmp_path, *spinners, neighbour("bursts", 20))
    assert figures(console, "with-0")["waited_us"] < 5000


def test_a_users_policy_gets_every_sleeper_back(tmp_path):
    console = play(tmp_path, neighbour("sleepers", 3), policy=ROOT / "examples/policy/shares.c")
    assert figures(console, "sleepers")["first"] > 5


def test_a_locks_waiters_do_not_each_wait_a_round_of_those_that_went_before(tmp_path):
    assert figures(play(tmp_path, neighbour("queue", 10)), "queue")["waited_us"] < 1000
