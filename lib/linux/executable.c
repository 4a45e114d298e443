#include "executable.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>

#include "memory.h"

enum {
    /* Where a position-independent program goes: near Linux's place, and aligned for any. */
    MOVABLE_BASE = 0x555500000000,
};

static const char *check_header(const Elf64_Ehdr *header, uint64_t bytes)
{
    if (bytes >= 2 && memcmp(header, "#!", 2) == 0)
        return "it is a script, and only static programs are supported yet";
    if (bytes < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return "it is no ELF file";
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64)
        return "it is not built for x86-64";
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return "it is an ELF file, but no program";
    if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phoff % _Alignof(Elf64_Phdr) ||
        header->e_phoff > bytes || header->e_phnum * sizeof(Elf64_Phdr) > bytes - header->e_phoff)
        return "its program headers are damaged";
    return NULL;
}

static const char *check_segment(const Elf64_Phdr *segment, uint64_t bytes, uint64_t base)
{
    if (segment->p_type == PT_INTERP)
        return "it is linked dynamically, and only static programs are supported yet";
    if (segment->p_type != PT_LOAD || !segment->p_memsz)
        return NULL;
    if (segment->p_filesz &&
        (segment->p_offset > bytes || segment->p_filesz > bytes - segment->p_offset))
        return "it is cut short";
    if (segment->p_filesz > segment->p_memsz ||
        (segment->p_filesz && (segment->p_offset - segment->p_vaddr) % PAGE_BYTES))
        return "its program headers are damaged";
    uint64_t start = base + segment->p_vaddr;
    if (segment->p_vaddr > FLAT_END || segment->p_memsz > FLAT_END ||
        start + segment->p_memsz > STACK_START ||
        !memory_is_programs(page_floor(start),
                            page_ceiling(start + segment->p_memsz) - page_floor(start)))
        return "it asks for addresses that a program cannot have";
    return NULL;
}

static bool map_segment(const Elf64_Phdr *segment, const char *file, uint64_t start)
{
    const int protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                           (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                           (segment->p_flags & PF_X ? PROT_EXEC : 0);
    const uint64_t zeros = start + segment->p_filesz;
    const uint64_t file_end = segment->p_filesz ? page_ceiling(zeros) : page_floor(start);
    const struct range contents = {page_floor(start), file_end,
                                   (uint64_t)file + page_floor(segment->p_offset), protection};
    const struct range rest = {file_end, page_ceiling(start + segment->p_memsz), 0, protection};

    if ((contents.start < contents.end && !memory_map(contents)) ||
        (rest.start < rest.end && !memory_map(rest)))
        return false;
    if (segment->p_memsz > segment->p_filesz && zeros < file_end && protection & PROT_WRITE)
        memset((void *)zeros, 0, file_end - zeros);
    return true;
}

const char *executable_load(const char *file, uint64_t bytes, struct executable *loaded)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const char *flaw = check_header(header, bytes);

    if (flaw)
        return flaw;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(file + header->e_phoff);
    const uint64_t base = header->e_type == ET_DYN ? MOVABLE_BASE : 0;
    uint64_t end = 0;

    *loaded = (struct executable){.entry = base + header->e_entry, .header_count = header->e_phnum};
    for (const Elf64_Phdr *each = segments; each < segments + header->e_phnum; each++) {
        const uint64_t start = base + each->p_vaddr;

        if ((flaw = check_segment(each, bytes, base)))
            return flaw;
        if (each->p_type == PT_GNU_STACK)
            loaded->runs_code_on_stack = each->p_flags & PF_X;
        if (each->p_type != PT_LOAD || !each->p_memsz)
            continue;
        if (!map_segment(each, file, start))
            return "there is no memory for its segments";
        if (header->e_phoff - each->p_offset < each->p_filesz)
            loaded->headers = start + (header->e_phoff - each->p_offset);
        end = start + each->p_memsz > end ? start + each->p_memsz : end;
    }
    const struct range *code = ranges_at(loaded->entry);
    if (!code || !(code->protection & PROT_EXEC))
        return "its entry point lies outside its code";
    memory_start_heap(page_ceiling(end));
    return NULL;
}
