"""What machine code and data show of the `long double` that they were compiled with."""

import re
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_RELOC_TYPE_x64
from iced_x86 import Decoder, Instruction, MemorySize, Mnemonic, OpKind, Register

from composer.build.long_double.types import has_long_double

_RECORDED_FLAGS = re.compile(rb"GNU C[^\0]* -m[^\0]*\0|'-fno-openmp'")
# A blank before the L, as in "50% Left", is text if a word goes on.
_CONVERSION = re.compile(rb"(?<!%)(?:%%)*%(?! L\w\w)[-+ #'0-9$*.]*L[aefgAEFG]")
_CONTROL = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f\x7f]")
_IMMEDIATE_BYTES = {OpKind.IMMEDIATE32: 4, OpKind.IMMEDIATE64: 8}
_THREAD_LOCAL = {ENUM_RELOC_TYPE_x64[f"R_X86_64_DTPOFF{bits}"] for bits in (32, 64)}
_RELOCATION_TYPE_OFFSET = 8
# With its integer bit, an exponent within 256 of zero, and padding.
_CONSTANT = rb".{7}[\x80-\xff].[\x3f\x40\xbf\xc0]\0{6}"
_SOME_CONSTANT = re.compile(rb"(?:.{16})*?" + _CONSTANT, re.DOTALL)
_ONLY_CONSTANTS = re.compile(rb"(?:\0{16})*(?:%b(?:\0{16})*)+" % _CONSTANT, re.DOTALL)
_DOUBLES = {MemorySize.FLOAT64, MemorySize.PACKED128_FLOAT64, MemorySize.PACKED256_FLOAT64}
_X87_NUMBERS = {Mnemonic.FLD, Mnemonic.FILD, Mnemonic.FLD1}
_X87_LOADS = {*_X87_NUMBERS, Mnemonic.FLDZ}
_X87_STORES = {Mnemonic.FSTP, Mnemonic.FISTP, Mnemonic.FISTTP}


class Code:
    """An object file."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._elf: Any = ELFFile(BytesIO(content))

    def _sections(self, *prefixes: str) -> Iterator[Any]:
        return (each for each in self._elf.iter_sections() if each.name.startswith(prefixes))

    def _instructions(self) -> Iterator[Instruction]:
        for section in self._sections(".text"):
            if section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR:
                yield from Decoder(64, section.data())

    @property
    def is_for_link_time(self) -> bool:
        return b".gnu.lto_" in self._content

    @cached_property
    def names_its_compiler(self) -> bool:
        """An assembler's object does not, nor does a stripped one."""
        return any(self._sections(".comment"))

    @cached_property
    def _text(self) -> bytes:
        """Wherever flags are recorded. Debugging information may be compressed."""
        return self._content + b"".join(each.data() for each in self._sections(".debug_str"))

    @cached_property
    def is_narrow(self) -> bool:
        return b"-mlong-double-64" in self._text

    @cached_property
    def is_ordinary(self) -> bool:
        """Code that uses the red zone was not built with the flags that went with the other."""
        if self.is_narrow:
            return False
        return bool(_RECORDED_FLAGS.search(self._text)) or any(self._ordinary_signs())

    def _ordinary_signs(self) -> Iterator[bool]:
        mnemonics, has_no_frame = set(), False
        for each in self._instructions():
            yield each.memory_size == MemorySize.FLOAT80 or _is_below(each, Register.RSP)
            yield has_no_frame and _is_below(each, Register.RBP)
            mnemonics.add(each.mnemonic)
            has_no_frame = _sets_frame_pointer(each)
        # Inline assembly for a narrow type both loads and stores. Only a result stays in the unit.
        yield bool(mnemonics & _X87_LOADS) != bool(mnemonics & _X87_STORES)
        yield any(map(_ONLY_CONSTANTS.fullmatch, self._aligned_data()))

    def _aligned_data(self) -> Iterator[bytes]:
        sections = self._sections(".rodata", ".data")
        return (each.data() for each in sections if each["sh_addralign"] >= 16)

    @cached_property
    def has_doubles(self) -> bool:
        return any(each.memory_size in _DOUBLES for each in self._instructions())

    @cached_property
    def has_long_doubles(self) -> bool:
        """Clearing the x87 unit, as the runtime does, is no sign."""
        return (
            any(
                each.memory_size == MemorySize.FLOAT80 or each.mnemonic in _X87_NUMBERS
                for each in self._instructions()
            )
            or any(map(_SOME_CONSTANT.match, self._aligned_data()))
            or self.has_long_double_format()
            or self.declares_long_double()
        )

    def declares_long_double(self) -> bool:
        """pyelftools refuses to place thread-local variables, whose places do not matter here."""
        content = bytearray(self._content)
        for section in self._sections(".rela.debug"):
            first = section["sh_offset"] + _RELOCATION_TYPE_OFFSET
            for place in range(first, first + section["sh_size"], section["sh_entsize"]):
                if content[place] in _THREAD_LOCAL:
                    content[place] = ENUM_RELOC_TYPE_x64["R_X86_64_NONE"]
        return has_long_double(ELFFile(BytesIO(content)))

    def has_long_double_format(self) -> bool:
        """In a string, a wide one, or one that the code writes to its stack."""
        data = [section.data() for section in self._sections(".rodata", ".data")]
        wide = [each[::4] for each in data if b"L\0\0\0" in each and b"%\0\0\0" in each]
        calls_one = b"printf" in self._content or b"scanf" in self._content
        return any(map(_has_format, [*data, *wide, *(self._written_text() if calls_one else ())]))

    def _written_text(self) -> Iterator[bytes]:
        """A piece may end before its conversion's letter."""
        for each in self._instructions():
            if each.mnemonic == Mnemonic.MOV and each.op1_kind in _IMMEDIATE_BYTES:
                piece = each.immediate(1).to_bytes(8, "little")[: _IMMEDIATE_BYTES[each.op1_kind]]
                if piece.isascii():
                    yield piece + b"f"


def _has_format(data: bytes) -> bool:
    strings = data.split(b"\0") if _CONVERSION.search(data) else []
    return any(_CONVERSION.search(each) and not _CONTROL.search(each) for each in strings)


def _is_below(instruction: Instruction, register: int) -> bool:
    return (
        instruction.memory_base == register
        and instruction.memory_index == Register.NONE
        and instruction.memory_displacement >> 63 == 1
        and instruction.mnemonic != Mnemonic.LEA
        and OpKind.MEMORY in (instruction.op0_kind, instruction.op1_kind)
    )


def _sets_frame_pointer(instruction: Instruction) -> bool:
    operands = (instruction.op0_register, instruction.op1_register)
    return instruction.mnemonic == Mnemonic.MOV and operands == (Register.RBP, Register.RSP)
