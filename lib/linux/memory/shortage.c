/* What happens when a program needs a page, and there is none. */
#include "lib/linux/instance.h"
#include "lib/linux/lists.h"
#include "lib/linux/reports.h"
#include "lib/posix/core/times.h"
#include "lib/posix/files/store/page_list.h"
#include "space.h"

enum {
    /* How long one that has been ended gets to do so by itself. */
    GRACE = POSIX_SECOND,
};

struct candidate {
    struct process *process;
    uint64_t bytes;
    uint64_t weight; /* those, with its oom_score_adj */
};

static struct candidate weigh(struct process *process)
{
    const uint64_t bytes = space_survey(process).own +
                           (uint64_t)process->space->ranges.count * RANGE_COST +
                           (uint64_t)process->task_count * TASK_PAGES * PAGE_BYTES;
    const int64_t weight =
        (int64_t)bytes + process->starvation_bias * (int64_t)(pages_total() * PAGE_BYTES / 1000);

    return (struct candidate){process, bytes, weight > 0 ? weight : 0};
}

/*
 * One that is ending anyway, or else the one that has the most. The first process takes the whole
 * instance with it, so it has to have more than all the others together.
 */
static struct candidate choose(void)
{
    struct candidate first = {0}, most = {0};
    const struct space *firsts = NULL;
    uint64_t others = 0;

    FOR_EACH (process, each, &linux_processes, in_instance) {
        if (!each->space || each->space->is_forfeit || each->space == firsts)
            continue;
        const struct candidate candidate = weigh(each);

        if (each->is_ending && each->space->references == 1)
            return candidate;
        if (!each->parent) {
            first = candidate;
            firsts = each->space;
            continue;
        }
        others += candidate.weight;
        if (candidate.weight >= most.weight)
            most = candidate;
    }
    return first.process && (!most.process || first.weight > others) ? first : most;
}

/* Files with names keep their ranges, since the call that faulted may be in the midst of them. */
static void take_pages(struct space *space)
{
    space->is_forfeit = true;
    space_discard(space, 0, FLAT_END);
    FOR_EACH_PIECE (piece, &space->ranges, 0, FLAT_END) {
        if (!piece.file || piece.flags & RANGE_NAMELESS)
            ranges_clear(&space->ranges, piece.start, piece.end);
    }
    posix_free_abandoned_pages();
}

static void end(struct process *process, uint64_t bytes)
{
    report(
        "out of memory: %s (process %d) is ended; it has %luK of the instance's \"memory\" of %luK",
        process->name, process->posix.id, bytes >> 10, pages_total() * PAGE_BYTES >> 10);
    linux_first_is_starved |= !process->parent;
    process_end(process, SIGKILL);
}

static bool is_any_ending(void)
{
    FOR_EACH (process, each, &linux_processes, in_instance) {
        if (each->is_ending && each->space)
            return true;
    }
    return false;
}

bool shortage_relieve(bool may_wait)
{
    static uint64_t grace_ends;
    const struct process *running = current_process();
    const uint64_t left = pages_left();

    posix_free_abandoned_pages();
    if (pages_left() > left)
        return true;
    if (!running || running->is_ending)
        return false;
    if (may_wait && posix_now() < grace_ends && is_any_ending()) {
        task_wait(posix_now() + POSIX_MILLISECOND);
        return true;
    }
    const struct candidate victim = choose();

    if (!victim.process)
        return false;
    struct space *space = victim.process->space;
    const bool was_ending = victim.process->is_ending;

    FOR_EACH (process, each, &linux_processes, in_instance) {
        if (each->space == space && !each->is_ending)
            end(each, victim.bytes);
    }
    /* One that ends with its pages can still release its robust futexes. */
    if (was_ending || !(may_wait || running->is_ending))
        take_pages(space);
    grace_ends = posix_now() + GRACE;
    return !running->is_ending;
}
