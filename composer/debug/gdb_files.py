"""The folder that gdb starts from. Its programs are copies, so a later build does not matter."""

import json
import shutil
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from composer import toolchain
from composer.debug.gdb_addresses import Addresses
from composer.debug.ram import PAGE_BYTES
from composer.errors import JanusError
from composer.paths import SOURCE_ROOT, cache_dir

SCRIPT = "attach.py"

# gdb ends a backtrace where a caller's stack lies below its callee's, unless the frame between
# them is in a function of this name. We name the padding at the end of the gates' page so.
_MARKER = "__morestack"
_MARKER_OFFSET = PAGE_BYTES - 16


def write_files(
    folder: Path, kernel: Path, gates_address: int, addresses: Addresses, port: int
) -> dict[Path, bytes]:
    """Returns the assembly code that each program starts with."""
    shutil.copyfile(Path(__file__).with_name("gdb_script.py"), folder / SCRIPT)
    shutil.copyfile(kernel, folder / "kernel.elf")
    _write_gates(folder, gates_address)
    # gdb's source path cannot hold every name.
    (folder / "janus").symlink_to(SOURCE_ROOT)
    (folder / "cache").symlink_to(cache_dir())

    assembly: dict[Path, bytes] = {}
    copies: dict[Path, str] = {}
    for view in addresses.views.values():
        if view.program not in copies:
            copies[view.program] = f"component-{view.name}.elf"
            assembly[view.program] = _copy_program(view.program, folder / copies[view.program])
    session = {
        "port": port,
        "marker": gates_address + _MARKER_OFFSET,
        "programs": [[copies[view.program], view.base] for view in addresses.views.values()],
    }
    (folder / "session.json").write_text(json.dumps(session))
    return assembly


def _write_gates(folder: Path, address: int) -> None:
    """The gates' labels, at the place where they run."""
    command = [
        *(toolchain.OBJCOPY, "--only-section=.gates", "--strip-debug"),
        f"--change-section-address=.gates={address:#x}",
        "--set-section-flags=.gates=alloc,load,readonly,code",
        f"--add-symbol={_MARKER}=.gates:{_MARKER_OFFSET},function,global",
    ]
    if (done := toolchain.run([*command, "kernel.elf", "gates.elf"], folder)).returncode:
        raise JanusError(f"cannot copy the gates' symbols: {done.stderr.strip()}")


def _copy_program(program: Path, copy: Path) -> bytes:
    """Functions that the linker dropped are described as lying at 0, over the real ones.

    gdb ignores them unless a section starts there, so the copy's first section loses a byte.
    """
    shutil.copyfile(program, copy)
    with copy.open("r+b") as file:
        elf: Any = ELFFile(file)
        index = elf.get_section_index(".janus.crossing")
        section = elf.get_section(index)
        code: bytes = section.data()
        for field, change in (("sh_addr", 1), ("sh_offset", 1), ("sh_size", -1)):
            section.header[field] += change
        section.header["sh_addralign"] = 1
        file.seek(elf["e_shoff"] + index * elf["e_shentsize"])
        file.write(elf.structs.Elf_Shdr.build(section.header))
    return code
