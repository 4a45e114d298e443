/* The file may lie at any alignment, so each structure is copied out of it. */
#include "elf_reader.h"

#include <elf.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    PACKED_RELOCATIONS = 19, /* SHT_RELR, which older versions of musl lack */
    MAX_FUNCTIONS = 1 << 16,
    MAX_PART_END = UINT32_MAX - PAGE_BYTES,
};

static const char SYMBOL_PREFIX[] = "janus_";
static const char IMPORT_PREFIX[] = "import_";
static const char EXPORTS_SECTION[] = ".janus.exports";
static const char TABLES_SECTION[] = ".janus.tables";

struct span {
    const char *start;
    uint64_t bytes;
};

struct reader {
    struct span file;
    Elf64_Ehdr header;
    uint64_t data_end; /* with the bss */
    struct span symbols;
    struct span symbol_names;
    struct span exports;
    struct span tables;
    struct described_function *functions;
    uint32_t function_count;
    uint32_t function_room;
    struct description *description;
    char *why;
    long status;
};

static bool fail_with(struct reader *reader, long status, const char *text, const char *name)
{
    const size_t length = strlen(strcpy(reader->why, text)); /* NOLINT: the texts are short */

    memcpy(reader->why + length, name, strlen(name) + 1);
    reader->status = status;
    return false;
}

static bool fail(struct reader *reader, const char *text)
{
    return fail_with(reader, -ENOEXEC, text, "");
}

static bool cut(struct reader *reader, uint64_t offset, uint64_t bytes, struct span *part)
{
    if (offset > reader->file.bytes || bytes > reader->file.bytes - offset)
        return fail(reader, "the file is cut short, or names a place past its end");
    *part = (struct span){reader->file.start + offset, bytes};
    return true;
}

/* NULL unless it ends within the span, and within `most` bytes. */
static const char *string_at(struct span span, uint64_t offset, uint64_t most)
{
    if (offset >= span.bytes)
        return NULL;
    const uint64_t left = span.bytes - offset;
    return memchr(span.start + offset, 0, left < most ? left : most) ? span.start + offset : NULL;
}

static bool read_header(struct reader *reader)
{
    const Elf64_Ehdr *header = &reader->header;

    if (reader->file.bytes < sizeof *header || memcmp(reader->file.start, ELFMAG, SELFMAG) != 0)
        return fail(reader, "it is no ELF file");
    memcpy(&reader->header, reader->file.start, sizeof *header);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_X86_64)
        return fail(reader, "it is not for x86-64");
    if (header->e_type != ET_DYN || header->e_phentsize != sizeof(Elf64_Phdr) ||
        (header->e_shnum && header->e_shentsize != sizeof(Elf64_Shdr)))
        return fail(reader, "it is no linked component: make it with `janus link`");
    return true;
}

static bool read_part(struct reader *reader, const Elf64_Phdr *segment, uint32_t number)
{
    static const uint32_t permissions[PART_COUNT] = {PF_R | PF_X, PF_R, PF_R | PF_W};
    struct span content;

    if (number == PART_COUNT || segment->p_flags != permissions[number] ||
        (number == PART_TEXT && segment->p_vaddr) || segment->p_filesz > segment->p_memsz)
        return fail(reader, "its segments are not text at address 0, read-only data and data");
    if (segment->p_vaddr > MAX_PART_END || segment->p_memsz > MAX_PART_END - segment->p_vaddr)
        return fail_with(reader, -EFBIG, "it takes 4 GiB or more", "");
    if (segment->p_vaddr / PAGE_BYTES < pages_for(reader->data_end))
        return fail(reader, "two of its segments share a page");
    if (!cut(reader, segment->p_offset, segment->p_filesz, &content))
        return false;
    reader->data_end = segment->p_vaddr + segment->p_memsz;
    reader->description->parts[number] =
        (struct described_part){(uintptr_t)content.start, segment->p_vaddr, content.bytes};
    if (number == PART_TEXT)
        reader->description->shape.text_pages = pages_for(segment->p_memsz);
    return true;
}

static bool read_tls(struct reader *reader, const Elf64_Phdr *segment)
{
    const uint64_t alignment = segment->p_align ? segment->p_align : 1;

    if (segment->p_memsz > INT32_MAX / 2 || alignment > INT32_MAX / 2)
        return fail_with(reader, -EFBIG, "it has 1 GiB or more of thread-local data", "");
    /* Room for the block wherever it starts. */
    if (segment->p_memsz)
        reader->description->shape.tls_bytes =
            (segment->p_memsz + alignment - 1) / alignment * alignment + alignment;
    return true;
}

static bool read_segments(struct reader *reader)
{
    struct program *shape = &reader->description->shape;
    const struct described_part *data = &reader->description->parts[PART_DATA];
    struct span table;
    uint32_t parts = 0;

    if (!cut(reader, reader->header.e_phoff, reader->header.e_phnum * sizeof(Elf64_Phdr), &table))
        return false;
    for (uint64_t at = 0; at < table.bytes; at += sizeof(Elf64_Phdr)) {
        Elf64_Phdr segment;

        memcpy(&segment, table.start + at, sizeof segment);
        if (segment.p_type != PT_LOAD && segment.p_type != PT_TLS && segment.p_type != PT_DYNAMIC &&
            segment.p_type != PT_GNU_STACK)
            return fail(reader, "it has a kind of segment that no component has: is it for Linux?");
        if ((segment.p_type == PT_LOAD && !read_part(reader, &segment, parts++)) ||
            (segment.p_type == PT_TLS && !read_tls(reader, &segment)))
            return false;
    }
    if (parts < PART_COUNT)
        return fail(reader, "its segments are not text at address 0, read-only data and data");
    const uint32_t stored_pages = pages_for((uint64_t)data->offset + data->bytes);
    shape->rodata_pages = data->offset / PAGE_BYTES - shape->text_pages;
    shape->data_pages = stored_pages - data->offset / PAGE_BYTES;
    shape->bss_pages = pages_for(reader->data_end) - stored_pages;
    shape->spare_bytes = -reader->data_end % PAGE_BYTES;
    return true;
}

/* The program applies them itself, so a bad one would only make it fault. */
static bool check_relocations(struct reader *reader, const Elf64_Shdr *section)
{
    const uint64_t first = reader->description->parts[PART_DATA].offset;
    struct span table;

    if (!cut(reader, section->sh_offset, section->sh_size, &table))
        return false;
    for (uint64_t at = 0; at + sizeof(Elf64_Rela) <= table.bytes; at += sizeof(Elf64_Rela)) {
        Elf64_Rela each;

        memcpy(&each, table.start + at, sizeof each);
        if (ELF64_R_TYPE(each.r_info) == R_X86_64_NONE)
            continue;
        if (ELF64_R_TYPE(each.r_info) != R_X86_64_RELATIVE)
            return fail(reader, "it needs a relocation other than RELATIVE");
        if (each.r_offset < first || each.r_offset > reader->data_end - sizeof(uint64_t))
            return fail(reader, "it needs a relocation outside its data");
    }
    return true;
}

static bool section_content(struct reader *reader, struct span table, uint64_t index,
                            struct span *content)
{
    Elf64_Shdr section;

    if (index >= table.bytes / sizeof section)
        return fail(reader, "it has no symbol table: do not strip it");
    memcpy(&section, table.start + index * sizeof section, sizeof section);
    return cut(reader, section.sh_offset, section.sh_size, content);
}

static bool read_sections(struct reader *reader)
{
    const Elf64_Ehdr *header = &reader->header;
    struct span table;
    struct span names;
    bool has_relocations = false;

    if (!cut(reader, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), &table) ||
        !section_content(reader, table, header->e_shstrndx, &names))
        return false;
    for (uint64_t index = 0; index < header->e_shnum; index++) {
        Elf64_Shdr section;

        memcpy(&section, table.start + index * sizeof section, sizeof section);
        const char *name = string_at(names, section.sh_name, sizeof EXPORTS_SECTION);
        if (section.sh_type == SHT_REL || section.sh_type == PACKED_RELOCATIONS ||
            (section.sh_type == SHT_RELA && has_relocations))
            return fail(reader, "it has relocations that the runtime cannot apply");
        has_relocations |= section.sh_type == SHT_RELA;
        if ((section.sh_type == SHT_RELA && !check_relocations(reader, &section)) ||
            (section.sh_type == SHT_SYMTAB &&
             !(section_content(reader, table, index, &reader->symbols) &&
               section_content(reader, table, section.sh_link, &reader->symbol_names))) ||
            (name && strcmp(name, EXPORTS_SECTION) == 0 &&
             !section_content(reader, table, index, &reader->exports)) ||
            (name && strcmp(name, TABLES_SECTION) == 0 &&
             !section_content(reader, table, index, &reader->tables)))
            return false;
    }
    return reader->symbols.bytes || fail(reader, "it has no symbol table: do not strip it");
}

static bool read_data_word(struct reader *reader, uint64_t offset, uint32_t *word)
{
    const struct described_part *data = &reader->description->parts[PART_DATA];

    if (data->bytes < sizeof *word || offset - data->offset > data->bytes - sizeof *word)
        return fail(reader, "an import, or janus_self, lies outside its data");
    memcpy(word, (const char *)data->address + (offset - data->offset), sizeof *word);
    return true;
}

static bool add_function(struct reader *reader, const char *name, uint32_t offset,
                         uint32_t signature)
{
    if (reader->function_count == MAX_FUNCTIONS)
        return fail_with(reader, -EFBIG, "it has more than 65,536 imports and exports", "");
    if (reader->function_count == reader->function_room) {
        reader->function_room = reader->function_room ? 2 * reader->function_room : 32;
        void *larger =
            realloc(reader->functions, reader->function_room * sizeof *reader->functions);

        if (!larger)
            return fail_with(reader, -ENOMEM, "its sender has no memory to list its functions", "");
        reader->functions = larger;
    }
    struct described_function *function = &reader->functions[reader->function_count++];
    *function = (struct described_function){.offset = offset, .signature = signature};
    memcpy(function->name, name, strlen(name));
    return true;
}

static bool has_prefix(struct span names, uint64_t offset, const char *prefix, size_t length)
{
    return offset + length < names.bytes && names.start[offset] == *prefix &&
           memcmp(names.start + offset, prefix, length) == 0;
}

static bool add_import(struct reader *reader, uint64_t name, uint64_t offset)
{
    const char *text = string_at(reader->symbol_names, name, FUNCTION_NAME_BYTES);
    uint32_t signature = 0;

    if (!text)
        return fail(reader, "the name of an import is too long, or has no end");
    /* See struct janus_import. */
    return read_data_word(reader, offset + sizeof(uint64_t), &signature) &&
           add_function(reader, text, offset, signature);
}

static bool read_symbols(struct reader *reader)
{
    struct program *shape = &reader->description->shape;
    const struct span names = reader->symbol_names;
    struct {
        const char *name;
        uint32_t *offset;
        bool is_found;
    } entries[] = {
        {"start", &shape->start, false},
        {"serve", &shape->serve, false},
        {"serve_from_kernel", &shape->serve_from_kernel, false},
        {"call_kernel", &shape->call_kernel, false},
        {"linux_entry", &shape->linux_entry, false},
        {"self", &shape->self, false},
    };
    const size_t entry_count = sizeof entries / sizeof *entries;

    for (uint64_t at = 0; at + sizeof(Elf64_Sym) <= reader->symbols.bytes;
         at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;

        memcpy(&symbol, reader->symbols.start + at, sizeof symbol);
        if (!has_prefix(names, symbol.st_name, SYMBOL_PREFIX, strlen(SYMBOL_PREFIX)) ||
            symbol.st_shndx == SHN_UNDEF || symbol.st_value > UINT32_MAX)
            continue;
        const uint64_t rest = symbol.st_name + strlen(SYMBOL_PREFIX);
        if (has_prefix(names, rest, IMPORT_PREFIX, strlen(IMPORT_PREFIX)) &&
            !add_import(reader, rest + strlen(IMPORT_PREFIX), symbol.st_value))
            return false;
        for (size_t i = 0; i < entry_count; i++) {
            if (names.start[rest] == *entries[i].name &&
                has_prefix(names, rest, entries[i].name, strlen(entries[i].name)) &&
                !names.start[rest + strlen(entries[i].name)]) {
                *entries[i].offset = symbol.st_value;
                entries[i].is_found = true;
            }
        }
    }
    reader->description->import_count = reader->function_count;
    for (size_t i = 0; i < entry_count; i++) {
        if (!entries[i].is_found)
            return fail_with(reader, -ENOEXEC, "it lacks the runtime's symbol janus_",
                             entries[i].name);
    }
    return true;
}

/* `janus link` notes in janus_self which state the code surely leaves alone. */
static bool read_features(struct reader *reader)
{
    struct program *shape = &reader->description->shape;
    uint32_t unused = 0;

    if (!read_data_word(reader, shape->self, &unused))
        return false;
    shape->features = (USES_FS | USES_LEGACY_STATE | USES_MXCSR) & ~unused;
    return true;
}

/* As JANUS_LIST_EXPORT wrote them. */
static bool read_exports(struct reader *reader)
{
    for (uint64_t at = 0; at < reader->exports.bytes;) {
        uint32_t words[2] = {0};
        const char *name = string_at(reader->exports, at + sizeof words, FUNCTION_NAME_BYTES);

        if (!name)
            return fail(reader, "the name of an export is too long, or has no end");
        memcpy(words, reader->exports.start + at, sizeof words);
        if (!add_function(reader, name, words[1], words[0]))
            return false;
        at += sizeof words + strlen(name) + 1;
        reader->description->export_count++;
    }
    return true;
}

/* As JANUS_TABLE wrote them. */
static bool read_tables(struct reader *reader)
{
    uint32_t bytes[ID_KINDS] = {0};

    for (uint64_t at = 0; at + sizeof(uint64_t) <= reader->tables.bytes; at += sizeof(uint64_t)) {
        uint64_t need = 0;

        memcpy(&need, reader->tables.start + at, sizeof need);
        if (__builtin_add_overflow(bytes[need % ID_KINDS], need / ID_KINDS,
                                   &bytes[need % ID_KINDS]))
            return fail_with(reader, -EFBIG, "it takes 4 GiB or more", "");
    }
    memcpy(&reader->description->shape.table_bytes, bytes, sizeof bytes);
    return true;
}

long janus_describe_elf(const void *file, size_t bytes, struct description *description,
                        char why[REFUSAL_BYTES])
{
    struct reader reader = {.file = {file, bytes}, .description = description, .why = why};

    *description = (struct description){0};
    why[0] = 0;
    if (read_header(&reader) && read_segments(&reader) && read_sections(&reader) &&
        read_symbols(&reader) && read_features(&reader) && read_exports(&reader) &&
        read_tables(&reader))
        description->functions = (uintptr_t)reader.functions;
    else
        free(reader.functions);
    return reader.status;
}
