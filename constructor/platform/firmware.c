#include "constructor/platform/firmware.h"

#include "constructor/memory/free_memory.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"
#include "kernel/abi/syscall.h"

enum {
    /* In the constructor's device area, past the largest payload. */
    FIRMWARE_AREA = DEVICE_AREA + (8ULL << 30),
    /* Its first page is the window, and its second a guard. */
    FIRST_LASTING_PAGE = FIRMWARE_AREA + 2ULL * PAGE_BYTES,
};

static long map_page(uint64_t address, uint64_t frame, unsigned flags)
{
    for (unsigned level = 3; level; level--)
        TRY(kernel_call(SYS_PAGE_TABLE_EXTEND, free_memory_for_node(), BOOT_SLOT_PAGE_TABLE,
                        address, level));
    return kernel_call(SYS_PAGE_TABLE_MAP, BOOT_SLOT_PAGE_TABLE, address, BOOT_SLOT_DEVICE_MEMORY,
                       frame, 1, flags);
}

void *firmware_map(uint64_t physical, uint64_t bytes, unsigned flags)
{
    static uint64_t next = FIRST_LASTING_PAGE;
    const uint64_t start = key_base(CONSTRUCTOR_KEY) + next;
    const uint64_t pages = pages_for(physical % PAGE_BYTES + bytes);

    if (pages >= (DEVICE_AREA_END - next) / PAGE_BYTES)
        return NULL;
    next += (pages + 1) * PAGE_BYTES; /* and a guard */
    for (uint64_t i = 0; i < pages; i++) {
        lock_pause();
        if (map_page(start + i * PAGE_BYTES, physical / PAGE_BYTES + i, flags) < 0)
            return NULL;
    }
    return (void *)(start + physical % PAGE_BYTES);
}

/* Mapped anew each time: another core may have moved it, and only this flushes our own TLB. */
volatile void *firmware_window(uint64_t physical)
{
    const uint64_t window = key_base(CONSTRUCTOR_KEY) + FIRMWARE_AREA;

    if (map_page(window, physical / PAGE_BYTES, MAP_WRITABLE | MAP_REPLACE) < 0)
        return NULL;
    return (volatile void *)(window + physical % PAGE_BYTES);
}

static const void *map_table(uint64_t physical, uint64_t bytes)
{
    return firmware_map(physical, bytes, 0);
}

const struct acpi_table *firmware_table_at(uint64_t physical, const char *signature)
{
    return acpi_table_at(map_table, physical, signature);
}

const struct acpi_table *firmware_next_table(const char *signature, uint64_t *place)
{
    static const struct acpi_table *root;

    /* The kernel has checked its signature. */
    if (!root)
        root = firmware_table_at(boot->found.acpi_root, "");
    return acpi_next(map_table, root, signature, place);
}

const struct acpi_table *firmware_table(const char *signature)
{
    return firmware_next_table(signature, &(uint64_t){0});
}
