#include "kernel/boot/multiboot.h"

#include "kernel/console.h"
#include "kernel/machine.h"
#include "kernel/x86/paging.h"

enum {
    HAS_COMMAND_LINE = 1 << 2,
    HAS_MEMORY_MAP = 1 << 6,
    AVAILABLE = 1,
};

struct information {
    uint32_t flags;
    uint32_t unused[3];
    uint32_t command_line;
    uint32_t unused_too[6];
    uint32_t map_bytes;
    uint32_t map;
};

struct map_entry {
    uint32_t bytes_after_this;
    uint64_t start;
    uint64_t length;
    uint32_t type;
} __attribute__((packed));

static bool starts_with_word(const char *text, const char *word)
{
    for (; *word; text++, word++) {
        if (*text != *word)
            return false;
    }
    return *text == ' ' || !*text;
}

bool multiboot_has_option(uint32_t information, const char *option)
{
    const struct information *tables = physical_to_kernel(information);

    if (!(tables->flags & HAS_COMMAND_LINE))
        return false;
    const char *line = physical_to_kernel(tables->command_line);
    for (const char *text = line; *text; text++) {
        if ((text == line || text[-1] == ' ') && starts_with_word(text, option))
            return true;
    }
    return false;
}

static void add_ram(uint64_t start, uint64_t end)
{
    start = pages_for(start) * PAGE_BYTES;
    end -= end % PAGE_BYTES;
    if (start >= end)
        return;
    if (machine.ram_count && machine.ram[machine.ram_count - 1].end == start)
        machine.ram[machine.ram_count - 1].end = end;
    else if (machine.ram_count < MAX_RAM_RANGES)
        machine.ram[machine.ram_count++] = (struct ram_range){start, end};
}

void multiboot_read_ram(uint32_t information)
{
    const struct information *tables = physical_to_kernel(information);

    if (!(tables->flags & HAS_MEMORY_MAP))
        panic("the boot loader gave no memory map");
    for (uint32_t offset = 0; offset < tables->map_bytes;) {
        const struct map_entry *entry = physical_to_kernel(tables->map + offset);

        if (entry->type == AVAILABLE)
            add_ram(entry->start, entry->start + entry->length);
        offset += sizeof entry->bytes_after_this + entry->bytes_after_this;
    }
}
