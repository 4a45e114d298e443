"""Shows which of a program's real instructions some bytes lie in."""

from dataclasses import dataclass

from iced_x86 import Decoder, Formatter, FormatterSyntax

MAX_INSTRUCTION_BYTES = 15

_FORMATTER = Formatter(FormatterSyntax.NASM)
_FORMATTER.hex_prefix = "0x"
_FORMATTER.hex_suffix = ""
_FORMATTER.uppercase_hex = False
_FORMATTER.branch_leading_zeros = False
_FORMATTER.space_after_operand_separator = True


@dataclass(frozen=True)
class Instruction:
    address: int
    code: bytes
    text: str


def instructions_covering(code: bytes, address: int, start: int, end: int) -> list[Instruction]:
    """Decodes `code`, which is at `address`, and keeps what overlaps addresses start..end."""
    covering = []
    offset = 0
    for decoded in Decoder(64, code, ip=address):
        if address + offset >= end:
            break
        following = offset + decoded.len
        if address + following > start:
            text = _FORMATTER.format(decoded)
            covering.append(Instruction(address + offset, code[offset:following], text))
        offset = following
    return covering
