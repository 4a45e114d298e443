/* The calls about how memory relates to cores: membarrier, and those for several nodes. */
#include <sys/membarrier.h>

#include "lib/linux/calls.h"
#include "space.h"

enum {
    REGISTRATIONS = MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED |
                    MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED |
                    MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE,
    /* Each of the last two needs the registration that has the next bit. */
    OPEN_BARRIERS = MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_GLOBAL_EXPEDITED,
    BARRIERS = OPEN_BARRIERS | MEMBARRIER_CMD_PRIVATE_EXPEDITED |
               MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE,
};

/*
 * To protect a page that all roots have, the kernel interrupts each core that runs in any of them,
 * and waits for it. An interrupt and its return order all that the core does, its fetches too.
 */
static void interrupt_all_cores(const void *own)
{
    const uint64_t page = page_floor((uint64_t)own);

    pages_protect(FIRST_ROOT, page, page + PAGE_BYTES, FLAT_READ | FLAT_WRITE);
}

static long barrier(int command, unsigned flags)
{
    struct space *space = current_space();

    if (flags || command & ~(REGISTRATIONS | BARRIERS) || command & (command - 1))
        return -EINVAL;
    if (command == MEMBARRIER_CMD_QUERY)
        return REGISTRATIONS | BARRIERS;
    if (command & REGISTRATIONS)
        space->barriers |= command;
    else if (command & OPEN_BARRIERS || space->barriers & command << 1)
        interrupt_all_cores(space);
    else
        return -EPERM;
    return 0;
}

/* As a Linux that was built for one node answers. Programs expect it, so it is not reported. */
static long has_no_nodes(void)
{
    current_task()->call = NO_CALL;
    return -ENOSYS;
}

POSIX_CALL(membarrier, barrier((int)a, b));
POSIX_CALL(get_mempolicy, has_no_nodes());
POSIX_CALL(set_mempolicy, has_no_nodes());
POSIX_CALL(mbind, has_no_nodes());
POSIX_CALL(migrate_pages, has_no_nodes());
POSIX_CALL(move_pages, has_no_nodes());
