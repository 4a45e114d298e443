/*
 * Anonymous memory in the heap area: its lower part for ordinary mappings, the rest for those that
 * start as PROT_NONE. A page is either absent or readable and writable, and never changes back.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/libc/linux.h"
#include "lib/libc/services.h"
#include "pages.h"

static const uint64_t RESERVATION_AREA = 64ULL << 30;

/* What these ask for is true of every mapping, or means nothing on Linux either. */
static const int FLAGS_THAT_HOLD = MAP_NORESERVE | MAP_POPULATE | MAP_LOCKED | MAP_STACK |
                                   MAP_NONBLOCK | MAP_DENYWRITE | MAP_EXECUTABLE;

static struct janus_lock memory_lock;
static struct heap heap;
static struct reservations reservations;

bool janus_back_pages(uintptr_t start, size_t length)
{
    return system_map(start, length / PAGE_BYTES) >= 0;
}

static void lock(void)
{
    janus_lock(&memory_lock);
    if (!heap.start) {
        uintptr_t base = janus_self.base;

        heap = heap_over(base + HEAP_AREA, base + RESERVATION_AREA);
        reservations = reservations_over(base + RESERVATION_AREA, base + HEAP_AREA_END);
    }
}

static long unlock_and_return(long result)
{
    janus_unlock(&memory_lock);
    return result;
}

/* Rounds the length up to pages. False if the range is not aligned, or wraps around. */
static bool to_pages(uintptr_t start, size_t *length)
{
    if (start % PAGE_BYTES != 0 || *length > UINTPTR_MAX - (PAGE_BYTES - 1) - start)
        return false;
    *length = (*length + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES;
    return true;
}

static bool is_usable(uintptr_t start, size_t length)
{
    return janus_heap_holds(&heap, start, length) ||
           (janus_reserved_holds(&reservations, start, length) &&
            janus_reserved_opened(&reservations, start, length) == length);
}

static long take(size_t length)
{
    uintptr_t start = janus_heap_take(&heap, length);

    if (!start)
        start = janus_reserve_spare(&reservations, length);
    return start ? (long)start : -ENOMEM;
}

static long reserve(size_t length)
{
    uintptr_t start = janus_reserve(&reservations, length);

    return start ? (long)start : -ENOMEM;
}

static void release(uintptr_t start, size_t length)
{
    janus_heap_release(&heap, start, length);
    janus_reserved_release(&reservations, start, length);
}

static long protect(uintptr_t start, size_t length, int protection)
{
    if (janus_heap_holds(&heap, start, length))
        return protection & PROT_WRITE ? 0 : -ENOSYS;
    if (!janus_reserved_holds(&reservations, start, length))
        return -ENOMEM;
    if (protection & PROT_WRITE)
        return janus_reserved_open(&reservations, start, length) ? 0 : -ENOMEM;
    if (protection == PROT_NONE && janus_reserved_opened(&reservations, start, length) == 0)
        return 0;
    return -ENOSYS;
}

/* MAP_FIXED, which works within mappings that exist. */
static long replace(uintptr_t start, size_t length, int protection)
{
    long status = protect(start, length, protection);

    if (status < 0)
        return status;
    if (protection != PROT_NONE)
        memset((void *)start, 0, length);
    return (long)start;
}

long janus_linux_mmap(uintptr_t address, size_t length, int protection, int flags)
{
    if (!(flags & MAP_ANONYMOUS))
        return -EBADF;
    if (protection & PROT_EXEC)
        return -EACCES;
    if (flags & ~(MAP_TYPE | MAP_ANONYMOUS | MAP_FIXED | FLAGS_THAT_HOLD) ||
        (protection != PROT_NONE && !(protection & PROT_WRITE)))
        return -ENOTSUP;
    if (length == 0 || !to_pages(flags & MAP_FIXED ? address : 0, &length))
        return -EINVAL;
    lock();
    if (flags & MAP_FIXED)
        return unlock_and_return(replace(address, length, protection));
    return unlock_and_return(protection == PROT_NONE ? reserve(length) : take(length));
}

long janus_linux_munmap(uintptr_t address, size_t length)
{
    if (length == 0 || !to_pages(address, &length))
        return -EINVAL;
    lock();
    release(address, length);
    return unlock_and_return(0);
}

long janus_linux_mprotect(uintptr_t address, size_t length, int protection)
{
    if (protection & PROT_EXEC)
        return -EACCES;
    if (!to_pages(address, &length))
        return -EINVAL;
    if (length == 0)
        return 0;
    lock();
    return unlock_and_return(protect(address, length, protection));
}

static long resize(uintptr_t start, size_t length, size_t new_length, bool may_move)
{
    if (!is_usable(start, length))
        return -EFAULT;
    if (new_length <= length) {
        release(start + new_length, length - new_length);
        return (long)start;
    }
    if (janus_heap_extend(&heap, start + length, new_length - length))
        return (long)start;

    long moved = may_move ? take(new_length) : -ENOMEM;
    if (moved >= 0) {
        memcpy((void *)moved, (void *)start, length);
        release(start, length);
    }
    return moved;
}

long janus_linux_mremap(uintptr_t address, size_t length, size_t new_length, int flags)
{
    if ((flags & ~MREMAP_MAYMOVE) || length == 0 || new_length == 0 ||
        !to_pages(address, &length) || !to_pages(0, &new_length))
        return -EINVAL;
    lock();
    return unlock_and_return(resize(address, length, new_length, flags & MREMAP_MAYMOVE));
}

static long discard(uintptr_t start, size_t length)
{
    if (is_usable(start, length)) {
        memset((void *)start, 0, length);
        return 0;
    }
    if (!janus_reserved_holds(&reservations, start, length))
        return -ENOMEM;
    for (uintptr_t page = start; page < start + length; page += PAGE_BYTES) {
        if (janus_reserved_opened(&reservations, page, PAGE_BYTES))
            memset((void *)page, 0, PAGE_BYTES);
    }
    return 0;
}

/* Advice that promises nothing, or only what holds without fork, swap and core dumps. */
static bool needs_no_action(int advice)
{
    const uint32_t all = 1 << MADV_NORMAL | 1 << MADV_RANDOM | 1 << MADV_SEQUENTIAL |
                         1 << MADV_WILLNEED | 1 << MADV_FREE | 1 << MADV_DONTFORK |
                         1 << MADV_DOFORK | 1 << MADV_MERGEABLE | 1 << MADV_UNMERGEABLE |
                         1 << MADV_HUGEPAGE | 1 << MADV_NOHUGEPAGE | 1 << MADV_DONTDUMP |
                         1 << MADV_DODUMP | 1 << MADV_WIPEONFORK | 1 << MADV_KEEPONFORK |
                         1 << MADV_COLD | 1 << MADV_PAGEOUT;

    return (unsigned)advice < 32 && all >> advice & 1;
}

/* MADV_DONTNEED promises zeros. */
long janus_linux_madvise(uintptr_t address, size_t length, int advice)
{
    if (!to_pages(address, &length) || (advice != MADV_DONTNEED && !needs_no_action(advice)))
        return -EINVAL;
    if (advice != MADV_DONTNEED || length == 0)
        return 0;
    lock();
    return unlock_and_return(discard(address, length));
}

/* Nothing is ever paged out. Outside the heap area, only the first page is known to be absent. */
long janus_linux_mlock(uintptr_t address, size_t length)
{
    uintptr_t start = address & -(uintptr_t)PAGE_BYTES;

    if (length == 0)
        return 0;
    if (__builtin_add_overflow(length, address - start, &length) || !to_pages(start, &length))
        return -EINVAL;
    if (start - (janus_self.base + HEAP_AREA) >= HEAP_AREA_END - HEAP_AREA)
        return start ? 0 : -ENOMEM;
    lock();
    return unlock_and_return(is_usable(start, length) ? 0 : -ENOMEM);
}

size_t janus_unused_heap_bytes(void)
{
    lock();
    return unlock_and_return(janus_heap_unused(&heap) + janus_reserved_unused(&reservations));
}
