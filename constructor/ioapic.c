#include "constructor/ioapic.h"

#include "constructor/memory.h"

enum {
    PHYSICAL_ADDRESS = 0xfec00000, /* the PC's default; the version register confirms it */
    WINDOW = HEAP_AREA_END - PAGE_BYTES,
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

/*
 * The entry is edge-triggered although the pin holds a level, so the kernel has nothing to mask or
 * acknowledge. A driver that clears the device's causes before it waits gets a new edge.
 */
bool ioapic_route(uint32_t input, uint32_t message_address, uint32_t message_data)
{
    const struct component *self = &components[CONSTRUCTOR_ID];
    const struct frames frame = {BOOT_SLOT_DEVICE_MEMORY, PHYSICAL_ADDRESS / PAGE_BYTES, 1};
    volatile struct registers *ioapic = (volatile struct registers *)(self->base + WINDOW);

    if (memory_map(self, WINDOW, frame, MAP_WRITABLE | MAP_REPLACE, self) < 0)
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
