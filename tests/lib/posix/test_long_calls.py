"""A long call on a file holds up no thread that uses something else."""

import re

from tests.support import run_system

# Each of the calls takes many times as long.
MOST_INSTRUCTIONS = 100_000


def test_an_urgent_thread_waits_for_one_step_and_sees_no_half_write():
    result = run_system("tests/lib/posix/long_calls.toml", icount=True)
    assert "[calls] all passed" in result.console
    delays = dict(re.findall(r"(\w+) delays by (\d+)", result.console))
    assert len(delays) == 10
    assert all(0 < int(delay) < MOST_INSTRUCTIONS for delay in delays.values()), delays
    # Pages go back in runs, as they came. One at a time, that would cost more than writing them.
    costs = {
        name: int(cost) for name, cost in re.findall(r"(\w+) del.*takes (\d+)", result.console)
    }
    assert max(costs["truncate"], costs["punch"]) < costs["write"] / 2, costs
