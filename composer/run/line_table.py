"""Reads an address's source file from a version 5 line table, which binutils 2.40 gets wrong.

Its addr2line starts each sequence of rows in file 0, where DWARF says file 1. The two differ when a
unit's first function comes from an included file.
"""

import os
from itertools import pairwise
from pathlib import Path
from typing import Any


def source_position(program: Path, address: int) -> str | None:
    """FILE:LINE, or None if no such table has the address."""
    # Imported late: it is slow, and most runs have no fault.
    from elftools.common.exceptions import DWARFError, ELFError
    from elftools.elf.elffile import ELFFile

    try:
        with program.open("rb") as file:
            elf: Any = ELFFile(file)
            dwarf = elf.get_dwarf_info()
            ranges = dwarf.get_aranges()
            for each in ranges.entries if ranges else ():
                # Functions that the linker dropped are described as lying at 0.
                if 0 < each.begin_addr <= address < each.begin_addr + each.length:
                    table = dwarf.line_program_for_CU(dwarf.get_CU_at(each.info_offset))
                    return _look_up(table, address) if table and table["version"] >= 5 else None
    except (OSError, DWARFError, ELFError):
        pass
    return None


def _look_up(table: Any, address: int) -> str | None:
    start = None
    for row, following in pairwise(each.state for each in table.get_entries() if each.state):
        start = None if row.end_sequence else row.address if start is None else start
        if start and row.address <= address < following.address:
            file, folders = table["file_entry"][row.file], table["include_directory"]
            parts = [folders[0], *([folders[file.dir_index]] if file.dir_index else []), file.name]
            return f"{os.fsdecode(os.path.join(*parts))}:{row.line}"
    return None
