"""QEMU's `fxrstor` keeps the x87 unit's pointers, as the restores of AMD's CPUs before Zen do."""

import pytest

from tests.support import run_system


@pytest.mark.parametrize("cpu", ["max", "Opteron_G3"], ids=["xrstor", "fxrstor"])
def test_a_thread_finds_no_address_of_the_thread_before_it(cpu):
    result = run_system("tests/system/hardware/x87_pointers.toml", cpu=cpu, icount=True)
    assert "[looker] instruction 0, operand 0\n" in result.console
    assert result.status == 0
