#define _GNU_SOURCE
#include "memory.h"

#include <errno.h>
#include <janus/self.h>
#include <sys/mman.h>

enum {
    ANY_PROTECTION = PROT_READ | PROT_WRITE | PROT_EXEC,
    /* Well below the stack, so that an overflow with a large frame faults too. */
    MAPPINGS_END = STACK_START - (128 << 20),
    LOW_MAPPINGS_START = 1U << 30,
    LOW_MAPPINGS_END = 2U << 30,
};

static uint64_t heap_start;
static uint64_t heap_end;

bool memory_is_programs(uint64_t start, uint64_t bytes)
{
    return flat_holds(janus_self.base, start, start + bytes);
}

static bool is_free(uint64_t start, uint64_t bytes)
{
    return memory_is_programs(start, bytes) && ranges_are_free(start, start + bytes);
}

static bool put(struct range range)
{
    return ranges_put(range) || (paging_take_back() && ranges_put(range));
}

static bool clear(uint64_t start, uint64_t end)
{
    return ranges_clear(start, end) || (paging_take_back() && ranges_clear(start, end));
}

bool memory_map(struct range range)
{
    bool was_free = ranges_are_free(range.start, range.end);

    if (!put(range))
        return false;
    if (!was_free)
        paging_discard(range.start, range.end);
    return true;
}

/* One range at a time, since the span may reach over the library OS's addresses. */
static long unmap(uint64_t start, uint64_t end)
{
    while (start < end && !ranges_are_free(start, end)) {
        const struct range *range = ranges_from(start);
        uint64_t first = range->start > start ? range->start : start;

        start = range->end < end ? range->end : end;
        if (!clear(first, start))
            return -ENOMEM;
        paging_discard(first, start);
    }
    return 0;
}

static uint64_t find_room(uint64_t bytes)
{
    uint64_t room = ranges_find_room(bytes, janus_self.base + key_base(1), MAPPINGS_END);

    return room ? room : ranges_find_room(bytes, FLAT_START, janus_self.base);
}

void memory_start_heap(uint64_t address)
{
    heap_start = heap_end = address;
}

long memory_brk(uint64_t address)
{
    const uint64_t old_end = page_ceiling(heap_end);
    const uint64_t end = page_ceiling(address);

    if (address < heap_start || address > FLAT_END)
        return (long)heap_end;
    if (end <= old_end ? unmap(end, old_end) == 0
                       : is_free(old_end, end - old_end + PAGE_BYTES) &&
                             memory_map((struct range){old_end, end, 0, PROT_READ | PROT_WRITE}))
        heap_end = address;
    return (long)heap_end;
}

static long place(uint64_t address, uint64_t bytes, int flags)
{
    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
        if (address % PAGE_BYTES)
            return -EINVAL;
        if (!memory_is_programs(address, bytes))
            return address < FLAT_START ? -EPERM : -ENOMEM;
        return flags & MAP_FIXED_NOREPLACE && !is_free(address, bytes) ? -EEXIST : (long)address;
    }
    address = page_floor(address);
    if (flags & MAP_32BIT && (address + bytes > LOW_MAPPINGS_END || !is_free(address, bytes)))
        address = ranges_find_room(bytes, LOW_MAPPINGS_START, LOW_MAPPINGS_END);
    else if (!is_free(address, bytes))
        address = find_room(bytes);
    return address ? (long)address : -ENOMEM;
}

long memory_mmap(uint64_t address, uint64_t length, int protection, int flags)
{
    const uint64_t bytes = page_ceiling(length);
    const int type = flags & MAP_TYPE;

    if (!length || (type != MAP_PRIVATE && type != MAP_SHARED))
        return -EINVAL;
    if (!bytes || bytes > FLAT_END || flags & MAP_HUGETLB)
        return -ENOMEM;
    if (type == MAP_SHARED || flags & MAP_GROWSDOWN)
        return -ENOSYS;
    long start = place(address, bytes, flags);
    if (start < 0)
        return start;
    struct range range = {start, start + bytes, 0, protection & ANY_PROTECTION};
    return memory_map(range) ? start : -ENOMEM;
}

long memory_munmap(uint64_t address, uint64_t length)
{
    if (address % PAGE_BYTES || !length || address > FLAT_END || length > FLAT_END - address)
        return -EINVAL;
    return unmap(address, address + page_ceiling(length));
}

/* As on Linux, what lies before a hole is changed all the same. */
long memory_mprotect(uint64_t address, uint64_t length, int protection)
{
    const uint64_t end = address + page_ceiling(length);

    if (address % PAGE_BYTES)
        return -EINVAL;
    if (!length)
        return 0;
    if (end <= address)
        return -ENOMEM;
    if (protection & ~ANY_PROTECTION)
        return -EINVAL;
    while (address < end) {
        const struct range *range = ranges_at(address);

        if (!range)
            return -ENOMEM;
        struct range part = range_part(range, address, range->end < end ? range->end : end);
        address = part.end;
        if (part.protection == protection)
            continue;
        part.protection = protection;
        if (!put(part))
            return -ENOMEM;
        paging_protect(&part);
    }
    return 0;
}

static long move(struct range old, uint64_t to, uint64_t bytes)
{
    if (!to || !memory_map((struct range){to, to + bytes, old.file, old.protection}))
        return -ENOMEM;
    if (!clear(old.start, old.end)) {
        clear(to, to + bytes);
        return -ENOMEM;
    }
    paging_move(old.start, old.end, to);
    return (long)to;
}

static bool is_fit_target(uint64_t address, uint64_t bytes, uint64_t to, uint64_t new_bytes)
{
    return to % PAGE_BYTES == 0 && memory_is_programs(to, new_bytes) &&
           (to >= address + bytes || address >= to + new_bytes);
}

long memory_mremap(uint64_t address, uint64_t length, uint64_t new_length, int flags,
                   uint64_t new_address)
{
    const uint64_t bytes = page_ceiling(length);
    const uint64_t new_bytes = page_ceiling(new_length);
    const uint64_t kept = bytes < new_bytes ? bytes : new_bytes;
    const struct range *range = ranges_at(address);

    if (flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED) || flags == MREMAP_FIXED || address % PAGE_BYTES ||
        !new_bytes || new_bytes > FLAT_END)
        return -EINVAL;
    if (!range)
        return -EFAULT;
    if (!bytes || bytes > FLAT_END - address ||
        (flags & MREMAP_FIXED && !is_fit_target(address, bytes, new_address, new_bytes)))
        return -EINVAL;
    if ((new_bytes > bytes || flags & MREMAP_FIXED) && kept > range->end - address)
        return -EFAULT;
    if (new_bytes > bytes && range->file)
        return -ENOSYS;

    struct range old = range_part(range, address, address + kept);
    if (unmap(old.end, address + bytes) < 0)
        return -ENOMEM;
    if (flags & MREMAP_FIXED)
        return move(old, new_address, new_bytes);
    if (new_bytes == kept)
        return (long)address;
    if (is_free(old.end, new_bytes - kept))
        return memory_map(range_part(&old, old.end, address + new_bytes)) ? (long)address : -ENOMEM;
    return flags & MREMAP_MAYMOVE ? move(old, find_room(new_bytes), new_bytes) : -ENOMEM;
}

/* Advice about swapping, huge pages, forks and core dumps, none of which there are. */
static bool changes_nothing(int advice)
{
    return (advice >= MADV_NORMAL && advice <= MADV_WILLNEED) ||
           (advice >= MADV_HUGEPAGE && advice <= MADV_DODUMP) || advice == MADV_COLD ||
           advice == MADV_PAGEOUT || advice == MADV_DONTFORK || advice == MADV_DOFORK;
}

/* As on Linux, what lies beyond a hole gets the advice all the same. */
long memory_madvise(uint64_t address, uint64_t length, int advice)
{
    const uint64_t end = address + page_ceiling(length);
    const bool discards = advice == MADV_DONTNEED || advice == MADV_FREE;
    long status = 0;

    if (!(discards || changes_nothing(advice)) || address % PAGE_BYTES ||
        (length && end <= address))
        return -EINVAL;
    while (address < end) {
        const struct range *range = ranges_from(address);

        if (!range || range->start >= end)
            return -ENOMEM;
        if (range->start > address) {
            status = -ENOMEM;
            address = range->start;
        }
        if (advice == MADV_FREE && range->file)
            return -EINVAL;
        uint64_t next = range->end < end ? range->end : end;
        if (discards)
            paging_discard(address, next);
        address = next;
    }
    return status;
}
