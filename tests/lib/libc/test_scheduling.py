"""The C library's priorities and owners under icount, and its locks on cores that run at once."""

import pytest

from tests.lib.patina.systems import checks_in
from tests.support import run_system, variant


@pytest.fixture(scope="module")
def result(mpk):
    return run_system("tests/lib/libc/urgency.toml", mpk=mpk, icount=True)


@pytest.mark.parametrize("check", checks_in("tests/lib/libc/urgency"))
def test_check_passes(result, check):
    assert f"[urgency] passed {check}\n" in result.console


@pytest.mark.parametrize("rounds", [300, pytest.param(3000, marks=pytest.mark.long)])
def test_parallel_cores(tmp_path, mpk, rounds):
    spec = variant("tests/lib/libc/parallel.toml", tmp_path, {"300": str(rounds)})
    result = run_system(spec, mpk=mpk, timeout=300)
    assert result.status == 0
    assert f"passed {rounds} rounds\n" in result.console
