"""Reads an ELF file that may be hostile: every table is bounded before it is parsed.

pyelftools decodes the records. Its ELFFile class is not used, because that follows counts and
links in the file without limit.
"""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from elftools.elf.constants import P_FLAGS, SH_FLAGS, SHN_INDICES
from elftools.elf.structs import ELFStructs

MAX_FILE_BYTES = 1 << 30
MAX_SEGMENTS = 256
MAX_SECTIONS = 200_000
MAX_SYMBOLS = 500_000
MAX_NAME_BYTES = 1024

_MAGIC = b"\x7fELF"
_64_BIT_LITTLE_ENDIAN = b"\x02\x01"
_HEADER_BYTES = 64
_ADDRESS_LIMIT = 1 << 64

_RECORDS = ELFStructs(little_endian=True, elfclass=64)
_RECORDS.create_basic_structs()
_RECORDS.create_advanced_structs(e_machine="EM_X86_64")


class NotElfError(Exception):
    """The file cannot be read as x86-64 ELF. The message names the file and the cause."""


@dataclass(frozen=True)
class Extent:
    """Bytes of the file, and the address that they belong at."""

    address: int
    file_offset: int
    size: int

    @property
    def end(self) -> int:
        return self.address + self.size

    def holds(self, address: int) -> bool:
        return self.address <= address < self.end


@dataclass(frozen=True)
class Segment(Extent):
    memory_size: int
    executable: bool


@dataclass(frozen=True)
class Section(Extent):
    index: int
    name: str
    executable: bool


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int
    size: int
    section_index: int


class ElfFile:
    """A file's loadable segments and allocated sections, all checked to lie within it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)
        self.data = self._read()
        header = self._parse_header()
        self.relocatable: bool = header.e_type == "ET_REL"
        self.segments = [] if self.relocatable else self._parse_segments(header)
        self._section_headers = self._parse_section_headers(header)
        self.sections = self._allocated_sections(header)
        for parts in (self.segments, self.sections):
            if sum(part.size for part in parts) > MAX_FILE_BYTES:
                raise self._error("corrupt: its parts overlap, and add up to more than 1 GiB")

    def contents(self, extent: Extent) -> bytes:
        return self.data[extent.file_offset : extent.file_offset + extent.size]

    def symbols(self) -> Iterator[Symbol]:
        """The symbols that name a place in a section."""
        tables = {header.sh_type: header for header in self._section_headers}
        table = tables.get("SHT_SYMTAB") or tables.get("SHT_DYNSYM")
        if table is None:
            return
        count = table.sh_size // _RECORDS.Elf_Sym.sizeof()
        for entry in self._table("symbols", _RECORDS.Elf_Sym, table.sh_offset, count, MAX_SYMBOLS):
            name = self._string(table.sh_link, entry.st_name)
            if name and isinstance(entry.st_shndx, int) and entry.st_info.type != "STT_TLS":
                yield Symbol(name, entry.st_value, entry.st_size, entry.st_shndx)

    def _error(self, cause: str) -> NotElfError:
        return NotElfError(f"{self._path}: {cause}")

    def _read(self) -> bytes:
        try:
            status = os.stat(self._path)
            if not stat.S_ISREG(status.st_mode):
                raise self._error("not a regular file")
            if status.st_size > MAX_FILE_BYTES:
                raise self._error("larger than the limit of 1 GiB")
            with open(self._path, "rb") as file:
                return file.read(status.st_size)
        except OSError as error:
            raise self._error(error.strerror or "cannot be read") from error

    def _require(self, what: str, offset: int, size: int, address: int = 0) -> None:
        if size and offset + size > len(self.data):
            raise self._error(f"truncated or corrupt: the file ends before the end of {what}")
        if address + size > _ADDRESS_LIMIT:
            raise self._error(f"corrupt: {what} wraps around the address space")

    def _table(self, what: str, record: Any, offset: int, count: int, limit: int) -> list[Any]:
        size = record.sizeof()
        self._require(f"its {what}", offset, count * size)
        if count > limit:
            raise self._error(f"{count} {what}, more than the limit of {limit}")
        starts = range(offset, offset + count * size, size)
        return [record.parse(self.data[start : start + size]) for start in starts]

    def _string(self, table_index: int, offset: int) -> str:
        """Names only label reports, so a damaged one is empty rather than an error."""
        if table_index >= len(self._section_headers):
            return ""
        start = self._section_headers[table_index].sh_offset + offset
        name = self.data[start : start + MAX_NAME_BYTES].partition(b"\0")[0]
        return "".join(c if c.isprintable() else "?" for c in name.decode(errors="replace"))

    def _parse_header(self) -> Any:
        if not self.data.startswith(_MAGIC):
            raise self._error("not an ELF file")
        self._require("its ELF header", 0, _HEADER_BYTES)
        if not self.data.startswith(_64_BIT_LITTLE_ENDIAN, len(_MAGIC)):
            raise self._error("not a 64-bit x86-64 ELF file")
        header = _RECORDS.Elf_Ehdr.parse(self.data[:_HEADER_BYTES])
        if header.e_machine != "EM_X86_64":
            raise self._error(f"not an x86-64 ELF file (its machine is {header.e_machine})")
        if header.e_type not in ("ET_REL", "ET_EXEC", "ET_DYN"):
            raise self._error(f"not an ELF program or object (its type is {header.e_type})")
        return header

    def _parse_segments(self, header: Any) -> list[Segment]:
        record = _RECORDS.Elf_Phdr
        if header.e_phentsize != record.sizeof():
            raise self._error("corrupt: its program headers have the wrong size")
        segments = []
        for entry in self._table("segments", record, header.e_phoff, header.e_phnum, MAX_SEGMENTS):
            if entry.p_type == "PT_LOAD":
                self._require("a segment", entry.p_offset, entry.p_filesz, entry.p_vaddr)
                memory_size = max(entry.p_memsz, entry.p_filesz)
                executable = bool(entry.p_flags & P_FLAGS.PF_X)
                segments.append(
                    Segment(entry.p_vaddr, entry.p_offset, entry.p_filesz, memory_size, executable)
                )
        if not segments:
            raise self._error("corrupt: a program with no loadable segment")
        return segments

    def _parse_section_headers(self, header: Any) -> list[Any]:
        record = _RECORDS.Elf_Shdr
        if header.e_shoff == 0:
            if self.relocatable:
                raise self._error("corrupt: an object file with no sections")
            return []
        if header.e_shentsize != record.sizeof():
            raise self._error("corrupt: its section headers have the wrong size")
        # A count too large for the ELF header is kept in the first section header.
        count = header.e_shnum or self._table("sections", record, header.e_shoff, 1, 1)[0].sh_size
        if count == 0:
            raise self._error("corrupt: its table of sections is empty")
        return self._table("sections", record, header.e_shoff, count, MAX_SECTIONS)

    def _allocated_sections(self, header: Any) -> list[Section]:
        names = header.e_shstrndx
        if names == SHN_INDICES.SHN_XINDEX and self._section_headers:
            names = self._section_headers[0].sh_link
        sections = []
        for index, entry in enumerate(self._section_headers):
            if entry.sh_type in ("SHT_NULL", "SHT_NOBITS"):
                continue
            address = 0 if self.relocatable else entry.sh_addr
            self._require(f"section {index}", entry.sh_offset, entry.sh_size, address)
            executable = bool(entry.sh_flags & SH_FLAGS.SHF_EXECINSTR)
            if executable or entry.sh_flags & SH_FLAGS.SHF_ALLOC:
                name = self._string(names, entry.sh_name)
                sections.append(
                    Section(address, entry.sh_offset, entry.sh_size, index, name, executable)
                )
        return sections
