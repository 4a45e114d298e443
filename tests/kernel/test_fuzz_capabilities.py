"""Random system calls with every kind of capability, on the host.

host/ledger.c has what must hold throughout. A sample of the refused calls must change nothing.
"""

from pathlib import Path

import pytest

from composer.host.layout import read_layout
from tests.kernel.hosted import CFLAGS, needs_x86, sources
from tests.kernel.mutants import PRELUDE, make_optional, passes
from tests.support import ROOT, compile_host_c, run_host_c

pytestmark = needs_x86

SOURCES = sources("arguments.c", "fuzz.c", "upcall_audit.c")
# In kernel/upcall.c: a function, and the start of a statement of its.
UPCALL_STEPS = [
    ("await_return", "thread->dcb->frames[0].component ="),
    ("deliver", "target->upcall->is_full ="),
    ("deliver_interruption", "registers->rcx ="),
    ("deliver_interruption", "registers->r11 ="),
    ("upcall_resume", "registers->cs ="),
    ("upcall_resume", "registers->ss ="),
    ("upcall_resume", "registers->rflags ="),
    ("upcall_interrupt", "interrupt(core"),
]


@pytest.mark.parametrize(
    ("seed", "calls"), [(1, 100_000), pytest.param(2, 1_500_000, marks=pytest.mark.long)]
)
def test_every_call_succeeds_and_fails_and_the_kernel_stays_sound(seed, calls):
    output = run_host_c(SOURCES, cflags=CFLAGS, args=[seed, calls])
    rows = [[int(word) for word in line.split()] for line in output.splitlines()]
    layout = read_layout(["kernel/abi/syscall.h"], [ROOT])
    assert [number for number, _, _ in rows] == list(range(layout["SYS_FIRST"], layout["SYS_END"]))
    assert [number for number, successes, _ in rows if not successes] == []
    assert [number for number, _, failures in rows if not failures] == [layout["SYS_ABORT"]]


@pytest.mark.long
def test_it_finds_an_upcall_that_is_lost_or_gives_too_much(tmp_path):
    original, changed = Path("kernel/upcall.c"), tmp_path / "upcall.c"
    source = PRELUDE + (ROOT / original).read_text()
    for number, (function, step) in enumerate(UPCALL_STEPS):
        source = make_optional(source, function, step, number)
    changed.write_text(source)
    files = [changed if path == original else path for path in SOURCES]
    program, run = compile_host_c(files, cflags=CFLAGS), ("1", "300000")

    assert passes(program, 2 * len(UPCALL_STEPS), *run)
    assert [row for n, row in enumerate(UPCALL_STEPS) if passes(program, 2 * n, *run)] == []
