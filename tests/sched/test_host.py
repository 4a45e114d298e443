"""The scheduler's heap and policy against simple oracles, under sanitizers."""

import pytest

from tests.support import run_host_c


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("part", ["timeouts", "fixed_priority"])
def test_it_agrees_with_its_oracle(part, seed):
    output = run_host_c([f"tests/sched/host/{part}.c"], args=[seed])
    assert int(output.removesuffix(" steps\n")) > 100_000
