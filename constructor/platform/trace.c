/* For `janus run --trace`: shares out the trace device's memory. */
#include "constructor/platform/trace.h"
#include "constructor/memory/free_memory.h"
#include "constructor/memory/memory.h"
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

/* Takes frames off the front of `left`. The nodes come from no pool, so they outlast the instance.
 */
static long map(const struct component *target, uint64_t offset, uint64_t pages,
                struct frames *left)
{
    if (pages > left->count)
        return KERNEL_OUT_OF_MEMORY;
    for (uint64_t done = 0; done < pages; done += PAGES_PER_NODE) {
        uint64_t address = target->base + offset + done * PAGE_BYTES;

        /* A level at a time: free_memory_for_node promises only one page. */
        for (uint32_t level = 3; level >= 1; level--)
            TRY(kernel_call(SYS_PAGE_TABLE_EXTEND, free_memory_for_node(), target->page_table,
                            address, level));
    }
    TRY(memory_map(target, offset, (struct frames){left->memory, left->first, pages}, MAP_WRITABLE,
                   &components[CONSTRUCTOR_ID]));
    left->first += pages;
    left->count -= pages;
    return 0;
}

long trace_map_buffers(void)
{
    struct trace_directory *directory = (void *)(janus_self.base + DIRECTORY_OFFSET);
    struct pci_bar bar;

    if (pci_read(FUNCTION, 0, 4) != DEVICE_AND_VENDOR || !pci_find_bar(FUNCTION, MEMORY_BAR, &bar))
        return KERNEL_NOT_MAPPED;
    struct frames left = {BOOT_SLOT_DEVICE_MEMORY, bar.address / PAGE_BYTES,
                          bar.bytes / PAGE_BYTES};

    TRY(map(&components[CONSTRUCTOR_ID], DIRECTORY_OFFSET, DIRECTORY_PAGES, &left));
    directory->boot_ticks = janus_self.boot_ticks;
    directory->ticks_per_second = janus_self.ticks_per_second;
    FOR_EACH_COMPONENT (component, CONSTRUCTOR_ID)
        TRY(map(component, TRACE_AREA, directory->buffer_pages[component_id(component)], &left));
    return 0;
}

#endif
