/* For `janus run --trace`: shares out the trace device's memory. */
#include "constructor/platform/trace.h"
#include "constructor/memory/mappings.h"
#include "constructor/platform/pci.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"
#include "lib/trace/records.h"

#ifdef JANUS_TRACE

enum {
    FUNCTION = TRACE_PCI_DEVICE << 3,
    /* QEMU's "Device Specification for Inter-VM shared memory device". */
    DEVICE_AND_VENDOR = 0x11101af4,
    MEMORY_BAR = 2,
    DIRECTORY_PAGES = sizeof(struct trace_directory) / PAGE_BYTES,
    DIRECTORY_OFFSET = REGION_AREA - sizeof(struct trace_directory),
};

/* Takes pages off the front of `left`. The nodes come from no pool, so they outlast the instance.
 */
static long map(const struct component *target, uint64_t offset, uint64_t pages,
                struct pci_bar *left)
{
    if (pages > left->bytes / PAGE_BYTES)
        return KERNEL_OUT_OF_MEMORY;
    TRY(memory_map_device((struct pages){target, offset, pages}, left->address, MAP_WRITABLE,
                          NULL));
    left->address += pages * PAGE_BYTES;
    left->bytes -= pages * PAGE_BYTES;
    return 0;
}

long trace_map_buffers(void)
{
    struct trace_directory *directory = (void *)(janus_self.base + DIRECTORY_OFFSET);
    struct pci_bar bar;

    if (pci_read(FUNCTION, 0, 4) != DEVICE_AND_VENDOR || !pci_find_bar(FUNCTION, MEMORY_BAR, &bar))
        return KERNEL_NOT_MAPPED;
    TRY(map(&components[CONSTRUCTOR_ID], DIRECTORY_OFFSET, DIRECTORY_PAGES, &bar));
    directory->boot_ticks = janus_self.boot_ticks;
    directory->ticks_per_second = janus_self.ticks_per_second;
    FOR_EACH_COMPONENT (component, CONSTRUCTOR_ID)
        TRY(map(component, TRACE_AREA, directory->buffer_pages[component_id(component)], &bar));
    return 0;
}

#endif
