"""What no emulator here can show, against models of the hardware. The TLB's is in tests/kernel."""

import re
from pathlib import Path

import pytest

from tests.kernel.hosted import needs_x86
from tests.kernel.mutants import PRELUDE, make_optional, passes
from tests.support import ROOT, compile_host_c, run_host_c

pytestmark = needs_x86

HOST = Path("tests/system/hardware/host")
DRIVER = "kernel/x86/apic.c"
MACHINE = "kernel/machine.c"
AROUND_DRIVER = [HOST / "apic_model.c", "kernel/x86/features.c", "kernel/x86/clock.c", MACHINE]
SUITES = {
    "apic": [DRIVER, *AROUND_DRIVER],
    "starting": ["kernel/boot/cores.c", MACHINE],
    "memory": ["kernel/boot/ram.c", "kernel/x86/paging.c", MACHINE],
    "power": ["constructor/platform/sleep_types.c"],
    "sleep": [],
    "random": [],
}
# What the cases do not reach is dropped, with the names that it needs.
CFLAGS = ["-ffunction-sections", "-Wl,--gc-sections"]
NEEDLESS_FOR_STARTING = "apic_enable sync_exit context_enter"
STEPS = [
    ("send", "cpu_fence"),
    ("send", "while"),
    ("apic_enable", "cpu_fence"),
    ("apic_enable", "write_register(APIC_SPURIOUS"),
    ("choose_mode", "return"),
    ("choose_mode", "msr_write(MSR_APIC_BASE, disabled);"),
    ("choose_mode", "msr_write(MSR_APIC_BASE, disabled | APIC_IS_ENABLED);"),
]


@pytest.mark.parametrize("suite", SUITES)
def test_cases(suite):
    cases = HOST / f"{suite}_cases.c"
    needless = [*NEEDLESS_FOR_STARTING.split(), "model_fence"] if suite == "starting" else []
    flags = [*CFLAGS, *(f"-Wl,--defsym={name}=do_nothing" for name in needless)]
    output = run_host_c([cases, *SUITES[suite]], cflags=flags)
    written = re.findall(r"RUN\((\w+)\)", (ROOT / cases).read_text())
    assert re.findall(r"^passed (\w+)$", output, re.MULTILINE) == written


def test_the_model_of_the_apic_fails_without_each_fence_and_step(tmp_path):
    source = PRELUDE + (ROOT / DRIVER).read_text()
    for number, step in enumerate(STEPS):
        source = make_optional(source, *step, number)
    (tmp_path / "apic.c").write_text(source)
    program = compile_host_c([HOST / "apic_cases.c", tmp_path / "apic.c", *AROUND_DRIVER])

    assert passes(program, 2 * len(STEPS))
    assert [step for number, step in enumerate(STEPS) if passes(program, 2 * number)] == []
