"""Whatever a Linux program or its pager does, it ends in words and reaches nobody else."""

import re

import pytest

from composer.host.layout import read_layout
from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import (
    HERE,
    entry,
    fault_of,
    instance,
    lines_of,
    program,
    write_spec,
)
from tests.support import ROOT, booted, run_system, variant

pytestmark = needs_x86
both_ways = pytest.mark.parametrize("mpk", [True, False], ids=["gates", "no-mpk"])

ABI = read_layout(["gates/state.h", "kernel/abi/flat.h"], [ROOT])
OWN = ABI["FIRST_COMPONENT_KEY"] << ABI["KEY_SHIFT"]
SCB_VIEW = OWN + ABI["KEY_BYTES"] + ABI["SCBS_ADDRESS"]
NEIGHBOUR = OWN + (1 << ABI["KEY_SHIFT"])
KERNEL = 0xFFFFFFFF80100000
DENIED = "denied by the page table"
NOT_THERE = [ABI[f"{name}_ADDRESS"] for name in ("GATES", "SCBS", "RECORDS", "DCBS")] + [NEIGHBOUR]

ENDINGS = [
    ("write_there", 0, "write to 0x0: null pointer"),
    ("abort", 0, "abort"),
    ("write_code", 0, rf"write to \w+: {DENIED}"),
    ("run_data", 0, rf"jump to \w+: {DENIED}"),
    ("write_protected", 0, rf"write to \w+: {DENIED}"),
    ("read_hidden", 0, r"read of \w+: not mapped"),
    ("read_unmapped", 0, r"read of \w+: not mapped"),
    ("old_system_call", 0, "general protection.*"),
    ("fast_system_call", 0, "general protection.*|invalid instruction"),
    ("call_at_the_end", 0, f"jump to {ABI['FLAT_END']:#x}: .*"),
    ("jump_there", ABI["CALLGATE_ADDRESS"], r"jump to \w+: not mapped"),
    ("read_there", KERNEL, rf"read of \w+: {DENIED}"),
    ("read_there", 1 << 47, "general protection.*"),
    ("write_there", SCB_VIEW, rf"write to \w+: {DENIED}"),
    ("write_there", OWN + ABI["FILE_AREA"], rf"write to \w+: {DENIED}"),
]
ENDINGS_WITH_KEYS = [
    *(("read_with_all_rights", address, r"read of \w+: not mapped") for address in NOT_THERE),
    ("write_with_all_rights", SCB_VIEW, rf"write to \w+: {DENIED}"),
    ("deny_itself", 0, r"read of \w+: denied by its protection key"),
]


@both_ways
def test_hostile_programs_end_only_themselves(tmp_path, mpk):
    file = program("endings")
    endings = ENDINGS + (ENDINGS_WITH_KEYS if mpk else [])
    spec = write_spec(
        tmp_path,
        entry("sched", params={"quantum_us": 100}),
        *(
            instance(f"{act}-{number}", file, act, hex(address), cores=[number % 2], memory="1M")
            for number, (act, address, _) in enumerate(endings)
        ),
        *(instance(f"state-{n}", file, "change_cpu_state", str(n + 1)) for n in range(2)),
        instance("rights", file, "use_linux_rights"),
        instance("overflow", file, "overflow", memory="10M"),
        instance("asker", file, "ask_for_more", hex(OWN)),
        instance("failure", file, "fail"),
        entry("hello", img="hello"),
    )

    console = run_system(spec, mpk=mpk, cpu="max").console
    for number, (act, _, fault) in enumerate(endings):
        assert re.fullmatch(fault, fault_of(console, f"{act}-{number}") or ""), (act, number)
    assert re.search(r"write_there-0: fault: .*\njanus:   at 0x40\w{4}$", console, re.M)
    assert fault_of(console, "overflow").endswith("stack overflow")
    assert lines_of(console, "state-0") == lines_of(console, "state-1") == ["wrong: 0", "survived"]
    assert lines_of(console, "rights") == (["++local: 1", "survived"] if mpk else [])
    asked = lines_of(console, "asker")
    assert [line for line in asked if line.startswith("linux: ")] == [
        "linux: the program's call of socket is not supported yet, and gets ENOSYS",
        "linux: the program's system call 4000 is unknown, and gets ENOSYS",
        "linux: the program's call of fork is not supported yet, and gets ENOSYS",
    ]
    results = [int(line.split()[-1]) for line in asked if line.startswith("RAW")]
    assert results == [-38] * 6 + [-12, -12, -14, 0, -38]
    assert "janus: failure has ended with status 3\n" in console
    assert lines_of(console, "hello") and not fault_of(console, "pager")


@both_ways
def test_memory_is_its_own_and_comes_back(tmp_path, mpk):
    """The keeper checks the machine's free memory, and at last destroys the pager."""
    changes = {"/sbin/ldconfig": str(program("endings"))}
    with booted(variant(HERE / "memory.toml", tmp_path, changes), mpk=mpk) as system:
        system.wait_for(r"^\[keeper\] memory is level")
        system.wait_for(r"^\[toucher\] linux: the pager has ended")
        lines = lines_of(system.console, "glutton")
    ends = [number for number, line in enumerate(lines) if line.startswith("linux: ")]
    said = 'linux: out of memory: the program needs more than its "memory" of 2048K'
    assert {lines[end] for end in ends} == {said}
    (most,) = {lines[end - 1] for end in ends}
    assert len(ends) == 3 and 1600 <= int(most.removeprefix("has ").removesuffix("K")) < 2048


def test_each_restart_has_all_of_its_memory_again(tmp_path):
    glutton = instance("glutton", program("endings"), "use_all_memory", on_fault="restart")
    with booted(write_spec(tmp_path, glutton)) as system:
        ends = [system.wait_for(r"has (\d+)K\n.*out of memory", count=n)[1] for n in (1, 2, 3)]
    assert len(set(ends)) == 1


@both_ways
def test_a_hostile_pager_reaches_only_its_callers_programs(tmp_path, mpk):
    changes = {"/sbin/ldconfig": str(program("mappings"))}
    result = run_system(variant(HERE / "rogue_pager.toml", tmp_path, changes), mpk=mpk)
    passed = {"outside_any_call", "for_a_native_caller", "beyond_the_program", "with_other_slots"}
    assert set(lines_of(result.console, "pager")) == {f"passed {name}" for name in passed}
    # The pager has tried to make all of their file writable, and the first has written to it.
    for name in ("first", "second"):
        changed = [line for line in lines_of(result.console, name) if "*changed" in line]
        assert changed == ["*changed: 9", "++*changed: 10", "*changed: 9"]
    assert result.status == 0


@both_ways
def test_two_cores_page_one_space_and_keep_no_stale_entry(mpk):
    result = run_system(HERE / "racer.toml", mpk=mpk)
    assert lines_of(result.console, "racer") == ["passed moves_are_seen", "passed both_at_once"]
    assert result.status == 0
