"""Whether a Linux instance could load a file, as far as its headers say.

This only spares the user a boot: lib/linux/executable.c trusts none of it.
"""

import os
import struct
from typing import BinaryIO

_HEADER = struct.Struct("<4sB11xHH12xQ14xHH6x")
_SEGMENT = struct.Struct("<I4xQ16xQ16x")
_ELFCLASS64, _EM_X86_64 = 2, 62
_ET_EXEC, _ET_DYN = 2, 3
_PT_LOAD, _PT_INTERP = 1, 3
_ONLY_STATIC = "and only static programs are supported yet"


def executable_flaw(file: BinaryIO) -> str:
    """Empty if there is none."""
    size = os.fstat(file.fileno()).st_size
    header = file.read(_HEADER.size)
    if header.startswith(b"#!"):
        return f"it is a script, {_ONLY_STATIC}"
    if len(header) < _HEADER.size or not header.startswith(b"\x7fELF"):
        return "it is no ELF file"
    _, word_class, kind, machine, table, entry_bytes, count = _HEADER.unpack(header)
    if (word_class, machine) != (_ELFCLASS64, _EM_X86_64):
        return "it is not built for x86-64"
    if kind not in (_ET_EXEC, _ET_DYN):
        return "it is an ELF file, but no program"
    if entry_bytes != _SEGMENT.size or table + count * entry_bytes > size:
        return "its program headers are damaged"
    file.seek(table)
    for segment, offset, stored in _SEGMENT.iter_unpack(file.read(count * entry_bytes)):
        if segment == _PT_INTERP:
            return f"it is linked dynamically, {_ONLY_STATIC}: link it with -static"
        if segment == _PT_LOAD and stored and offset + stored > size:
            return "it is cut short"
    return ""
