"""Which bytes of a file can end up executable, and at which addresses."""

from collections.abc import Iterator
from dataclasses import dataclass

from binscan.elf import ElfFile, Extent, Section, Segment

PAGE_SIZE = 4096


@dataclass(frozen=True)
class ExecutableMemory:
    """One address space's executable bytes.

    Extents may overlap, since loaders differ: one maps whole pages of the file, another copies
    each segment. The scan allows for any of them. The likeliest contents come first.
    """

    elf: ElfFile
    extents: list[Extent]
    sections: list[Section]

    def candidates(self, address: int) -> dict[int, Extent]:
        """Each value that the byte at this address may have, and where it would come from."""
        found: dict[int, Extent] = {}
        for extent in self.extents:
            if extent.holds(address):
                value = self.elf.data[extent.file_offset + address - extent.address]
                found.setdefault(value, extent)
        return found

    def read(self, start: int, end: int) -> bytearray:
        """The likeliest contents of a range of addresses; zero where nothing is loaded."""
        contents = bytearray(end - start)
        for extent in reversed(self.extents):
            if part := _clip(extent, start, end):
                contents[part.address - start : part.end - start] = self.elf.contents(part)
        return contents


def executable_memories(elf: ElfFile) -> Iterator[ExecutableMemory]:
    """A linked file has one. An object's sections have no addresses yet, so each is its own."""
    if elf.relocatable:
        for section in elf.sections:
            if section.executable:
                yield ExecutableMemory(elf, [section], [section])
        return
    code = [segment for segment in elf.segments if segment.executable and segment.memory_size]
    runs = _page_runs(code)
    copied = [_clip(segment, start, end) for segment in elf.segments for start, end in runs]
    mapped = [
        _clip(pages, start, end)
        for segment in elf.segments
        if segment.executable and (pages := _file_pages(segment, len(elf.data)))
        for start, end in runs
    ]
    yield ExecutableMemory(elf, [extent for extent in copied + mapped if extent], elf.sections)


def _page_runs(segments: list[Segment]) -> list[tuple[int, int]]:
    """The pages that the segments touch, as disjoint ranges of addresses."""
    runs: list[tuple[int, int]] = []
    for segment in sorted(segments, key=lambda segment: segment.address):
        start = segment.address - segment.address % PAGE_SIZE
        end = _round_up(segment.address + segment.memory_size)
        if runs and start <= runs[-1][1]:
            runs[-1] = (runs[-1][0], max(end, runs[-1][1]))
        else:
            runs.append((start, end))
    return runs


def _file_pages(segment: Segment, file_size: int) -> Extent | None:
    """The whole pages of the file that mapping this segment brings in, if it can be mapped."""
    lead = segment.address % PAGE_SIZE
    if segment.file_offset % PAGE_SIZE != lead:
        return None
    start = segment.file_offset - lead
    end = min(_round_up(segment.file_offset + segment.size), file_size)
    return Extent(segment.address - lead, start, end - start)


def _clip(extent: Extent, start: int, end: int) -> Extent | None:
    start, end = max(start, extent.address), min(end, extent.end)
    if start >= end:
        return None
    return Extent(start, extent.file_offset + start - extent.address, end - start)


def _round_up(address: int) -> int:
    return address + -address % PAGE_SIZE
