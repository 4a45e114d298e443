#include "constructor/memory/mappings.h"

#include <errno.h>

#include "constructor/state/try.h"

enum {
    DIRECTORY_BYTES = PAGES_PER_NODE * PAGES_PER_NODE * PAGE_BYTES,
};

static long map(struct pages pages, unsigned flags, const struct component *payer,
                uint32_t source_slot, uint64_t source)
{
    const struct component *target = pages.component;
    const uint64_t start = target->base + pages.offset;
    const uint32_t memory = payer ? pool_slot(payer) : BOOT_SLOT_MEMORY;

    for (uint64_t done = 0; done < pages.count;) {
        lock_pause();
        const long passed =
            kernel_call(SYS_PAGE_TABLE_MAP, target->page_table, (start + done * PAGE_BYTES) | flags,
                        pages.count - done, memory, source_slot,
                        source + (flags & MAP_REPEAT ? 0 : done * PAGE_BYTES));

        if (passed < 0) {
            memory_unmap((struct pages){target, pages.offset, done});
            return passed;
        }
        done += passed;
    }
    return 0;
}

long memory_map_zeros(struct pages pages, const struct component *payer)
{
    return map(pages, MAP_WRITABLE, payer, 0, 0);
}

long memory_map_adjacent_zeros(struct pages pages, const struct component *payer)
{
    return map(pages, MAP_WRITABLE | MAP_ADJACENT, payer, 0, 0);
}

long memory_map_copy(struct pages pages, const void *from, unsigned flags,
                     const struct component *payer)
{
    return map(pages, flags | MAP_COPY, payer, BOOT_SLOT_PAGE_TABLE, (uint64_t)from);
}

long memory_share(struct pages pages, const struct component *source, uint64_t offset,
                  unsigned flags, const struct component *payer)
{
    return map(pages, flags | MAP_SHARE, payer, source->page_table, source->base + offset);
}

long memory_share_step(struct pages pages, const struct component *source, uint64_t offset,
                       unsigned flags, const struct component *payer)
{
    const struct component *target = pages.component;

    return kernel_call(SYS_PAGE_TABLE_MAP, target->page_table,
                       (target->base + pages.offset) | flags | MAP_SHARE, pages.count,
                       pool_slot(payer), source->page_table, source->base + offset);
}

long memory_map_device(struct pages pages, uint64_t physical, unsigned flags,
                       const struct component *payer)
{
    return map(pages, flags | MAP_DEVICE, payer, BOOT_SLOT_DEVICE_MEMORY, physical);
}

/* Neither can fail within a component's addresses. */
static void change(long number, struct pages pages, unsigned flags)
{
    const struct component *target = pages.component;

    for (uint64_t done = 0; done < pages.count;) {
        lock_pause();
        const long passed = kernel_call(number, target->page_table,
                                        (target->base + pages.offset + done * PAGE_BYTES) | flags,
                                        pages.count - done);

        if (passed < 0)
            janus_abort();
        done += passed;
    }
}

void memory_protect(struct pages pages, unsigned flags)
{
    change(SYS_PAGE_TABLE_PROTECT, pages, flags);
}

void memory_unmap(struct pages pages)
{
    change(SYS_PAGE_TABLE_UNMAP, pages, 0);
}

long memory_physical_address(const struct component *component, uint64_t offset)
{
    return kernel_call(SYS_PAGE_TABLE_ADDRESS, component->page_table, component->base + offset);
}

long memory_copy(const struct component *to, uint64_t to_offset, const struct component *from,
                 uint64_t from_offset, uint64_t bytes)
{
    for (uint64_t done = 0; done < bytes;) {
        lock_pause();
        const long copied =
            kernel_call(SYS_PAGE_TABLE_COPY, to->page_table, to->base + to_offset + done,
                        from->page_table, from->base + from_offset + done, bytes - done);

        TRY(copied);
        done += copied;
    }
    return 0;
}

long memory_write(const struct component *to, uint64_t offset, const void *from, uint64_t bytes)
{
    return memory_copy(to, offset, &components[CONSTRUCTOR_ID], own_offset(from), bytes);
}

long memory_give_to_caller(uint64_t address, const void *from, uint64_t bytes)
{
    const struct component *caller = lock_pool_of_caller();

    if (!caller)
        return -ESRCH;
    if (!component_spans(caller, address, bytes))
        return unlock_pool_with(-EFAULT);
    const long status = memory_write(caller, address - caller->base, from, bytes);

    return unlock_pool_with(status < 0 ? -EFAULT : 0);
}

bool memory_read(void *to, const struct component *from, uint64_t offset, uint64_t bytes)
{
    for (uint64_t done = 0; done < bytes;) {
        const long copied =
            kernel_call(SYS_PAGE_TABLE_COPY, BOOT_SLOT_PAGE_TABLE, (uint64_t)to + done,
                        from->page_table, from->base + offset + done, bytes - done);

        if (copied < 0)
            return false;
        done += copied;
    }
    return true;
}

long memory_reserve_strides(const struct component *target, uint64_t offset, uint64_t bytes)
{
    for (uint64_t end = offset + bytes; offset < end; offset = (offset | (DIRECTORY_BYTES - 1)) + 1)
        TRY(kernel_call(SYS_PAGE_TABLE_EXTEND, BOOT_SLOT_MEMORY, target->page_table,
                        target->base + offset, 2));
    return 0;
}
