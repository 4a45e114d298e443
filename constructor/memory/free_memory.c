/* First fit over ranges that are joined whenever they touch. Each range is a capability. */
#include "constructor/memory/free_memory.h"

#include "constructor/state/image.h"
#include "constructor/state/slots.h"
#include "constructor/state/try.h"
#include "kernel/abi/syscall.h"

enum {
    NODE_PAGES_AT_ONCE = 16,
};

struct range {
    uint64_t start;
    uint64_t pages; /* 0 if its slot is empty */
};

/* A job lock: there can be as many ranges to look through as there are components. */
static struct janus_lock lock;
/* There are never fewer ids than MAX_BOOT_MEMORIES. */
static __typeof__(struct range[2]) *JANUS_BY_COMPONENT(range_pairs);
static struct range *ranges;
static uint32_t range_count;
static uint64_t free_pages;

void free_memory_init(void)
{
    ranges = *range_pairs;
    for (uint32_t i = 0; i < boot->memory_count; i++)
        free_memory_give(BOOT_SLOT_MEMORY + i);
}

static long take(uint32_t slot, uint64_t pages)
{
    for (uint32_t i = 0; i < range_count; i++) {
        lock_pause();
        if (ranges[i].pages < pages)
            continue;
        TRY(ranges[i].pages == pages
                ? kernel_call(SYS_MEMORY_JOIN, slot, SLOTS_FREE_RANGES + i)
                : kernel_call(SYS_MEMORY_SPLIT, SLOTS_FREE_RANGES + i, slot, pages));
        ranges[i].pages -= pages;
        free_pages -= pages;
        return 0;
    }
    return KERNEL_OUT_OF_MEMORY;
}

long free_memory_take(uint32_t slot, uint64_t pages)
{
    job_lock(&lock);
    long status = take(slot, pages);
    janus_unlock(&lock);
    return status;
}

static bool precedes(const struct range *lower, const struct range *upper)
{
    return lower->pages && upper->pages && lower->start + lower->pages * PAGE_BYTES == upper->start;
}

void free_memory_give(uint32_t slot)
{
    struct range given = {kernel_call(SYS_MEMORY_ADDRESS, slot),
                          kernel_call(SYS_MEMORY_FREE, slot)};

    job_lock(&lock);
    free_pages += given.pages;
    uint32_t place = range_count;
    for (uint32_t i = 0; i < range_count; i++) {
        lock_pause();
        if (precedes(&given, &ranges[i])) {
            kernel_call(SYS_MEMORY_JOIN, slot, SLOTS_FREE_RANGES + i);
            given.pages += ranges[i].pages;
            ranges[i].pages = 0;
        }
        if (precedes(&ranges[i], &given) || (!ranges[i].pages && place == range_count))
            place = i;
    }
    kernel_call(SYS_MEMORY_JOIN, SLOTS_FREE_RANGES + place, slot);
    if (!ranges[place].pages)
        ranges[place].start = given.start;
    ranges[place].pages += given.pages;
    range_count += place == range_count;
    janus_unlock(&lock);
}

uint64_t free_memory_pages(void)
{
    return free_pages;
}

uint32_t free_memory_for_node(void)
{
    /* If nothing is left, the old memory stays, and the kernel says that it is used up. */
    if (kernel_call(SYS_MEMORY_FREE, SLOT_NODE_MEMORY) <= 0 &&
        free_memory_take(SLOT_SPARE, NODE_PAGES_AT_ONCE) >= 0) {
        kernel_call(SYS_CAPABILITY_DELETE, BOOT_SLOT_CAPABILITY_TABLE, SLOT_NODE_MEMORY);
        kernel_call(SYS_MEMORY_JOIN, SLOT_NODE_MEMORY, SLOT_SPARE);
    }
    return SLOT_NODE_MEMORY;
}
