#include "kernel/x86/acpi.h"

#include <cpuid.h>

#include "kernel/machine.h"
#include "kernel/x86/paging.h"

enum {
    EXTENDED_BIOS_SEGMENT = 0x40e,
    BIOS_AREA = 0xe0000,
    BIOS_AREA_BYTES = 0x20000,
    FIRST_REVISION_BYTES = 20,
    ENTRY_LOCAL_APIC = 0,
    CORE_IS_ENABLED = 1,
    BROADCAST_APIC_ID = 0xff,
};

struct root_pointer {
    char signature[8];
    uint8_t unused[7];
    uint8_t revision;
    uint32_t root;
    uint32_t bytes; /* from here on, only after the first revision */
    uint64_t wide_root;
} __attribute__((packed));

struct table {
    char signature[4];
    uint32_t bytes;
    uint8_t unused[28];
    uint8_t body[];
} __attribute__((packed));

struct core_entry {
    uint8_t type;
    uint8_t bytes;
    uint8_t firmware_id;
    uint8_t apic_id;
    uint32_t flags;
} __attribute__((packed));

static bool is_intact(const void *start, const char *signature, uint64_t bytes)
{
    const uint8_t *data = start;
    uint8_t sum = 0;

    for (uint64_t i = 0; signature[i]; i++) {
        if (data[i] != (uint8_t)signature[i])
            return false;
    }
    for (uint64_t i = 0; i < bytes; i++)
        sum += data[i];
    return sum == 0;
}

static const struct root_pointer *search(uint64_t start, uint64_t bytes)
{
    for (uint64_t address = start; start && address < start + bytes; address += 16) {
        if (is_intact(physical_to_kernel(address), "RSD PTR ", FIRST_REVISION_BYTES))
            return physical_to_kernel(address);
    }
    return NULL;
}

static const struct table *table_at(uint64_t address, const char *signature)
{
    const uint64_t mapped = (uint64_t)BOOT_MAPPED_GIB << 30;
    const struct table *table = physical_to_kernel(address);

    if (address > mapped - sizeof *table || table->bytes < sizeof *table ||
        table->bytes > mapped - address)
        return NULL;
    return is_intact(table, signature, table->bytes) ? table : NULL;
}

static const struct table *find_table(const char *signature)
{
    const uint16_t *segment = physical_to_kernel(EXTENDED_BIOS_SEGMENT);
    const struct root_pointer *pointer = search((uint64_t)*segment << 4, 1024);

    if (!pointer && !(pointer = search(BIOS_AREA, BIOS_AREA_BYTES)))
        return NULL;
    const struct table *wide = pointer->revision ? table_at(pointer->wide_root, "XSDT") : NULL;
    const struct table *root = wide ? wide : table_at(pointer->root, "RSDT");
    uint64_t step = wide ? sizeof(uint64_t) : sizeof(uint32_t);

    for (uint64_t at = 0; root && at + step <= root->bytes - sizeof *root; at += step) {
        uint64_t address = 0;

        __builtin_memcpy(&address, &root->body[at], step);
        const struct table *table = table_at(address, signature);
        if (table)
            return table;
    }
    return NULL;
}

static void add_core(uint32_t apic_id)
{
    for (uint32_t i = 0; i < machine.core_count; i++) {
        if (machine.apic_ids[i] == apic_id)
            return;
    }
    if (machine.core_count < MAX_CORES && apic_id != BROADCAST_APIC_ID)
        machine.apic_ids[machine.core_count++] = apic_id;
}

void acpi_find_cores(void)
{
    const struct table *table = find_table("APIC");
    unsigned eax, ebx, ecx, edx;

    __cpuid(1, eax, ebx, ecx, edx);
    add_core(ebx >> 24);
    /* The entries follow the controller's address and a word of flags. */
    for (uint64_t at = 8;
         table && at + sizeof(struct core_entry) <= table->bytes - sizeof *table;) {
        const struct core_entry *entry = (const struct core_entry *)&table->body[at];

        if (!entry->bytes)
            return;
        if (entry->type == ENTRY_LOCAL_APIC && entry->bytes >= sizeof *entry &&
            entry->flags & CORE_IS_ENABLED)
            add_core(entry->apic_id);
        at += entry->bytes;
    }
}
