"""Numbers and structure layouts, read from the C headers that define them.

The compiler is asked, through the debugging information of a file that only includes the
headers, so Python and NASM cannot disagree with C.
"""

import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from composer.errors import JanusError
from composer.files import unique_name, write_if_changed
from composer.host import toolchain
from composer.paths import SOURCE_ROOT, cache_dir


@dataclass(frozen=True)
class Layout:
    constants: dict[str, int]
    sizes: dict[str, int]
    fields: dict[str, dict[str, list[int]]]  # structure -> field -> [offset, size]

    def __getitem__(self, enumerator: str) -> int:
        return self.constants[enumerator]

    def pack(self, structure: str, values: Mapping[str, int | bytes]) -> bytes:
        """The structure's bytes. Every field must be given: unsigned, or already packed."""
        fields = self.fields[structure]
        if differing := sorted(fields.keys() ^ values.keys()):
            raise JanusError(f"the composer and struct {structure} disagree about {differing}")
        packed = bytearray(self.sizes[structure])
        for name, (offset, size) in fields.items():
            value = values[name]
            if isinstance(value, int) and 0 <= value < 1 << 8 * size:
                value = value.to_bytes(size, "little")
            if isinstance(value, int) or len(value) != size:
                raise JanusError(f"the system is too large: {structure}.{name} does not fit")
            packed[offset : offset + size] = value
        return bytes(packed)


def system_layout() -> Layout:
    """What the kernel and the constructor expect of an image."""
    return read_layout(["constructor/state/plan.h", "kernel/abi/layout.h"], [SOURCE_ROOT])


def read_layout(headers: Sequence[str], include: Sequence[Path]) -> Layout:
    """Everything that these headers and their includes declare. Cached until one changes."""
    name = unique_name(Path(headers[0]).stem, *headers, *include)
    cached = cache_dir() / "layouts" / f"{name}.json"
    try:
        record = json.loads(cached.read_text())
        if all(_stamp(path) == stamp for path, stamp in record["stamps"].items()):
            return Layout(**record["layout"])
    except (OSError, ValueError):
        pass
    with tempfile.TemporaryDirectory() as scratch:
        compiled = Path(scratch) / "layout.o"
        stamps = {path: _stamp(path) for path in [__file__, *_compile(headers, include, compiled)]}
        layout = _read_dwarf(compiled)
    write_if_changed(cached, json.dumps({"stamps": stamps, "layout": vars(layout)}))
    return layout


def _stamp(path: str) -> list[int]:
    status = Path(path).stat()
    return [status.st_mtime_ns, status.st_size]


def _compile(headers: Sequence[str], include: Sequence[Path], output: Path) -> list[str]:
    """Returns the paths of all the headers that were read."""
    result = toolchain.run(
        [
            toolchain.GCC,
            *("-std=gnu11", "-g", "-fno-eliminate-unused-debug-types", "-ffreestanding", "-w"),
            *("-nostdinc", f"-I{toolchain.gcc_include()}"),
            *(f"-I{folder}" for folder in include),
            *("-H", "-xc", "-c", "-", "-o", str(output)),
        ],
        stdin="".join(f"#include <{header}>\n" for header in headers),
    )
    if result.returncode:
        errors = [line for line in result.stderr.splitlines() if "error" in line and line[0] != "."]
        raise JanusError("\n".join([f"{headers[0]} does not compile by itself:", *errors]))
    return re.findall(r"^\.+ (.*)$", result.stderr, re.MULTILINE)


def _read_dwarf(compiled: Path) -> Layout:
    # Imported late: it takes longer than the rest of a build that has nothing to do.
    from elftools.elf.elffile import ELFFile

    layout = Layout({}, {}, {})
    with compiled.open("rb") as file:
        elf: Any = ELFFile(file)
        if elf.get_section_by_name(".debug_info") is None:
            return layout
        for unit in elf.get_dwarf_info().iter_CUs():
            for entry in unit.get_top_DIE().iter_children():
                if entry.tag == "DW_TAG_enumeration_type":
                    for child in entry.iter_children():
                        layout.constants[_name(child)] = _attribute(child, "const_value")
                elif _defines_named_structure(entry):
                    layout.sizes[_name(entry)] = _size(entry)
                    layout.fields[_name(entry)] = _members(entry, 0)
    return layout


def _defines_named_structure(entry: Any) -> bool:
    is_structure = entry.tag in ("DW_TAG_structure_type", "DW_TAG_union_type")
    return is_structure and bool(_name(entry)) and not _attribute(entry, "declaration")


def _attribute(entry: Any, name: str) -> int:
    attribute = entry.attributes.get(f"DW_AT_{name}")
    return int(attribute.value) if attribute else 0


def _name(entry: Any) -> str:
    attribute = entry.attributes.get("DW_AT_name")
    return str(attribute.value.decode()) if attribute else ""


def _members(structure: Any, base: int) -> dict[str, list[int]]:
    members = {}
    for member in structure.iter_children():
        if member.tag != "DW_TAG_member" or "DW_AT_bit_size" in member.attributes:
            continue
        offset = base + _attribute(member, "data_member_location")
        kind = member.get_DIE_from_attribute("DW_AT_type")
        if _name(member):
            members[_name(member)] = [offset, _size(kind)]
        else:
            members.update(_members(kind, offset))
    return members


def _size(kind: Any) -> int:
    if "DW_AT_byte_size" in kind.attributes:
        return _attribute(kind, "byte_size")
    size = _size(kind.get_DIE_from_attribute("DW_AT_type"))
    if kind.tag == "DW_TAG_array_type":
        for dimension in kind.iter_children():
            bounded = "DW_AT_upper_bound" in dimension.attributes
            size *= _attribute(dimension, "upper_bound") + 1 if bounded else 0
    return size
