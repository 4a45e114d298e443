"""The folder that gdb starts from. Its programs are copies, so a later build does not matter."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_D_TAG

from composer.debug.gdb.addresses import Addresses
from composer.debug.ram import PAGE_BYTES
from composer.errors import JanusError
from composer.files import write_atomically
from composer.host import toolchain
from composer.paths import SOURCE_ROOT, cache_dir

SCRIPT = "attach.py"

_ASSEMBLY = ".janus.crossing"
# gdb takes global variables of one name for copies of the first, as a dynamic linker would.
_ALL_LOCAL = ("--wildcard", "--localize-symbol=*")

# gdb ends a backtrace where a caller's stack lies below its callee's, unless the frame between
# them is in a function of this name. We name the padding at the end of the gates' page so.
_MARKER = "__morestack"
_MARKER_OFFSET = PAGE_BYTES - 16


class Files:
    def __init__(self, folder: Path, kernel: Path, gates_address: int, port: int) -> None:
        self._folder = folder
        self._session = {"port": port, "marker": gates_address + _MARKER_OFFSET}
        self._copies: dict[Path, str] = {}
        self.assembly: dict[Path, bytes] = {}  # the code that each program starts with
        shutil.copyfile(Path(__file__).with_name("script.py"), folder / SCRIPT)
        _objcopy(_ALL_LOCAL, kernel, folder / "kernel.elf")
        _write_gates(folder, gates_address)
        # gdb's source path cannot hold every name.
        (folder / "janus").symlink_to(SOURCE_ROOT)
        (folder / "cache").symlink_to(cache_dir())

    def show(self, addresses: Addresses) -> None:
        """Tells the script which programs there are now."""
        views = addresses.views.values()
        for view in views:
            if view.program not in self._copies:
                name = f"component-{view.name}"
                is_taken = (self._folder / f"{name}.elf").exists()
                name += f"+{len(self._copies)}.elf" if is_taken else ".elf"
                self._copies[view.program] = name
                self.assembly[view.program] = _copy_program(view.program, self._folder / name)
        programs = [[self._copies[view.program], view.base] for view in views]
        session = json.dumps(self._session | {"programs": programs})
        write_atomically(self._folder / "session.json", session.encode())


def _write_gates(folder: Path, address: int) -> None:
    """The gates' labels, at the place where they run."""
    options = [
        *("--only-section=.gates", "--strip-debug"),
        f"--change-section-address=.gates={address:#x}",
        "--set-section-flags=.gates=alloc,load,readonly,code",
        f"--add-symbol={_MARKER}=.gates:{_MARKER_OFFSET},function,global",
    ]
    _objcopy(options, folder / "kernel.elf", folder / "gates.elf")


def _objcopy(options: Sequence[str], source: Path, target: Path) -> None:
    if (done := toolchain.run([toolchain.OBJCOPY, *options, str(source), str(target)])).returncode:
        raise JanusError(f"cannot copy {source} for gdb: {done.stderr.strip()}")


def _copy_program(program: Path, copy: Path) -> bytes:
    _objcopy(_ALL_LOCAL, program, copy)
    with copy.open("r+b") as file:
        elf: Any = ELFFile(file)
        code: bytes = elf.get_section_by_name(_ASSEMBLY).data()
        _prefer_own_names(elf, file)
        _start_after_zero(elf, file)
    return code


def _prefer_own_names(elf: Any, file: BinaryIO) -> None:
    """gdb looks for a global in the selected frame's program first only if that has DT_SYMBOLIC."""
    dynamic = elf.get_section_by_name(".dynamic")
    tags = [tag["d_tag"] for tag in dynamic.iter_tags()]
    file.seek(dynamic["sh_offset"] + tags.index("DT_DEBUG") * dynamic["sh_entsize"])
    file.write(ENUM_D_TAG["DT_SYMBOLIC"].to_bytes(8, "little"))


def _start_after_zero(elf: Any, file: BinaryIO) -> None:
    """Functions that the linker dropped are described as lying at 0, over the real ones.

    gdb ignores them unless a section starts there, so the first section loses a byte.
    """
    index = elf.get_section_index(_ASSEMBLY)
    header = elf.get_section(index).header
    for field, change in (("sh_addr", 1), ("sh_offset", 1), ("sh_size", -1)):
        header[field] += change
    header["sh_addralign"] = 1
    file.seek(elf["e_shoff"] + index * elf["e_shentsize"])
    file.write(elf.structs.Elf_Shdr.build(header))
