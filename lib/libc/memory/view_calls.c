/* The memory calls of a program that has files. What touches no view goes on to calls.c. */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "calls.h"
#include "lib/libc/posix/locking.h"
#include "lib/posix/core/calls.h"
#include "lib/posix/files/pages.h"
#include "spans.h"
#include "views.h"

static long on_span(long number, struct span span, long argument)
{
    return janus_anonymous_call(number, (long)span.start, (long)length_of(span), argument, 0, 0);
}

/* Of `protection`, only what is always refused counts. The views in a fixed one are cut, and stay.
 */
static long reserve_with_views(uintptr_t address, size_t length, int protection, int flags)
{
    struct span span;

    if (flags & MAP_FIXED && to_span(address, length, &span) && janus_views_cut(span) < 0)
        return -ENOMEM;
    return janus_anonymous_call(SYS_mmap, (long)address, (long)length, protection & PROT_EXEC,
                                flags | MAP_ANONYMOUS, 0);
}

static long reserve(uintptr_t address, size_t length, int protection, int flags)
{
    const long start = reserve_with_views(address, length, protection, flags);
    struct span span;

    if (start >= 0 && to_span(start, length, &span))
        janus_views_drop(span);
    return start;
}

static long map_zeros(uintptr_t address, size_t length, int protection, int flags)
{
    const long status = flags & MAP_FIXED ? reserve(address, length, protection, flags) : 0;

    return status < 0 ? status
                      : janus_anonymous_call(SYS_mmap, (long)address, (long)length, protection,
                                             flags | MAP_ANONYMOUS, 0);
}

static long map_view(struct view *view, uintptr_t address, size_t length, int protection, int flags)
{
    const long start = reserve_with_views(address, length, protection, flags);

    if (start < 0 || !to_span(start, length, &view->span))
        return start;
    if (janus_view_replace(view) >= 0 || (janus_trim(), janus_view_add(view) >= 0))
        return start;
    if (!(flags & MAP_FIXED))
        on_span(SYS_munmap, view->span, 0);
    return -ENOMEM;
}

static long map_file(uintptr_t address, size_t length, int protection, int flags, int descriptor,
                     uint64_t offset)
{
    struct view view = {.first = offset / PAGE_BYTES, .access = access_of(protection)};
    long result =
        offset % PAGE_BYTES ? -EINVAL : posix_pages_open(descriptor, &view.file, &view.may_write);

    if (result < 0)
        return result;
    const bool validates = (flags & MAP_TYPE) == MAP_SHARED_VALIDATE;

    flags &= validates ? ~MAP_PRIVATE : ~0;
    view.is_shared = (flags & MAP_TYPE) == MAP_SHARED;
    if (length <= KEY_BYTES && offset > INT64_MAX - length)
        result = -EOVERFLOW;
    else if (validates && flags & MAP_SYNC)
        result = -EOPNOTSUPP;
    else if (flags & (MAP_HUGETLB | MAP_GROWSDOWN))
        result = -EINVAL;
    else if (length && view.is_shared && view.access & CAN_WRITE && !view.may_write)
        result = -EACCES;
    else if (view.file)
        result = map_view(&view, address, length, protection, flags);
    else
        result = map_zeros(address, length, protection, flags);
    if (view.file)
        posix_pages_release(view.file);
    return result;
}

static long unmap(struct span span)
{
    if (janus_views_cut(span) < 0)
        return -ENOMEM;
    janus_views_drop(span);
    return on_span(SYS_munmap, span, 0);
}

static long protect(struct view *view, int protection)
{
    if (protection & PROT_WRITE && view->is_shared && !view->may_write)
        return -EACCES;
    return janus_view_protect(view, access_of(protection));
}

static long advise(struct view *view, int advice)
{
    switch (advice) {
    case MADV_DONTNEED:
    case DONTNEED_EVEN_IF_LOCKED:
        return janus_view_discard(view);
    case POPULATE_FOR_READING:
        return view->access & CAN_READ ? 0 : -EINVAL;
    case POPULATE_FOR_WRITING:
        return view->access & CAN_WRITE ? 0 : -EINVAL;
    case MADV_REMOVE:
        return -EOPNOTSUPP;
    case MADV_FREE:
    case MADV_WIPEONFORK:
        return -EINVAL;
    default:
        return 0;
    }
}

/* mprotect or madvise. As on Linux, what comes before an error has been done. */
static long change(long number, struct span span, int how)
{
    long status = janus_anonymous_call(number, (long)span.start, 0, how, 0, 0), holes = 0;

    if (status >= 0 && number == SYS_mprotect)
        status = how & PROT_EXEC ? -EACCES : on_span(SYS_mlock, span, 0);
    if (status >= 0)
        status = janus_views_cut(span);
    for (struct span rest = span; status >= 0 && rest.start < rest.end;) {
        struct view *view = janus_first_view(rest);
        const struct span gap = {rest.start, view ? view->span.start : rest.end};

        status = on_span(number, gap, how);
        if (status == -ENOMEM && number == SYS_madvise)
            holes = status, status = 0;
        if (view && status >= 0)
            status = number == SYS_mprotect ? protect(view, how) : advise(view, how);
        rest.start = view ? view->span.end : rest.end;
    }
    janus_views_join(span);
    return status < 0 ? status : holes;
}

/* Where a view that grows or must move will lie. `to` is as in janus_check_remap. */
static long find_room(struct span from, struct span to, int flags)
{
    if (flags & MREMAP_FIXED)
        return reserve(to.start, length_of(to), 0, MAP_PRIVATE | MAP_FIXED);
    if (reserve(from.end, to.end - from.end, 0, MAP_PRIVATE | MAP_FIXED_NOREPLACE) >= 0)
        return (long)from.start;
    return flags & MREMAP_MAYMOVE ? reserve(0, length_of(to), 0, MAP_PRIVATE) : -ENOMEM;
}

static long move_view(struct span from, struct span to, int flags)
{
    const struct span kept = {
        from.start, length_of(to) < length_of(from) ? from.start + length_of(to) : from.end};

    if (janus_views_cut(kept) < 0)
        return -ENOMEM;
    struct view *view = janus_first_view(kept);

    if (view->span.end != kept.end)
        return -EFAULT;
    const long start = find_room(from, to, flags);

    if (start < 0)
        return start;
    const bool stays = (uintptr_t)start == from.start;
    const struct span room = {start, start + length_of(to)};

    if (janus_view_move(view, room) < 0) {
        if (!(flags & MREMAP_FIXED))
            unmap((struct span){stays ? from.end : room.start, room.end});
        return -ENOMEM;
    }
    if (!stays)
        unmap(from);
    return start;
}

static long remap(uintptr_t address, size_t length, size_t new_length, int flags, uintptr_t target)
{
    struct span from, to;
    long status = janus_check_remap(address, length, new_length, flags, target, &from, &to);

    if (status < 0)
        return status;
    const bool is_view = janus_first_view((struct span){from.start, from.start + PAGE_BYTES});

    if (is_view && flags & REMAP_AND_KEEP)
        return -EINVAL;
    if (!(flags & (MREMAP_FIXED | REMAP_AND_KEEP)) && to.end <= from.end) {
        status = on_span(SYS_mlock, (struct span){from.start, from.start + PAGE_BYTES}, 0) < 0
                     ? -EFAULT
                 : to.end < from.end ? unmap((struct span){to.end, from.end})
                                     : 0;
        return status < 0 ? status : (long)from.start;
    }
    if (is_view) {
        janus_views_join(from);
        return move_view(from, to, flags);
    }
    if (janus_first_view(from) || on_span(SYS_mlock, from, 0) < 0)
        return -EFAULT;
    if (flags & MREMAP_FIXED && find_room(from, to, flags) < 0)
        return -ENOMEM;
    return janus_anonymous_call(SYS_mremap, (long)address, (long)length, (long)new_length, flags,
                                (long)target);
}

static bool touches_a_view(uintptr_t address, size_t length)
{
    struct span span, rest;
    bool does = false;

    if (!to_span(address, length, &span) || !is_in_area(span))
        return false;
    janus_lock(&janus_memory_lock);
    for (rest = span; rest.start < span.end && !does; rest = (struct span){rest.end, span.end})
        does = janus_mappings_kind(&rest) & IS_VIEW;
    janus_unlock(&janus_memory_lock);
    return does;
}

/* This must not take the layer's lock, which may be why malloc makes the call. */
static bool concerns_a_view(long number, long a, long b, long c, long d, long e)
{
    switch (number) {
    case SYS_mmap:
        return !(d & MAP_ANONYMOUS) || (d & MAP_FIXED && touches_a_view(a, b));
    case SYS_mremap:
        return touches_a_view(a, b) || (d & MREMAP_FIXED && touches_a_view(e, c));
    case SYS_madvise:
    case SYS_mprotect:
    case SYS_munmap:
        return touches_a_view(a, b);
    default:
        return false;
    }
}

static long serve_locked(long number, long a, long b, long c, long d, long e, long f)
{
    struct span span;

    if (number == SYS_mmap)
        return d & MAP_ANONYMOUS ? map_zeros(a, b, (int)c, (int)d)
                                 : map_file(a, b, (int)c, (int)d, (int)e, f);
    if (number == SYS_mremap)
        return remap(a, b, c, (int)d, e);
    to_span(a, b, &span);
    return number == SYS_munmap ? unmap(span) : change(number, span, (int)c);
}

static long serve(long number, long a, long b, long c, long d, long e, long f)
{
    if (!concerns_a_view(number, a, b, c, d, e))
        return janus_anonymous_call(number, a, b, c, d, e);
    janus_lock_posix();
    const long result = serve_locked(number, a, b, c, d, e, f);

    posix_end_call();
    janus_unlock_posix();
    return result;
}

__attribute__((section(".janus.views"))) view_calls *const janus_view_calls_entry = serve;
