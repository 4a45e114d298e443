"""A flood costs its victim the instructions to drop it, and not its turns on the core."""

import re

import pytest

from tests.support import run_system


@pytest.mark.long
def test_a_flooding_neighbour_delays_a_server_little_more_than_a_busy_one():
    console = run_system("tests/lib/posix/inet/flooded.toml", icount=True).console
    costs = {name: int(cost) for name, cost in re.findall(r"beside a (\w+): (\d+)", console)}
    assert costs["flood"] < 2 * costs["loop"], costs
