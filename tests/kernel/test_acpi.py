"""The kernel's search for cores and timers, in made-up ACPI tables on the host."""

import re

import pytest

from tests.kernel.hosted import needs_x86
from tests.kernel.mutants import instrument, operands, passes
from tests.support import ROOT, compile_host_c, run_host_c

pytestmark = needs_x86

PARSER = ROOT / "kernel/x86/acpi.c"
CASES = ROOT / "tests/kernel/acpi/cases.c"
SOURCES = [CASES, "tests/kernel/acpi/firmware.c", "kernel/machine.c"]


def test_made_up_tables():
    passed = re.findall(r"^passed (\w+)$", run_host_c([PARSER, *SOURCES]), re.MULTILINE)
    assert passed == re.findall(r"^static void (\w+_\w+)\(void\)", CASES.read_text(), re.MULTILINE)


@pytest.mark.long
def test_a_case_fails_when_any_operand_of_a_condition_is_forced(tmp_path):
    found = operands(PARSER.read_text())
    (tmp_path / "acpi.c").write_text(instrument(PARSER.read_text(), found, 0))
    program = compile_host_c([tmp_path / "acpi.c", *SOURCES])
    mutants = [(operand.text, value) for operand in found for value in (False, True)]

    assert passes(program, len(mutants))
    assert [mutant for number, mutant in enumerate(mutants) if passes(program, number)] == []
