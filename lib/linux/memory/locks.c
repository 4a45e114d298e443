/* mlock and its kin. Nothing is ever swapped, so a lock only makes the pages, and is counted. */
#include "lib/linux/calls.h"
#include "space.h"

static bool is_unlimited(void)
{
    return process_is_capable(CAP_IPC_LOCK);
}

bool space_may_lock(const struct space *space, uint64_t bytes)
{
    return is_unlimited() || space->ranges.locked_bytes + bytes <= limit_on(RLIMIT_MEMLOCK);
}

static bool mark(struct space *space, struct range piece, bool locks)
{
    return piece.flags & RANGE_OF_LIBRARY ||
           space_mark(space, piece, locks ? RANGE_LOCKED : 0, RANGE_LOCKED);
}

/* As on Linux, what lies before a hole is changed all the same. */
static long mark_span(uint64_t start, uint64_t end, bool locks)
{
    struct space *space = current_space();

    if (end < start)
        return -EINVAL;
    FOR_EACH_PIECE (piece, &space->ranges, start, end) {
        if (piece.start > start || !mark(space, piece, locks))
            break;
        start = piece.end;
    }
    return start < end ? -ENOMEM : 0;
}

static uint64_t end_of(uint64_t address, uint64_t length)
{
    return page_floor(address) + page_ceiling(length + address % PAGE_BYTES);
}

static long lock(uint64_t address, uint64_t length, int flags)
{
    const struct space *space = current_space();
    const uint64_t start = page_floor(address), end = end_of(address, length);
    uint64_t more = end - start;

    if (flags & ~MLOCK_ONFAULT)
        return -EINVAL;
    if (!is_unlimited() && !limit_on(RLIMIT_MEMLOCK))
        return -EPERM;
    FOR_EACH_PIECE (piece, &space->ranges, start, end)
        more -= piece.flags & RANGE_LOCKED ? range_bytes(&piece) : 0;
    const long status = space_may_lock(space, more) ? mark_span(start, end, true) : -ENOMEM;

    if (status < 0 || flags)
        return status;
    FOR_EACH_PIECE (piece, &space->ranges, start, end) {
        if (!piece.protection || space_populate(piece.start, piece.end, 0) < 0)
            return -ENOMEM;
    }
    return 0;
}

static long unlock_all(void)
{
    struct space *space = current_space();

    space->locks_new_ranges = space->locks_on_fault = false;
    FOR_EACH_PIECE (piece, &space->ranges, 0, FLAT_END)
        mark(space, piece, false);
    return 0;
}

static long lock_all(int flags)
{
    struct space *space = current_space();

    if (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) || !(flags & ~MCL_ONFAULT))
        return -EINVAL;
    if (!is_unlimited() && !limit_on(RLIMIT_MEMLOCK))
        return -EPERM;
    if (flags & MCL_CURRENT &&
        !space_may_lock(space, space->ranges.bytes - space->ranges.locked_bytes))
        return -ENOMEM;
    space->locks_new_ranges = flags & MCL_FUTURE;
    space->locks_on_fault = flags & MCL_FUTURE && flags & MCL_ONFAULT;
    FOR_EACH_PIECE (piece, &space->ranges, 0, flags & MCL_CURRENT ? FLAT_END : 0) {
        mark(space, piece, true);
        if (!(flags & MCL_ONFAULT))
            space_populate(piece.start, piece.end, 0);
    }
    return 0;
}

POSIX_CALL(mlock, lock(a, b, 0));
POSIX_CALL(mlock2, lock(a, b, (int)c));
POSIX_CALL(munlock, mark_span(page_floor(a), end_of(a, b), false));
POSIX_CALL(mlockall, lock_all((int)a));
POSIX_CALL(munlockall, unlock_all());
