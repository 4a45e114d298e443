"""A signal is sent at every instruction of the gates, and of an upcall's own entry and resume.

upcalls/target checks each round: the handler runs once and at once, outside the gates, sees nothing
of the server's, and leaves everything as it was. QEMU's log says where the timer really struck.
"""

import re
from dataclasses import replace
from functools import cache

import pytest
from elftools.elf.elffile import ELFFile
from iced_x86 import Decoder, Mnemonic

from tests.gates.gate_code import ABI, NOP, gate_code, read_symbols
from tests.gates.preemption import straight_run
from tests.support import ROOT, build, run_system, variant

SPEC = "tests/gates/upcalls/sweep.toml"
SWEEPS = re.findall(r" SWEEP\((\w+)\);", (ROOT / "tests/gates/upcalls/target/main.c").read_text())
APART = """
[[address_spaces]]
name = "apart"
components = ["dirty"]
"""
TIMER = ABI["VECTOR_FIRST_LINE"] + ABI["LINE_TIMER"]
STRIKE = re.compile(rf" v={TIMER:02x} e=\w+ i=0 cpl=3 IP=\w+:(\w+) ")


def finished(result):
    return re.findall(r"^\[target\] (\w+): \d+ rounds$", result.console, re.MULTILINE)


def sweep(spec, folder, **options):
    log = folder / "interrupts"
    result = run_system(spec, icount=True, extra_arguments=("-d", "int", "-D", log), **options)
    assert (finished(result), result.status) == (SWEEPS, 0), result.console
    with log.open() as lines:
        struck = {int(found[1], 16) for line in lines if (found := STRIKE.search(line))}
    log.unlink()
    return struck


@cache
def runtime_code(name):
    """A function of lib/runtime/upcall.asm: its bytes, and its instructions by their offsets."""
    program = build(SPEC).programs["target"]
    symbols = read_symbols(program)
    with program.open("rb") as file:
        text = ELFFile(file).get_section_by_name(".janus.crossing").data()
    code = text[symbols[name] : symbols[f"{name}.end"]]
    return code, list(Decoder(64, code, ip=symbols[name]))


def assert_covers_the_upcall(struck):
    offsets = {address % (1 << ABI["KEY_SHIFT"]) for address in struck}
    code = [*runtime_code("janus_upcall_now")[1], *runtime_code("janus_upcall_entry")[1]]
    # Only a CPU without AVX runs this.
    assert [each.mnemonic for each in code if each.ip not in offsets] == [Mnemonic.FXSAVE64]


def test_by_gate(tmp_path):
    struck = sweep(SPEC, tmp_path)
    for gate in ("callgate", "return_gate", "answer_gate"):
        assert set(straight_run(gate)) <= struck, gate
    labels = gate_code().labels
    assert {labels["call_by_kernel"], labels["call_by_kernel.returned"]} <= struck
    assert_covers_the_upcall(struck)


@pytest.mark.long
def test_through_the_kernel(tmp_path):
    spec = variant(SPEC, tmp_path, {'deps = ["dirty"]\n': f'deps = ["dirty"]\n{APART}'})
    assert gate_code().labels["call_by_kernel.returned"] in sweep(spec, tmp_path)


@pytest.mark.long
def test_without_keys(tmp_path):
    assert_covers_the_upcall(sweep(SPEC, tmp_path, mpk=False))


def without_range(name):
    """The page's header tells the kernel how to get a thread out of a gate."""
    page, (offset, size) = gate_code().page, ABI.fields["gates_header"][name]
    return page, page[:offset] + bytes(size) + page[offset + size :]


def without_instruction(function, text, occurrence=0):
    code, instructions = runtime_code(function)
    each = [each for each in instructions if re.fullmatch(text, f"{each:n}")][occurrence]
    start = each.ip - instructions[0].ip
    return code, code[:start] + NOP * each.len + code[start + each.len :]


SETS_A_FLAG = r"mov byte \[r..\+\w+\],1"
MUTANTS = {
    "after_return": (without_range, "after_return"),
    "after_answer": (without_range, "after_answer"),
    "kernel_call": (without_range, "kernel_call"),
    "filling before a resume": (without_instruction, "janus_upcall_entry", SETS_A_FLAG, 1),
    "filling before an upcall": (without_instruction, "janus_upcall_now", SETS_A_FLAG),
    "setting the thread pointer": (without_instruction, "janus_upcall_entry", r"call 0\w+", 1),
    "restoring the FS base": (without_instruction, "janus_upcall_entry", r"call 0\w+", 2),
}


@pytest.mark.long
@pytest.mark.parametrize("name", MUTANTS)
def test_the_sweep_fails_without(name, tmp_path):
    make, *arguments = MUTANTS[name]
    original, mutant = make(*arguments)
    built, image = build(SPEC), tmp_path / "mutant.img"
    assert built.image.read_bytes().count(original) == 1
    image.write_bytes(built.image.read_bytes().replace(original, mutant))
    result = run_system(SPEC, icount=True, built=replace(built, image=image))
    assert result.status != 0 and finished(result) != SWEEPS
