"""Which CPU state a program's own instructions use, so that its crossings can skip the rest.

Unlike the scan, this follows the instructions as they were compiled.
"""

import os
from dataclasses import dataclass

from iced_x86 import (
    CpuidFeature,
    Decoder,
    Instruction,
    Mnemonic,
    OpCodeOperandKind,
    Register,
)

from binscan.elf import ElfFile, Extent

# The code that guards the state, and the part of libc that has it guarded when it is needed.
_UNCOUNTED_SECTIONS = (".janus.crossing", ".janus.wide")

_LEGACY_FEATURES = {
    CpuidFeature.FPU,
    CpuidFeature.FPU287,
    CpuidFeature.FPU387,
    CpuidFeature.MMX,
    CpuidFeature.D3NOW,
    CpuidFeature.FXSR,
}
_LEGACY_MNEMONICS = {Mnemonic.WAIT, Mnemonic.IRET, Mnemonic.IRETD, Mnemonic.IRETQ}
_MXCSR_MNEMONICS = {
    getattr(Mnemonic, name)
    for name in dir(Mnemonic)
    if name.endswith("MXCSR") or name.startswith(("XSAVE", "XRSTOR"))
}
# SSE and later sets have instructions on MMX registers too.
_MMX_OPERANDS = {OpCodeOperandKind.MM_REG, OpCodeOperandKind.MM_RM, OpCodeOperandKind.MM_OR_MEM}


@dataclass(frozen=True)
class Features:
    uses_fs: bool  # an FS-relative operand, or rdfsbase
    uses_legacy_state: bool  # x87, MMX, fxsave, fxrstor or iret
    uses_mxcsr: bool = False  # it loads or stores MXCSR, other than as legacy state


def program_features(path: str | os.PathLike[str]) -> Features:
    """Looks at the program's own code. Raises NotElfError as scan_file does."""
    elf = ElfFile(path)
    samples = {
        (instruction.code, instruction.segment_prefix): instruction
        for extent in _program_code(elf)
        for instruction in Decoder(64, elf.contents(extent))
    }.values()
    return Features(
        any(map(_uses_fs, samples)),
        any(map(_uses_legacy_state, samples)),
        any(each.mnemonic in _MXCSR_MNEMONICS for each in samples),
    )


def _program_code(elf: ElfFile) -> list[Extent]:
    if not elf.sections:
        return [segment for segment in elf.segments if segment.executable]
    return [
        each for each in elf.sections if each.executable and each.name not in _UNCOUNTED_SECTIONS
    ]


def _uses_fs(instruction: Instruction) -> bool:
    return instruction.segment_prefix == Register.FS or instruction.mnemonic == Mnemonic.RDFSBASE


def _uses_legacy_state(instruction: Instruction) -> bool:
    return (
        instruction.mnemonic in _LEGACY_MNEMONICS
        or not _LEGACY_FEATURES.isdisjoint(instruction.cpuid_features())
        or not _MMX_OPERANDS.isdisjoint(instruction.op_code().op_kinds())
    )
