#include "constructor/platform/ioapic.h"

#include "constructor/platform/firmware.h"
#include "kernel/abi/syscall.h"

enum {
    MADT_FIRST_ENTRY = 8, /* in the table's body */
    MADT_IOAPIC = 1,
    VERSION = 1,
    FIRST_ENTRY = 0x10,
    ENTRY_ACTIVE_LOW = 1 << 13,
    ISA_INPUTS = 16, /* active high; those above are PCI's own, and active low */
};

struct registers {
    uint32_t select;
    uint32_t unused[3];
    uint32_t value;
};

struct madt_entry {
    uint8_t type;
    uint8_t bytes;
    uint8_t unused[2];
    uint32_t address;
    uint32_t first_input;
} __attribute__((packed));

static struct registers *find_first(void)
{
    const struct acpi_table *madt = firmware_table("APIC");

    for (uint64_t at = MADT_FIRST_ENTRY;
         madt && sizeof *madt + at + sizeof(struct madt_entry) <= madt->bytes;) {
        const struct madt_entry *entry = (const struct madt_entry *)&madt->body[at];

        if (entry->type == MADT_IOAPIC && entry->first_input == 0)
            return firmware_map(entry->address, sizeof(struct registers), MAP_WRITABLE);
        if (entry->bytes == 0)
            break;
        at += entry->bytes;
    }
    return NULL;
}

/*
 * The entry is edge-triggered although the pin holds a level, so the kernel has nothing to mask or
 * acknowledge. A driver that clears the device's causes before it waits gets a new edge.
 */
bool ioapic_route(uint32_t input, uint32_t message_address, uint32_t message_data)
{
    static volatile struct registers *ioapic;

    if (!ioapic && !(ioapic = find_first()))
        return false;
    ioapic->select = VERSION;
    uint32_t version = ioapic->value;
    if (version == UINT32_MAX || input > (version >> 16 & 0xff))
        return false;

    ioapic->select = FIRST_ENTRY + 2 * input + 1;
    ioapic->value = (message_address >> 12 & 0xff) << 24;
    ioapic->select = FIRST_ENTRY + 2 * input;
    ioapic->value = message_data | (input < ISA_INPUTS ? 0 : ENTRY_ACTIVE_LOW);
    return true;
}
