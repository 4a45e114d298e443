/* mremap. */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/mman.h>

#include "calls.h"
#include "spans.h"

/* `to` is free, and no shorter than `from`. */
static long move(struct span from, struct span to, unsigned kind, bool keeps_old)
{
    const struct span added = {to.start + (from.end - from.start), to.end};

    if (added.start < added.end && janus_mappings_replace(added, kind) < 0)
        return -ENOMEM;
    if (janus_mappings_move(from, to.start) < 0) {
        if (added.start < added.end)
            janus_mappings_replace(added, 0);
        return -ENOMEM;
    }
    if (keeps_old && janus_mappings_replace(from, kind) < 0) {
        janus_mappings_move(to, from.start);
        return -ENOMEM;
    }
    return (long)to.start;
}

static bool are_sound(int flags, size_t length, size_t new_length)
{
    const bool must_move = flags & (MREMAP_FIXED | REMAP_AND_KEEP);

    return !(flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED | REMAP_AND_KEEP)) && length && new_length &&
           (!must_move || flags & MREMAP_MAYMOVE) &&
           (!(flags & REMAP_AND_KEEP) || length == new_length);
}

/* 0 unless it is one mapping. */
static unsigned sole_kind(struct span span)
{
    struct span alike = span;
    const unsigned kind = janus_mappings_kind(&alike);

    return alike.end == span.end ? kind : 0;
}

/* Keeps the first so many bytes. */
static long shrink(struct span span, uintptr_t length)
{
    const struct span dropped = {span.start + length, span.end};

    return length < length_of(span) ? janus_mappings_replace(dropped, 0) : 0;
}

static long move_anywhere(struct span from, uintptr_t length, unsigned kind, bool keeps_old)
{
    const uintptr_t start = janus_mappings_find_free(length);

    return start ? move(from, (struct span){start, start + length}, kind, keeps_old) : -ENOMEM;
}

/* `to` starts where `from` does, and is longer. */
static long grow(struct span from, struct span to, unsigned kind, bool may_move)
{
    const struct span added = {from.end, to.end};

    if (is_free(added))
        return map_at(added, kind) < 0 ? -ENOMEM : (long)from.start;
    return may_move ? move_anywhere(from, length_of(to), kind, false) : -ENOMEM;
}

/* Replaces what lies at `to`. `kept` is as much of `from` as fits there. */
static long move_over(struct span from, struct span kept, struct span to, unsigned kind,
                      bool keeps_old)
{
    const bool was_free = is_free(to);

    if (!is_in_area(to) || janus_mappings_replace(to, 0) < 0)
        return -ENOMEM;
    if (move(kept, to, kind, keeps_old) >= 0) {
        shrink(from, length_of(kept)); /* a move leaves the nodes for an unmapping */
        return (long)to.start;
    }
    /* A second try must not find that another thread has mapped something there. */
    if (!was_free)
        janus_mappings_replace(to, IS_MAPPED);
    return -ENOMEM;
}

/* For spans that the caller may change. Without MREMAP_FIXED, `to` starts where `from` does. */
static long resize_or_move(struct span from, struct span to, int flags)
{
    const bool grows = length_of(to) > length_of(from), keeps_old = flags & REMAP_AND_KEEP;
    const bool only_shrinks = !grows && !(flags & (MREMAP_FIXED | REMAP_AND_KEEP));
    const struct span kept = {from.start, grows ? from.end : from.start + length_of(to)};
    /* As on Linux, what only shrinks may be several mappings. */
    const unsigned kind =
        sole_kind(only_shrinks ? (struct span){from.start, from.start + PAGE_BYTES} : kept);

    if (!kind)
        return -EFAULT;
    if (keeps_old && kind & IS_SHARED)
        return -EINVAL;
    if (only_shrinks)
        return shrink(from, length_of(to)) < 0 ? -ENOMEM : (long)from.start;
    if (flags & MREMAP_FIXED)
        return move_over(from, kept, to, kind, keeps_old);
    return keeps_old ? move_anywhere(from, length_of(from), kind, true)
                     : grow(from, to, kind, flags & MREMAP_MAYMOVE);
}

long janus_check_remap(uintptr_t address, size_t length, size_t new_length, int flags,
                       uintptr_t target, struct span *from, struct span *to)
{
    const bool is_fixed = flags & MREMAP_FIXED;

    if (!are_sound(flags, length, new_length) || !to_span(address, length, from) ||
        !to_span(is_fixed ? target : address, new_length, to) ||
        (is_fixed && to->start < from->end && from->start < to->end))
        return -EINVAL;
    if (is_sealed(*from) || (is_fixed && is_sealed(*to)))
        return -EPERM;
    return is_in_area(*from) ? 0 : -EFAULT;
}

static long remap(uintptr_t address, size_t length, size_t new_length, int flags, uintptr_t target)
{
    struct span from, to;
    const long status = janus_check_remap(address, length, new_length, flags, target, &from, &to);

    return status < 0 ? status : resize_or_move(from, to, flags);
}

__attribute__((section(".janus.remap"))) remaps *const janus_remap_entry = remap;
