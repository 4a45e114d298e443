"""Makes ELF files to scan: by the real toolchain, or byte by byte where it would not oblige."""

import struct
import subprocess
from dataclasses import dataclass

PAGE = 4096
NOP = b"\x90"
WRPKRU = bytes.fromhex("0f01ef")
READ, WRITE, EXECUTE = 4, 2, 1


def assemble(folder, source, name="program"):
    """An object file, from NASM source."""
    (folder / f"{name}.asm").write_text(source)
    subprocess.run(["nasm", "-felf64", f"{name}.asm", "-o", f"{name}.o"], cwd=folder, check=True)
    return folder / f"{name}.o"


def link(*objects, flags=()):
    program = objects[0].with_suffix(".elf")
    subprocess.run(["x86_64-linux-gnu-ld", "-e0", *flags, *objects, "-o", program], check=True)
    return program


def function(body, name="start"):
    """NASM source of one function with a size, as a compiler would leave it."""
    return f"section .text\nglobal {name}:function ({name}.end - {name})\n{name}:\n{body}\n.end:\n"


def program(folder, body, name="program"):
    return link(assemble(folder, function(body), name))


@dataclass(frozen=True)
class Load:
    address: int
    offset: int
    size: int
    flags: int = READ | EXECUTE
    extra_memory: int = 0


def handmade(path, loads, contents, size=None):
    """A program with these segments and no sections. `contents` maps file offsets to bytes."""
    headers = b"\x7fELF\x02\x01\x01".ljust(16, b"\0")
    headers += struct.pack("<HHIQQQIHHHHHH", 2, 62, 1, 0, 64, 0, 0, 64, 56, len(loads), 0, 0, 0)
    for load in loads:
        places = (load.offset, load.address, load.address)
        sizes = (load.size, load.size + load.extra_memory)
        headers += struct.pack("<IIQQQQQQ", 1, load.flags, *places, *sizes, PAGE)
    data = bytearray(NOP * (size or max(load.offset + load.size for load in loads) + 2 * PAGE))
    for offset, part in {0: headers, **contents}.items():
        data[offset : offset + len(part)] = part
    path.write_bytes(data)
    return path
