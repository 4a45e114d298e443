"""Takes each step of the x87 guard out of an image in turn. The system's checks must then fail."""

import subprocess
from dataclasses import replace

import pytest
from elftools.elf.elffile import ELFFile
from iced_x86 import Decoder, Mnemonic

from composer.build import nasm
from composer.build.objects import OUR_INCLUDE
from composer.build.program import flat_file
from composer.host.toolchain import GCC, NASM
from tests.support import ROOT, build, run_system
from tests.system.floats.linux import needs_x86

SPEC = "tests/system/floats/floats.toml"
NOP, RET = b"\x90", b"\xc3"
# A function, and the instructions that go. With none named, it returns at once.
MUTANTS = [
    ("janus_call_kernel_with_care", "FNSTCW"),
    ("janus_call_kernel_with_care", "FNSTSW"),
    ("janus_wipe_x87", "FLDZ"),
    ("janus_wipe_x87", "FNINIT"),
    ("janus_serve", "FNINIT"),
    ("janus_set_float_environment", "FLDENV"),
    ("janus_borrow_x87", None),
    ("janus_give_back_x87", None),
    ("janus_guard_x87_in_calls", None),
]
# Only a real x87 unit needs these.
HOST_MUTANTS = [
    ("janus_wipe_x87", "FNCLEX"),
    ("janus_wipe_x87", "EMMS"),
    ("janus_set_float_environment", "FNCLEX"),
]


def mutated(program, content, function, mnemonic):
    """`content` has the program's code at offsets that equal its addresses."""
    code = bytearray(content)
    with program.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab").get_symbol_by_name(function)
    for start, size in ((each["st_value"], each["st_size"]) for each in symbols or ()):
        for instruction in Decoder(64, bytes(code[start : start + size]), ip=start):
            if mnemonic and instruction.mnemonic == getattr(Mnemonic, mnemonic):
                code[instruction.ip : instruction.next_ip] = NOP * instruction.len
        if not mnemonic:
            code[start : start + 1] = RET
    return bytes(code)


@pytest.mark.long
@pytest.mark.parametrize(("function", "mnemonic"), MUTANTS)
def test_the_checks_notice(tmp_path, function, mnemonic):
    built = build(SPEC)
    original = image = built.image.read_bytes()
    for program in (built.programs[name] for name in ("wide", "borrower", "lender", "halver")):
        flat = flat_file(program).read_bytes()
        image = image.replace(flat, mutated(program, flat, function, mnemonic))
    assert image != original
    (tmp_path / "mutant.img").write_bytes(image)
    result = run_system(SPEC, built=replace(built, image=tmp_path / "mutant.img"))
    assert result.status != 0


@needs_x86
def test_the_guard_works_on_a_real_unit_and_needs_each_step(tmp_path):
    source, program = ROOT / "lib/runtime/crossing.asm", tmp_path / "guard"
    nasm.prepare_includes(source, OUR_INCLUDE, tmp_path)
    include = [f"-I{folder}" for folder in (*OUR_INCLUDE, tmp_path)]
    subprocess.run([NASM, "-felf64", *include, source, "-o", tmp_path / "crossing.o"], check=True)
    files = [ROOT / "tests/system/floats/host/guard.c", tmp_path / "crossing.o"]
    subprocess.run([GCC, "-O2", "-fPIE", "-pie", *include, *files, "-o", program], check=True)
    assert subprocess.run([program]).returncode == 0
    original = program.read_bytes()
    for mutant in HOST_MUTANTS:
        program.write_bytes(mutated(program, original, *mutant))
        assert subprocess.run([program], cwd=tmp_path).returncode != 0, mutant
