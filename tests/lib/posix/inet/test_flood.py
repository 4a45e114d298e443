"""A flood costs its victim the instructions to drop it, and not its turns on the core."""

import re

import pytest

from tests.support import run_system, variant


@pytest.mark.long
def test_a_flooding_neighbour_delays_a_server_little_more_than_a_busy_one(tmp_path):
    def instructions(floods):
        changes = {"floods = 1": f"floods = {floods}"}
        result = run_system(
            variant("tests/lib/posix/inet/flooded.toml", tmp_path, changes), icount=True
        )
        return int(re.search(r"they took (\d+)", result.console)[1])

    assert instructions(floods=1) < 2 * instructions(floods=0)
