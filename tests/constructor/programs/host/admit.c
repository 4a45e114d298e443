/*
 * Takes ELF files through the reader and the constructor's checks. Arguments: IMAGE TEMPLATE ELF.
 * Each line of the input is one job, and gets one line of output:
 *
 *   load CHANGE...     each CHANGE is "PLACE OFFSET BYTES VALUE", in the ELF file (e), or after the
 *                      reader in the description (d) or its functions (f); or "n 0 0 LENGTH"
 *   race OFFSET        as load, while the sender writes wrpkru there in one pause after another
 *   describe           the reader's result, as JSON
 *   patterns           every three bytes from 0F on that the scan refuses
 *   offsets            how many placings of a pattern in two pages the scan misses
 *   fuzz SEED ROUNDS   how many were taken, and how many refused with each errno value
 */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "constructor/programs/programs.h"
#include "constructor/programs/scan.h"
#include "lib/programs/elf_reader.h"
#include "machine.h"

enum {
    MOST_CHANGES = 8,
    IMPORT_BYTES = 16,
};

struct change {
    char place;
    uint64_t offset;
    uint64_t bytes;
    uint64_t value;
};

static const uint8_t patterns[][3] = {{0x0f, 0x01, 0xef}, {0x0f, 0xae, 0x2f}, {0x0f, 0xae, 0xd8}};
static const struct plan_template *template;
static char *elf;
static size_t elf_bytes;
static struct refusal refusal;
static char *senders_file;

static bool lies_within(uint64_t offset, uint64_t bytes, uint64_t first_page, uint64_t pages)
{
    return offset / PAGE_BYTES >= first_page &&
           (offset + bytes - 1) / PAGE_BYTES < first_page + pages;
}

/* All that the loader and the links rely on, said again in other words. */
static void audit(const struct bound_program *program)
{
    const struct program *shape = &program->shape;
    const uint64_t data = (uint64_t)shape->text_pages + shape->rodata_pages;
    const uint64_t writable = (uint64_t)shape->data_pages + shape->bss_pages +
                              program_table_pages(shape, &janus_self.ids);
    const uint8_t *text = (const uint8_t *)program_content(program);

    assert((data + writable) * PAGE_BYTES < HEAP_AREA && shape->tls_bytes <= template->tls_bytes);
    assert(!template->creator || writable < template->memory_pages);
    assert(machine_pages_mapped == 1 + data + shape->data_pages && shape->features < BORROWS_X87);
    for (const uint32_t *entry = &shape->start; entry <= &shape->linux_entry; entry++)
        assert(lies_within(*entry, 1, 0, shape->text_pages));
    assert(lies_within(shape->self, sizeof janus_self, data, shape->data_pages));
    for (uint32_t i = 0; i < program->import_count; i++) {
        const struct bound_import *import = &program_imports(program)[i];

        assert(import->link < template->link_count);
        assert(program_slot(program, import->link) == SLOT_FIRST_IMPORT + i);
        assert(lies_within(import->offset, IMPORT_BYTES, data, shape->data_pages));
    }
    for (uint32_t i = 0; i < template->function_count; i++)
        assert(program_export(program, i) &&
               lies_within(program_export(program, i), 1, 0, shape->text_pages));
    const uint8_t *end = text + (uint64_t)shape->text_pages * PAGE_BYTES - 2;
    for (; (text = memchr(text, 0x0f, end - text)); text++) {
        const uint8_t last = text[2] & 0xf8;

        assert(text[1] != 0x01 || text[2] != 0xef);
        assert(text[1] != 0xae || (last != 0x28 && last != 0x68 && last != 0xa8 && last != 0xd8));
    }
}

static void apply(const struct change *changes, char place, void *to, size_t bytes)
{
    for (const struct change *each = changes; each->place; each++) {
        if (each->place == place && each->offset + each->bytes <= bytes)
            memcpy((char *)to + each->offset, &each->value, each->bytes);
    }
}

static long send(const char *file, size_t bytes, struct description *description,
                 const struct change *changes)
{
    const size_t table_bytes =
        (description->import_count + description->export_count) * sizeof(struct described_function);
    char *both = malloc(bytes + table_bytes);

    memcpy(both, file, bytes);
    if (table_bytes)
        memcpy(both + bytes, (void *)description->functions, table_bytes);
    free((void *)description->functions);
    apply(changes, 'f', both + bytes, table_bytes);
    senders_file = machine_give_sender(both, bytes + table_bytes);
    free(both);
    description->functions = (uintptr_t)senders_file + bytes;
    for (int part = 0; part < PART_COUNT; part++) {
        assert(description->parts[part].address - (uintptr_t)file +
                   description->parts[part].bytes <=
               bytes);
        description->parts[part].address += (uintptr_t)senders_file - (uintptr_t)file;
    }
    apply(changes, 'd', description, sizeof *description);
    return programs_load(template, description, machine_sender(), &refusal);
}

static long load(const struct change *changes)
{
    struct description description;
    size_t bytes = elf_bytes;

    for (const struct change *each = changes; each->place; each++)
        bytes = each->place == 'n' && each->value < bytes ? each->value : bytes;
    /* Of just that size, and misaligned. */
    char *block = malloc(bytes + 1);
    char *file = memcpy(block + 1, elf, bytes);
    apply(changes, 'e', file, bytes);
    long status = janus_describe_elf(file, bytes, &description, refusal.text);
    if (status == 0)
        status = send(file, bytes, &description, changes);
    free(block);
    if (status >= 0) {
        audit(programs_find(status, template->creator));
        programs_close(status);
    }
    assert(machine_pages_mapped == 0 && (status >= 0) == !refusal.text[0]);
    for (const char *each = refusal.text; *each; each++)
        assert(*each >= ' ' && *each <= '~');
    return status < 0 ? status : 0;
}

static uint64_t next_number(void)
{
    return strtoull(strtok(NULL, " \n"), NULL, 0);
}

static void load_as_told(void)
{
    struct change changes[MOST_CHANGES + 1] = {0};
    struct change *next = changes;

    for (const char *place; (place = strtok(NULL, " \n")); next++) {
        next->place = *place;
        next->offset = next_number();
        next->bytes = next_number();
        next->value = next_number();
    }
    const long status = load(changes);
    printf("%ld %s\n", -status, refusal.text);
}

static uint64_t race_offset;
static long pauses_to_go;

static void spoil_in_time(void)
{
    if (pauses_to_go-- == 0)
        memcpy(senders_file + race_offset, patterns[0], sizeof patterns[0]);
}

static void race(void)
{
    long outcomes[2] = {0};

    race_offset = next_number();
    machine_in_pause = spoil_in_time;
    for (long pause = 0; pauses_to_go <= 0; pause += 7) {
        pauses_to_go = pause;
        outcomes[load(&(struct change){0}) == -EACCES]++;
    }
    machine_in_pause = NULL;
    printf("%ld %ld\n", outcomes[0], outcomes[1]);
}

static void describe(void)
{
    struct description description;

    assert(janus_describe_elf(elf, elf_bytes, &description, refusal.text) == 0);
    const struct described_function *functions = (const void *)description.functions;
    printf("{\"shape\": \"");
    for (size_t i = 0; i < sizeof description.shape; i++)
        printf("%02x", ((const uint8_t *)&description.shape)[i]);
    printf("\", \"import_count\": %u, \"functions\": [", description.import_count);
    for (uint32_t i = 0; i < description.import_count + description.export_count; i++)
        printf("%s[\"%s\", %u, %u]", i ? ", " : "", functions[i].name, functions[i].offset,
               functions[i].signature);
    puts("]}");
    free((void *)functions);
}

static void list_patterns(void)
{
    uint8_t *page = calloc(1, PAGE_BYTES);

    page[0] = 0x0f;
    for (uint32_t rest = 0; rest <= UINT16_MAX; rest++) {
        page[1] = rest >> 8;
        page[2] = rest;
        if (scan_text(page, 1, &refusal) < 0)
            printf("0f%04x ", rest);
    }
    puts("");
    free(page);
}

static void try_offsets(void)
{
    uint8_t *text = calloc(2, PAGE_BYTES);
    long missed = 0;

    for (size_t kind = 0; kind < sizeof patterns / sizeof *patterns; kind++) {
        for (uint32_t at = 0; at + sizeof *patterns <= 2ULL * PAGE_BYTES; at++) {
            char place[32];

            (void)snprintf(place, sizeof place, " at 0x%x,", at);
            memcpy(text + at, patterns[kind], sizeof *patterns);
            missed += scan_text(text, 2, &refusal) != -EACCES || !strstr(refusal.text, place);
            memset(text + at, 0, sizeof *patterns);
        }
    }
    assert(scan_text(text, 2, &refusal) == 0);
    printf("%ld\n", missed);
    free(text);
}

static uint64_t dice;

static uint64_t roll(uint64_t sides)
{
    dice = dice * 6364136223846793005 + 1442695040888963407;
    return (dice >> 24) % sides;
}

static uint64_t odd_value(void)
{
    const uint64_t power = 1ULL << roll(64);
    const uint64_t values[] = {0,
                               UINT64_MAX,
                               power,
                               power - 1,
                               -power,
                               roll(64),
                               roll(elf_bytes),
                               roll(32) * PAGE_BYTES - roll(20),
                               elf_bytes - roll(64),
                               dice};

    return values[roll(sizeof values / sizeof *values)];
}

/* Most of a file is code and debugging data, so this aims at its headers and its last tables. */
static struct change odd_change(void)
{
    const uint64_t bytes = 1 << roll(4);
    const struct change aims[] = {
        {'e', roll(512), bytes, odd_value()},
        {'e', elf_bytes - 1 - roll(2048), bytes, odd_value()},
        {'e', elf_bytes - 1 - roll(32768), bytes, odd_value()},
        {'e', roll(elf_bytes), bytes, odd_value()},
        {'d', roll(sizeof(struct description)), bytes, odd_value()},
        {'d', roll(sizeof(struct description) / 4) * 4, 4, odd_value()},
        {'f', roll(32) * sizeof(struct described_function) + roll(24), bytes, odd_value()},
        {roll(8) ? 'e' : 'n', PAGE_BYTES + roll(16384), 3, roll(2) ? 0xef010f : roll(elf_bytes)},
    };
    struct change change = aims[roll(sizeof aims / sizeof *aims)];

    change.offset -= roll(2) && change.bytes != 3 ? change.offset % change.bytes : 0;
    return change;
}

static void fuzz(void)
{
    long counts[EHWPOISON] = {0};

    dice = next_number();
    for (uint64_t rounds = next_number(); rounds--;) {
        struct change changes[MOST_CHANGES + 1] = {0};

        for (uint64_t i = 1 + roll(3); i--;)
            changes[i] = odd_change();
        counts[-load(changes)]++;
    }
    for (int error = 0; error < EHWPOISON; error++) {
        if (counts[error])
            printf("%d:%ld ", error, counts[error]);
    }
    puts("");
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } jobs[] = {{"load", load_as_told},      {"race", race},           {"describe", describe},
                {"patterns", list_patterns}, {"offsets", try_offsets}, {"fuzz", fuzz}};
    char line[1024];

    assert(count == 4);
    template = machine_open(arguments[1], arguments[2]);
    elf = read_file(arguments[3], &elf_bytes);
    while (fgets(line, sizeof line, stdin)) {
        const char *name = strtok(line, " \n");

        for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
            if (strcmp(name, jobs[i].name) == 0)
                jobs[i].run();
        }
    }
    return 0;
}
