"""Directed tests of the kernel's checks, on the host, and the proof that each check has one."""

import re
from pathlib import Path

import pytest

from tests.kernel.hosted import CFLAGS, HOST, KERNEL_FILES, needs_x86, sources
from tests.kernel.mutants import PRELUDE, instrument, make_optional, operands, passes
from tests.kernel.steps import STEPS
from tests.support import ROOT, compile_host_c, run_host_c

pytestmark = needs_x86

SUITES = sorted((ROOT / HOST).glob("test_*.c"))
SOURCES = sources("directed.c", "settling.c", "upcall_world.c", *(suite.name for suite in SUITES))
MUTATED = ["memory", "page_table", "capability", "component", "thread", "core", "cores"]
MUTATED += ["device", "machine", "sync", "upcall", "flat", "mapping"]
# No case can tell these from the kernel.
UNOBSERVABLE = [
    # Copies a second word, which only an endpoint uses.
    ("capability", "original->type == CAPABILITY_ENDPOINT", True),
    # Fills a slot without emptying it first, where that has no gate entry or tag to clear.
    ("capability", "table->slots[slot].type != CAPABILITY_ENDPOINT", False),
    # Releases an address that has no record.
    ("component", "component->gate_table", True),
    # Only a shortcut: the thread that the kernel last saw passes the checks behind it.
    ("sync", "id != core->thread->id", True),
    # Only a shortcut too: the search for a component ends at once if there is one.
    ("sync", "core->component", False),
]
UNTRIED_SETTLING = re.compile(r"^ +cores?_\w*settle\(", re.MULTILINE)


def test_directed_cases():
    # The compiler reports a case that is left out of its suite's list.
    written = [name for suite in SUITES for name in re.findall(r"TEST\((\w+)", suite.read_text())]
    passed = re.findall(r"^passed (\w+)$", run_host_c(SOURCES, cflags=CFLAGS), re.MULTILINE)
    assert sorted(passed) == sorted(written)


def test_a_case_fails_without_each_step_between_cores(tmp_path):
    texts = {}
    for number, (file, function, step, _) in enumerate(STEPS):
        path = Path("kernel", file)
        source = texts.get(path) or PRELUDE + (ROOT / path).read_text()
        texts[path] = make_optional(source, function, step, number)
    for path, source in texts.items():
        assert not UNTRIED_SETTLING.search(source), path
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(source)
    changed = [tmp_path / path if path in texts else path for path in SOURCES]
    program = compile_host_c(changed, include=[tmp_path], cflags=CFLAGS)

    assert passes(program, 2 * len(STEPS))
    assert [row for number, row in enumerate(STEPS) if passes(program, 2 * number, row[-1])] == []


@pytest.mark.long
def test_a_case_fails_when_any_operand_of_a_condition_is_forced(tmp_path, capsys):
    mutants = []
    replaced = {}
    for name in MUTATED:
        path = next(file for file in KERNEL_FILES if file.stem == name)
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
    assert survivors == UNOBSERVABLE, "\n".join(map(str, survivors))
