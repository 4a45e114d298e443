"""Random system calls with every kind of capability, on the host.

host/ledger.c has what must hold throughout. A sample of the refused calls must change nothing.
"""

import pytest

from composer.host.layout import read_layout
from tests.kernel.hosted import CFLAGS, needs_x86, sources
from tests.support import ROOT, run_host_c

pytestmark = needs_x86


@pytest.mark.parametrize(
    ("seed", "calls"), [(1, 100_000), pytest.param(2, 1_500_000, marks=pytest.mark.long)]
)
def test_every_call_succeeds_and_fails_and_the_kernel_stays_sound(seed, calls):
    output = run_host_c(sources("arguments.c", "fuzz.c"), cflags=CFLAGS, args=[seed, calls])
    rows = [[int(word) for word in line.split()] for line in output.splitlines()]
    layout = read_layout(["kernel/abi/syscall.h"], [ROOT])
    assert [number for number, _, _ in rows] == list(range(layout["SYS_FIRST"], layout["SYS_END"]))
    assert [number for number, successes, _ in rows if not successes] == []
    assert [number for number, _, failures in rows if not failures] == [layout["SYS_ABORT"]]
