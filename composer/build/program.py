"""What the rest of a build needs to know of a linked, scanned component."""

import json
from dataclasses import dataclass
from pathlib import Path

from composer.host.layout import Layout


@dataclass(frozen=True)
class Program:
    pages: dict[str, int]  # text, rodata, data and bss
    spare_bytes: int  # of the last of those
    tls_bytes: int
    table_bytes: list[int]  # for each id, by enum id_kind
    uses_fs: bool
    uses_legacy_state: bool
    uses_mxcsr: bool
    entries: dict[str, int]  # the runtime's symbols, by their field in struct program
    imports: dict[str, int]  # by INTERFACE_FUNCTION
    exports: dict[str, int]
    has_main: bool
    has_init: bool


def description_file(elf: Path) -> Path:
    return elf.with_suffix(".json")


def flat_file(elf: Path) -> Path:
    """Text, read-only data and data, in whole pages."""
    return elf.with_suffix(".flat")


def read_program(elf: Path) -> Program:
    return Program(**json.loads(description_file(elf).read_text()))


def features_of(layout: Layout, program: Program) -> int:
    features = {
        "USES_FS": program.uses_fs,
        "USES_LEGACY_STATE": program.uses_legacy_state,
        "USES_MXCSR": program.uses_mxcsr,
    }
    return sum(layout[name] for name, is_used in features.items() if is_used)


def pack_shape(layout: Layout, program: Program, offset: int) -> bytes:
    """Its struct program. `offset` is where its flat file will lie."""
    return layout.pack(
        "program",
        {
            "offset": offset,
            **{f"{part}_pages": pages for part, pages in program.pages.items()},
            "spare_bytes": program.spare_bytes,
            "tls_bytes": program.tls_bytes,
            "table_bytes": b"".join(each.to_bytes(4, "little") for each in program.table_bytes),
            "features": features_of(layout, program),
            **program.entries,
        },
    )
