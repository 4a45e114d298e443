"""Directed tests of the kernel's checks, on the host, and the proof that each check has one."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.kernel.hosted import CFLAGS, HOST, needs_x86, sources
from tests.kernel.mutants import instrument, operands
from tests.support import ROOT, compile_host_c, run_host_c

pytestmark = needs_x86

SUITES = sorted((ROOT / HOST).glob("test_*.c"))
SOURCES = sources("directed.c", *(suite.name for suite in SUITES))
MUTATED = ["memory", "page_table", "capability", "component", "thread", "core", "device", "machine"]


def test_directed_cases():
    written = [
        name
        for suite in SUITES
        for name in re.findall(r"^static void (\w+)\(void\)", suite.read_text(), re.MULTILINE)
        if name != "become_scheduler"
    ]
    passed = re.findall(r"^passed (\w+)$", run_host_c(SOURCES, cflags=CFLAGS), re.MULTILINE)
    assert sorted(passed) == sorted(written)


def passes(program, mutant):
    environment = {**os.environ, "MUTANT": str(mutant), "ASAN_OPTIONS": "symbolize=0"}
    done = subprocess.run([program], env=environment, capture_output=True, timeout=300)
    return done.returncode == 0


@pytest.mark.long
def test_a_case_fails_when_any_operand_of_a_condition_is_forced(tmp_path, capsys):
    mutants = []
    replaced = {}
    for name in MUTATED:
        path = Path(f"kernel/{name}.c")
        source = (ROOT / path).read_text()
        found = operands(source)
        assert found
        replaced[path] = tmp_path / path.name
        replaced[path].write_text(instrument(source, found, len(mutants) // 2))
        mutants += [(name, operand.text, value) for operand in found for value in (False, True)]
    program = compile_host_c([replaced.get(path, path) for path in SOURCES], cflags=CFLAGS)

    assert passes(program, len(mutants))
    survivors = [mutant for number, mutant in enumerate(mutants) if passes(program, number)]
    with capsys.disabled():
        print(f"\n{len(mutants) - len(survivors)} of {len(mutants)} kernel mutants fail a case")
    assert survivors == []
