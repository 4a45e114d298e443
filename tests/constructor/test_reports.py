"""What the constructor says about the faults of director/crashes.c."""

import re

import pytest

from tests.constructor.specs import FOLDER

ADDRESS = "0x[0-9a-f]+"
PROTECTION = "general protection: a privileged instruction, or a malformed address"
OVERFLOW = f"(read of|write to) {ADDRESS}: stack overflow"
CAUSES = {
    "read_null": "read of 0x0: null pointer",
    "write_null": "write to 0x8: null pointer",
    "read_unmapped": f"read of {ADDRESS}: not mapped",
    "write_code": f"write to {ADDRESS}: denied by the page table",
    "read_kernel": "read of 0xfffffffffffff000: (not mapped|denied by the page table)",
    "run_data": f"jump to {ADDRESS}: denied by the page table",
    "call_null": "jump to 0x0: null pointer",
    "divide_by_zero": "division by zero, or overflow in a division",
    "single_step": "debug trap",
    "break_point": "breakpoint",
    "invalid_instruction": "invalid instruction",
    "halt_cpu": PROTECTION,
    "write_port": PROTECTION,
    "raise_interrupt": PROTECTION,
    "load_bad_segment": PROTECTION,
    "read_non_canonical": PROTECTION,
    # QEMU's emulator raises the second where a CPU raises the first.
    "push_non_canonical": f"(non-canonical address on the stack|{PROTECTION})",
    "x87_exception": "x87 floating-point exception",
    "call_abort": "abort",
    "fail_assertion": "abort",
    "raise_signal": "abort",
    "call_leaf": "read of 0x0: null pointer",
    "call_leaf_by_pointer": "read of 0x0: null pointer",
    "recurse": OVERFLOW,
    "recurse_in_large_frames": OVERFLOW,
    "frame_beyond_the_guard": OVERFLOW,
    "frame_beyond_the_component": OVERFLOW,
    "huge_alloca": OVERFLOW,
    "negative_array_length": OVERFLOW,
}
MAX_FRAMES = 24
SOURCE = (FOLDER / "puppet/crashes.c").read_text().splitlines()


def reports(console):
    """The constructor's lines after each of the director's announcements."""
    parts = re.split(r"(?m)^\[director\] next: (\w+)\n", console)[1:]
    return {
        name: re.findall(r"(?m)^janus: (.*)$", text)
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def frames_in_source(lines):
    pattern = rf"  at mortal\+{ADDRESS} in (\w+) \(\S*puppet/crashes\.c:(\d+)\)"
    return [(found[1], int(found[2])) for line in lines if (found := re.fullmatch(pattern, line))]


@pytest.fixture(params=["a_callers_thread", "main", "a_pthread"])
def crashes(played, request):
    found = reports(played[f"crashes_on_{request.param}"])
    assert found.keys() == CAUSES.keys()
    return found


def test_the_first_line_names_component_and_cause(crashes):
    for name, (first, *rest) in crashes.items():
        assert re.fullmatch(rf"mortal: fault: {CAUSES[name]} \(thread \d+\)", first), name
        assert all(line.startswith("  at ") for line in rest), name


def test_the_backtrace_has_each_function_once_with_its_line(crashes):
    for name, lines in crashes.items():
        if name.startswith("recurse"):
            continue
        frames = frames_in_source(lines)
        leaf = ["leaf"] if name.startswith("call_leaf") else []
        assert [function for function, _ in frames] == [*leaf, name, "crash"]
        assert f"({name}," in SOURCE[frames[-2][1] - 1]
        assert "crashes[which]()" in SOURCE[frames[-1][1] - 1]


def test_a_long_backtrace_is_cut(crashes):
    assert [name for name, _ in frames_in_source(crashes["recurse"])] == ["recurse"] * MAX_FRAMES


def test_a_trespass_names_its_victim(played, mpk):
    found = reports(played["trespassers_fault"])
    why = "denied by its protection key" if mpk else "not mapped"
    assert re.match(rf"mortal: fault: read of {ADDRESS} in phoenix: {why} ", found["read"][0])
    assert re.match(rf"mortal: fault: write to {ADDRESS} in phoenix: {why} ", found["write"][0])


def test_a_forged_frame_prints_nothing_of_anothers(played):
    traces = {
        name: lines[2:] for name, lines in reports(played["forged_frames_end_the_trace"]).items()
    }
    own = ["  at 0x5a5a5a5a5a5a5a5a"]
    assert traces == {"own": own, "foreign": [], "unmapped": [], "wrapping": []}


def test_a_component_faults_once(played):
    assert played["threads_that_crash_together_make_one_fault"].count(": fault: ") == 1


def test_reports_are_not_mixed(played):
    names = re.findall(r"(?m)^janus: +(?:at )?(\w+)[:+]", played["components_crash_together"])
    assert sorted(names, key=names.index) == names
    assert names.count("mortal") == names.count("phoenix") == 1 + MAX_FRAMES
