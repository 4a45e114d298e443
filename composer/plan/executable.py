"""Whether a Linux instance could start a command, as far as its files' headers say.

This only spares the user a boot: the library OS trusts none of it.
"""

import os
import posixpath
import re
import stat
import struct

from composer.plan.overlay import Overlay
from composer.spec.problems import near_miss, quoted
from composer.spec.tree import MAX_PATH_BYTES, Node, read_part

DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# In the place of a command that `janus exec` hands to its instance, which then judges it.
COMMAND_TO_COME = "(the command of janus exec)"

_NO_PROGRAM = "the instance has no program"
_NO_INTERPRETER = "the instance lacks its interpreter"

_HEADER = struct.Struct("<4sB11xHH12xQ14xHH6x")
_SEGMENT = struct.Struct("<I4xQ16xQ16x")
_ELFCLASS64, _EM_X86_64 = 2, 62
_ET_EXEC, _ET_DYN = 2, 3
_PT_LOAD, _PT_INTERP = 1, 3
_FIRST_LINE_BYTES = 256
_MAX_INTERPRETERS = 5


def command_flaw(files: Overlay, name: str, path: str, folder: str = "/") -> str:
    """Empty if there is none. `path` is the variable, and `folder` the working one."""
    if name == COMMAND_TO_COME:
        return ""
    folders = [posixpath.join(folder, each) for each in ([""] if "/" in name else path.split(":"))]
    places = [posixpath.join(each, name) for each in folders]
    found = [(place, node) for place in places if (node := files.find(place))]
    if not found:
        listed = (
            node.entries for each in folders if "/" not in name and (node := files.find(each))
        )
        hint = near_miss(name, {os.fsdecode(each) for names in listed for each in names})
        where = "" if "/" in name else " on its PATH"
        # A list of all names would show an image's own text unquoted.
        return f"{_NO_PROGRAM} {quoted(name)}{where}{hint if hint.startswith(';') else ''}"
    place, node = next((each for each in found if not _why_closed(each[1])), found[0])
    flaw = _flaw(files, node, folder, _MAX_INTERPRETERS)
    return flaw and f"cannot run {quoted(place)}: {flaw}"


def is_whole(files: Overlay, name: str, path: str, folder: str) -> bool:
    """Whether the files hold the program and its interpreters, fit to run or not."""
    flaw = command_flaw(files, name, path, folder)
    return _NO_PROGRAM not in flaw and _NO_INTERPRETER not in flaw


def _why_closed(node: Node) -> str:
    if not stat.S_ISREG(node.mode):
        return "it is no regular file"
    return "" if node.mode & 0o111 else "it is not executable (use chmod +x)"


def _flaw(files: Overlay, node: Node, folder: str, interpreters: int) -> str:
    if closed := _why_closed(node):
        return closed
    start = read_part(node, 0, _FIRST_LINE_BYTES)
    if script := re.match(rb"#![ \t]*([^ \t\n\0]+)", start):
        flaw, needed = "", script[1]
    else:
        flaw, needed = _inspect_elf(node, start)
    if flaw or not needed:
        return flaw
    name = needed.decode(errors="surrogateescape")
    if not (interpreter := files.find(posixpath.join(folder, name))):
        if name.endswith("\r"):
            return "its first line ends with a carriage return: save it with Unix's line ends"
        advice = '"packages"' if script else '"packages", or link it with -static'
        return f"{_NO_INTERPRETER} {quoted(name)}: give it {advice}"
    if not interpreters:
        return "its interpreters nest too deeply"
    flaw = _flaw(files, interpreter, folder, interpreters - 1)
    return flaw and f"its interpreter is {quoted(name)}, and {flaw}"


def _inspect_elf(node: Node, start: bytes) -> tuple[str, bytes]:
    """Its flaw, and its interpreter."""
    if len(start) < _HEADER.size or not start.startswith(b"\x7fELF"):
        return 'it is no ELF file, and no script that starts with "#!"', b""
    _, word_class, kind, machine, table, entry_bytes, count = _HEADER.unpack_from(start)
    if (word_class, machine) != (_ELFCLASS64, _EM_X86_64):
        return "it is not built for x86-64", b""
    if kind not in (_ET_EXEC, _ET_DYN):
        return "it is an ELF file, but no program", b""
    if entry_bytes != _SEGMENT.size or table + count * entry_bytes > node.size:
        return "its program headers are damaged", b""
    interpreter = b""
    for segment, at, size in _SEGMENT.iter_unpack(read_part(node, table, count * entry_bytes)):
        if segment in (_PT_LOAD, _PT_INTERP) and size and at + size > node.size:
            return "it is cut short", b""
        if segment == _PT_INTERP:
            interpreter = read_part(node, at, min(size, MAX_PATH_BYTES)).partition(b"\0")[0]
    return "", interpreter
