"""The scheduler's data structures, under sanitizers."""

import pytest

from tests.support import run_host_c


def test_heap():
    assert run_host_c(["tests/components/sched/realtime/host/heap.c"]) == "100000 steps\n"


@pytest.mark.parametrize("policy", ["fixed_priority", "edf"])
def test_policy(policy):
    sources = [f"components/sched/{name}.c" for name in (f"policies/{policy}", "state/heap")]
    output = run_host_c(["tests/components/sched/realtime/host/policy.c", *sources], args=[policy])
    assert output == "100000 steps\n"
