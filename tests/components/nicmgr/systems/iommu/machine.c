#include "machine.h"

#include <stdarg.h>
#include <string.h>

#include "constructor/memory/mappings.h"
#include "constructor/platform/console/console.h"
#include "constructor/platform/firmware.h"
#include "constructor/platform/pci.h"
#include "constructor/state/image.h"
#include "tests/lib/libc/check.h"
#include "unit.h"

enum {
    UNIT_ADDRESS = 0xfed90000,
    CONFIGURATION_ADDRESS = 0xe0000000,
    ADDRESS_PORT = 0xcf8,
    DATA_PORT = 0xcfc,
};

/* Only bridges have buses. */
static const struct {
    uint32_t number;
    uint8_t first_bus, last_bus;
} functions[] = {
    {GRAPHICS, 0, 0},   {USB, 0, 0},          {DISK, 0, 0},          {NIC_PORT, 1, 2},
    {NIC_BRIDGE, 2, 2}, {NIC, 0, 0},          {NIC_NEIGHBOUR, 0, 0}, {OTHER_PORT, 3, 4},
    {KEYBOARD, 0, 0},   {OTHER_BRIDGE, 4, 4}, {SENSORS, 0, 0},
};

/* One unit, for all devices. */
static uint8_t dmar[256] = {[48 + 2] = 16, 0, 1, [48 + 10] = 0xd9, 0xfe};
static uint32_t dmar_bytes = 64;
static uint8_t segment;

static const struct boot_info boot_info;
const struct boot_info *boot = &boot_info;
struct component *JANUS_BY_COMPONENT(components);
char said[200];

/* The constructor keeps its tables in the last 2 MiB of its heap. */
uint64_t frames[FRAMES][512] __attribute__((aligned(PAGE_BYTES)));

__attribute__((constructor)) static void place_heap(void)
{
    components[CONSTRUCTOR_ID].base = (uint64_t)frames + (2 << 20) - HEAP_AREA_END;
}

void firmware_reserve_for(uint32_t function)
{
    const uint8_t scope_type = function == NIC_PORT || function == OTHER_PORT ? 2 : 1;
    const uint8_t entry[32] = {1,
                               0,
                               32,
                               [6] = segment,
                               [24] = scope_type,
                               8,
                               [29] = function >> 8,
                               function >> 3 & 0x1f,
                               function & 7};

    memcpy(dmar + dmar_bytes, entry, sizeof entry);
    dmar_bytes += sizeof entry;
}

const struct acpi_table *firmware_table(const char *signature)
{
    struct acpi_table *table = (struct acpi_table *)dmar;

    CHECK(strcmp(signature, "DMAR") == 0);
    table->bytes = dmar_bytes;
    return table;
}

void *firmware_map(uint64_t physical, uint64_t bytes, unsigned flags)
{
    CHECK(physical == UNIT_ADDRESS && bytes && flags == MAP_WRITABLE);
    return &unit;
}

void firmware_move_to_segment(uint8_t number)
{
    dmar[48 + 6] = segment = number;
    pci_find_segments();
}

const struct acpi_table *firmware_next_table(const char *signature, uint64_t *place)
{
    static uint8_t mcfg[60] = {[4] = sizeof mcfg, [47] = CONFIGURATION_ADDRESS >> 24, [55] = 4};

    CHECK(strcmp(signature, "MCFG") == 0);
    mcfg[52] = segment;
    return (*place)++ ? NULL : (struct acpi_table *)mcfg;
}

static uint8_t *configuration_of(uint32_t function)
{
    static uint8_t space[256];

    memset(space, 0xff, sizeof space);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (functions[i].number != function)
            continue;
        memset(space, 0, sizeof space);
        space[0x0e] = functions[i].first_bus != 0;
        space[0x19] = functions[i].first_bus;
        space[0x1a] = functions[i].last_bus;
    }
    return space;
}

volatile void *firmware_window(uint64_t physical)
{
    uint64_t function = (physical - CONFIGURATION_ADDRESS) / PAGE_BYTES;

    CHECK(segment && function >> 8 <= 4);
    return configuration_of(function) + physical % PAGE_BYTES;
}

static uint32_t read_configuration(uint32_t function, uint32_t offset, uint64_t bytes)
{
    uint32_t value = 0;

    CHECK(!segment);
    memcpy(&value, configuration_of(function) + offset, bytes);
    return value;
}

long kernel_call6(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                  uint64_t f)
{
    static uint32_t selected;

    (void)a, (void)e, (void)f;
    switch (number) {
    case SYS_PORT_WRITE:
        CHECK(b == ADDRESS_PORT);
        selected = d;
        return 0;
    default:
        CHECK(number == SYS_PORT_READ);
        return read_configuration(selected >> 8 & 0xffff, (selected & 0xff) + b - DATA_PORT, c);
    }
}

static long frames_taken;

long memory_map_zeros(struct pages pages, const struct component *payer)
{
    if (frames_taken == FRAMES)
        return KERNEL_OUT_OF_MEMORY;
    CHECK(!payer && pages.count == 1);
    CHECK(pages.component->base + pages.offset == (uint64_t)frames[frames_taken++]);
    return 0;
}

long memory_physical_address(const struct component *component, uint64_t offset)
{
    return FIRST_FRAME_ADDRESS + (long)(component->base + offset - (uint64_t)frames);
}

void lock_pause(void)
{
}

void console_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(said, sizeof said, format, arguments);
    va_end(arguments);
}

void janus_abort(void)
{
    abort();
}
