#include "constructor/platform/firmware.h"

#include "constructor/memory/mappings.h"
#include "constructor/state/image.h"
#include "kernel/abi/syscall.h"

enum {
    /* In the constructor's device area, past the largest payload. */
    FIRMWARE_AREA = DEVICE_AREA + (8ULL << 30),
    /* Its first page is the window, and its second a guard. */
    FIRST_LASTING_PAGE = FIRMWARE_AREA + 2ULL * PAGE_BYTES,
};

static void *map(uint64_t offset, uint64_t pages, uint64_t physical, unsigned flags)
{
    const struct component *self = &components[CONSTRUCTOR_ID];
    const uint64_t in_page = physical % PAGE_BYTES;

    if (memory_map_device((struct pages){self, offset, pages}, physical - in_page, flags, NULL) < 0)
        return NULL;
    return (void *)(self->base + offset + in_page);
}

void *firmware_map(uint64_t physical, uint64_t bytes, unsigned flags)
{
    static uint64_t next = FIRST_LASTING_PAGE;
    const uint64_t start = next;
    const uint64_t pages = pages_for(physical % PAGE_BYTES + bytes);

    if (pages >= (DEVICE_AREA_END - next) / PAGE_BYTES)
        return NULL;
    next += (pages + 1) * PAGE_BYTES; /* and a guard */
    return map(start, pages, physical, flags);
}

volatile void *firmware_window(uint64_t physical)
{
    static uint64_t shown = UINT64_MAX;
    const uint64_t window = key_base(CONSTRUCTOR_KEY) + FIRMWARE_AREA;
    const uint64_t page = physical - physical % PAGE_BYTES;

    if (page != shown && kernel_call(SYS_PAGE_TABLE_MAP, BOOT_SLOT_PAGE_TABLE,
                                     window | MAP_DEVICE | MAP_WRITABLE | MAP_REPLACE, 1,
                                     BOOT_SLOT_MEMORY, BOOT_SLOT_DEVICE_MEMORY, page) < 0)
        return NULL;
    shown = page;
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
