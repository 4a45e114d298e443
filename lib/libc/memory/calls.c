/*
 * Linux's calls for anonymous memory. Outside the heap area a component is as if sealed, so a
 * change there gives EPERM; but the constructor lets it protect its program's data.
 */
#define _GNU_SOURCE
#include "calls.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/libc/linux.h"
#include "lib/libc/services.h"
#include "spans.h"

struct janus_lock janus_memory_lock;

static long map(uintptr_t address, size_t length, int protection, int flags)
{
    const int type = flags & MAP_TYPE;
    const unsigned kind = IS_MAPPED | access_of(protection) | (type == MAP_SHARED ? IS_SHARED : 0);
    const bool is_fixed = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE);
    struct span span;

    if (!(flags & MAP_ANONYMOUS))
        return -EBADF;
    if (!length || (is_fixed && address % PAGE_BYTES) ||
        (type != MAP_PRIVATE && type != MAP_SHARED))
        return -EINVAL;
    if (protection & PROT_EXEC)
        return -EACCES;
    /* No fault ever adds a page. */
    if (flags & MAP_GROWSDOWN)
        return -ENOTSUP;
    /* A component has no huge pages, and no address below 2 GiB. */
    if (flags & MAP_HUGETLB || (flags & MAP_32BIT && !is_fixed))
        return -ENOMEM;
    if (to_span(address & -(uintptr_t)PAGE_BYTES, length, &span) && is_free(span))
        return map_at(span, kind);
    if (is_fixed) {
        if (!to_span(address, length, &span) || !(is_in_area(span) || is_sealed(span)))
            return -ENOMEM;
        if (flags & MAP_FIXED_NOREPLACE)
            return -EEXIST;
        return is_sealed(span) ? -EPERM : map_at(span, kind);
    }
    uintptr_t start = to_span(0, length, &span) ? janus_mappings_find_free(span.end) : 0;
    return start ? map_at((struct span){start, start + span.end}, kind) : -ENOMEM;
}

static long unmap(uintptr_t address, size_t length)
{
    struct span span;

    if (!length || !to_span(address, length, &span))
        return -EINVAL;
    if (is_sealed(span))
        return -EPERM;
    return is_in_area(span) ? janus_mappings_replace(span, 0) : 0;
}

static long protect(uintptr_t address, size_t length, int protection)
{
    struct span span;

    if (address % PAGE_BYTES || protection & ~(PROT_READ | PROT_WRITE | PROT_EXEC))
        return -EINVAL;
    if (!length)
        return 0;
    if (!to_span(address, length, &span))
        return -ENOMEM;
    if (protection & PROT_EXEC)
        return -EACCES;
    if (is_sealed(span))
        return span.end > janus_self.base + HEAP_AREA ||
                       system_protect(address, (span.end - address) / PAGE_BYTES,
                                      access_of(protection)) < 0
                   ? -EPERM
                   : 0;
    return is_mapped(span) ? janus_mappings_protect(span, access_of(protection)) : -ENOMEM;
}

/* Advice that promises nothing, or only what holds without fork, swap and core dumps. */
static bool is_mere_hint(int advice)
{
    const uint32_t all = 1 << MADV_NORMAL | 1 << MADV_RANDOM | 1 << MADV_SEQUENTIAL |
                         1 << MADV_WILLNEED | 1 << MADV_FREE | 1 << MADV_DONTFORK |
                         1 << MADV_DOFORK | 1 << MADV_MERGEABLE | 1 << MADV_UNMERGEABLE |
                         1 << MADV_HUGEPAGE | 1 << MADV_NOHUGEPAGE | 1 << MADV_DONTDUMP |
                         1 << MADV_DODUMP | 1 << MADV_WIPEONFORK | 1 << MADV_KEEPONFORK |
                         1 << MADV_COLD | 1 << MADV_PAGEOUT;

    return (unsigned)advice < 32 && all >> advice & 1;
}

static long follow_advice(struct span span, unsigned kind, int advice)
{
    switch (advice) {
    case MADV_DONTNEED:
    case DONTNEED_EVEN_IF_LOCKED:
        return kind & IS_SHARED ? 0 : janus_mappings_discard(span);
    case MADV_REMOVE:
        return kind & IS_SHARED ? janus_mappings_discard(span) : -EINVAL;
    case POPULATE_FOR_READING:
        return kind & CAN_READ ? 0 : -EINVAL;
    case POPULATE_FOR_WRITING:
        return kind & CAN_WRITE ? 0 : -EINVAL;
    case MADV_FREE:
    case MADV_WIPEONFORK:
        return kind & IS_SHARED ? -EINVAL : 0;
    default:
        return 0;
    }
}

static bool counts_as_mapped(struct span span)
{
    return is_mapped(span) || is_whole_and_sealed(span);
}

/* As on Linux, holes are an error that does not keep the advice from the rest. */
static long advise(uintptr_t address, size_t length, int advice)
{
    const bool discards =
        advice == MADV_DONTNEED || advice == DONTNEED_EVEN_IF_LOCKED || advice == MADV_REMOVE;
    const bool populates = advice == POPULATE_FOR_READING || advice == POPULATE_FOR_WRITING;
    struct span span;
    long status = 0;

    if (!to_span(address, length, &span) || !(discards || populates || is_mere_hint(advice)))
        return -EINVAL;
    if (!length)
        return 0;
    if (!is_in_area(span))
        return discards && is_sealed(span) ? -EPERM : counts_as_mapped(span) ? 0 : -ENOMEM;
    for (struct span rest = span; rest.start < span.end; rest = (struct span){rest.end, span.end}) {
        unsigned kind = janus_mappings_kind(&rest);
        long error = kind ? follow_advice(rest, kind, advice) : -ENOMEM;

        if (error && (kind || populates))
            return error;
        status = error ? error : status;
    }
    return status;
}

/* For the calls that ask for what is always so, since nothing is ever paged out. */
static long check_mapped(uintptr_t address, size_t length)
{
    const uintptr_t offset = address % PAGE_BYTES;
    struct span span;

    if (!length)
        return 0;
    if (length > SIZE_MAX - offset || !to_span(address - offset, length + offset, &span))
        return -EINVAL;
    return counts_as_mapped(span) ? 0 : -ENOMEM;
}

static long serve(long number, uintptr_t address, size_t length, long c, long d, long e)
{
    switch (number) {
    case SYS_mmap:
        return map(address, length, (int)c, (int)d);
    case SYS_munmap:
        return unmap(address, length);
    case SYS_mprotect:
        return protect(address, length, (int)c);
    case SYS_mremap:
        return (uintptr_t)janus_remaps_end - (uintptr_t)janus_remaps
                   ? janus_remaps[0](address, length, c, (int)d, e)
                   : -ENOSYS;
    case SYS_madvise:
        return advise(address, length, (int)c);
    case SYS_msync:
        if (address % PAGE_BYTES || c & ~(MS_ASYNC | MS_SYNC | MS_INVALIDATE) ||
            (c & MS_ASYNC && c & MS_SYNC))
            return -EINVAL;
        return check_mapped(address, length);
    default:
        return check_mapped(address, length);
    }
}

static long serve_locked(long number, long a, long b, long c, long d, long e)
{
    janus_lock(&janus_memory_lock);
    long result = serve(number, a, b, c, d, e);
    janus_unlock(&janus_memory_lock);
    return result;
}

long janus_anonymous_call(long number, long a, long b, long c, long d, long e)
{
    const bool takes_pages = number == SYS_mmap || number == SYS_mprotect || number == SYS_mremap;
    long result = serve_locked(number, a, b, c, d, e);

    if (result != -ENOMEM || !takes_pages)
        return result;
    janus_trim();
    return serve_locked(number, a, b, c, d, e);
}

long janus_linux_memory_call(long number, long a, long b, long c, long d, long e, long f)
{
    if ((uintptr_t)janus_view_calls_end - (uintptr_t)janus_view_calls)
        return janus_view_calls[0](number, a, b, c, d, e, f);
    return janus_anonymous_call(number, a, b, c, d, e);
}

enum absence janus_why_absent(uintptr_t address)
{
    struct span page = {address & -PAGE_BYTES, (address & -PAGE_BYTES) + PAGE_BYTES};

    janus_lock(&janus_memory_lock);
    const unsigned kind = is_in_area(page) ? janus_mappings_kind(&page) : 0;

    janus_unlock(&janus_memory_lock);
    return kind & IS_OPEN ? PAST_A_FILES_END : kind ? CLOSED : NOT_MAPPED;
}

long janus_map_page(void)
{
    return serve_locked(SYS_mmap, 0, PAGE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, 0);
}
