#include "loader.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/linux/memory.h"
#include "lib/posix/files/open_file.h"
#include "lib/posix/files/store/content.h"

enum {
    MAX_HEADERS_BYTES = 1 << 16,
    MAX_ALIGNMENT = 1 << 30,
};

static const char DAMAGED[] = "its program headers are damaged";
static const char CUT_SHORT[] = "it is cut short";

struct inode *hold_program(struct inode *file)
{
    file->content.writers--;
    return posix_hold_inode(file);
}

void put_program(struct inode *file)
{
    if (file)
        file->content.writers++;
    posix_put_inode(file);
}

size_t read_file_part(struct inode *file, uint64_t offset, void *to, size_t bytes)
{
    struct transfer into = posix_own_transfer(to, bytes);
    const long done = offset < (uint64_t)file->size
                          ? POSIX_LATCHED(file, posix_read_content(file, (int64_t)offset, &into))
                          : 0;

    return done < 0 ? 0 : done;
}

static long refuse(struct elf *elf, const char *flaw)
{
    elf->flaw = flaw;
    return -ENOEXEC;
}

static const char *check_header(const Elf64_Ehdr *header)
{
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return "it is neither an ELF program nor a script that starts with #!";
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64)
        return "it is not built for x86-64";
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return "it is an ELF file, but no program";
    if (header->e_phentsize != sizeof(Elf64_Phdr) || !header->e_phnum ||
        header->e_phnum * sizeof(Elf64_Phdr) > MAX_HEADERS_BYTES)
        return DAMAGED;
    return NULL;
}

static long read_interpreter(struct elf *elf, const Elf64_Phdr *segment)
{
    const uint64_t bytes = segment->p_filesz;

    if (bytes < 2 || bytes > POSIX_MAX_PATH)
        return refuse(elf, DAMAGED);
    if (!(elf->interpreter = posix_allocate(bytes)))
        return -ENOMEM;
    if (read_file_part(elf->file, segment->p_offset, elf->interpreter, bytes) != bytes)
        return refuse(elf, CUT_SHORT);
    return elf->interpreter[bytes - 1] ? refuse(elf, DAMAGED) : 0;
}

static bool is_loaded(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && (segment->p_memsz || segment->p_filesz);
}

static long add_segment(struct elf *elf, const Elf64_Phdr *segment)
{
    const uint64_t size = elf->file->size, alignment = segment->p_align;
    const uint64_t start = page_floor(segment->p_vaddr);
    const uint64_t end = page_ceiling(segment->p_vaddr + segment->p_memsz);

    if (segment->p_filesz > segment->p_memsz ||
        (segment->p_filesz && (segment->p_offset - segment->p_vaddr) % PAGE_BYTES))
        return refuse(elf, DAMAGED);
    if (segment->p_filesz &&
        (segment->p_offset > size || segment->p_filesz > size - segment->p_offset))
        return refuse(elf, CUT_SHORT);
    if (segment->p_vaddr > FLAT_END || segment->p_memsz > FLAT_END - segment->p_vaddr ||
        (elf->header.e_type == ET_EXEC && start < FLAT_START))
        return refuse(elf, "it asks for addresses that a program cannot have");
    elf->start = start < elf->start ? start : elf->start;
    elf->end = end > elf->end ? end : elf->end;
    if (alignment > elf->alignment && alignment <= MAX_ALIGNMENT && !(alignment & (alignment - 1)))
        elf->alignment = alignment;
    return 0;
}

long elf_read(struct elf *elf, const char head[FILE_HEAD_BYTES])
{
    memcpy(&elf->header, head, sizeof elf->header);
    const char *flaw = check_header(&elf->header);
    const size_t bytes = elf->header.e_phnum * sizeof(Elf64_Phdr);
    long status = 0;

    if (flaw)
        return refuse(elf, flaw);
    if (!(elf->segments = posix_allocate(bytes)))
        return -ENOMEM;
    if (read_file_part(elf->file, elf->header.e_phoff, elf->segments, bytes) != bytes)
        return refuse(elf, CUT_SHORT);
    elf->start = FLAT_END;
    elf->alignment = PAGE_BYTES;
    for (int i = 0; i < elf->header.e_phnum && status == 0; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];

        if (is_loaded(segment))
            status = add_segment(elf, segment);
        else if (segment->p_type == PT_INTERP && !elf->interpreter)
            status = read_interpreter(elf, segment);
        else if (segment->p_type == PT_GNU_STACK)
            elf->runs_code_on_stack = segment->p_flags & PF_X;
    }
    if (status == 0 && (elf->header.e_entry < elf->start || elf->header.e_entry >= elf->end))
        return refuse(elf, "its entry point lies outside it");
    return status;
}

static long map_segment(const struct elf *elf, const Elf64_Phdr *segment)
{
    const int protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                           (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                           (segment->p_flags & PF_X ? PROT_EXEC : 0);
    const uint64_t start = elf->shift + segment->p_vaddr, first = page_floor(start);
    const uint64_t zeros = start + segment->p_filesz, end = page_ceiling(start + segment->p_memsz);
    const uint64_t file_end = segment->p_filesz ? page_ceiling(zeros) : first;
    long status = 0;

    if (first < file_end)
        status = space_map(first, file_end - first, protection, MAP_PRIVATE | MAP_FIXED, elf->file,
                           page_floor(segment->p_offset));
    if (status >= 0 && file_end < end)
        status = space_map(file_end, end - file_end, protection,
                           MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, NULL, 0);
    if (status < 0 || segment->p_memsz == segment->p_filesz || zeros >= file_end ||
        !(protection & PROT_WRITE))
        return status < 0 ? status : 0;
    struct transfer rest_of_page = posix_transfer_of((void *)zeros, file_end - zeros);

    return posix_give_zeros(&rest_of_page, rest_of_page.left);
}

/* The space is new and has no other task, so the room stays free once it has been found. */
static long find_room(struct elf *elf, uint64_t wish)
{
    const uint64_t bytes = elf->end - elf->start + elf->alignment - PAGE_BYTES;
    const long room =
        space_map(wish, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, NULL, 0);

    if (room < 0)
        return room;
    elf->shift = (room - elf->start + elf->alignment - 1) & -elf->alignment;
    return space_unmap(room, bytes);
}

long elf_map(struct elf *elf, uint64_t wish)
{
    long status = elf->header.e_type == ET_DYN ? find_room(elf, wish) : 0;

    for (int i = 0; i < elf->header.e_phnum && status == 0; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        const uint64_t headers_within = elf->header.e_phoff - segment->p_offset;

        if (!is_loaded(segment))
            continue;
        status = map_segment(elf, segment);
        if (headers_within < segment->p_filesz)
            elf->headers_address = elf->shift + segment->p_vaddr + headers_within;
    }
    return status;
}

void elf_forget(struct elf *elf)
{
    put_program(elf->file);
    posix_free(elf->segments);
    posix_free(elf->interpreter);
}
