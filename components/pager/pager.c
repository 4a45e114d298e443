/*
 * Decides which pages a flat space gets when it touches one. It keeps no state, and runs on its
 * callers' threads, so no client can take anything from another here.
 */
#include <errno.h>
#include <interfaces/flat_pager.h>
#include <interfaces/sched.h>
#include <interfaces/system.h>
#include <janus/self.h>

#include "kernel/abi/flat.h"
#include "kernel/abi/syscall.h"

/* The pages that it has passed, or the kernel's error. Another core holds the space only briefly.
 */
static long step(long number, uint64_t start, uint64_t end, uint64_t first, uint64_t second)
{
    long pages;

    while ((pages = kernel_call(number, SLOT_PAGER, start, end, first, second)) == KERNEL_BUSY)
        __builtin_ia32_pause();
    return pages;
}

static long answer(long status)
{
    switch (status) {
    case KERNEL_OUT_OF_MEMORY:
        return -ENOMEM;
    case KERNEL_BAD_CAPABILITY:
        return -EPERM;
    case KERNEL_IN_USE:
        return -EEXIST;
    default:
        return status < 0 ? -EINVAL : 0;
    }
}

/* Another thread may have touched the page first. */
static long supplied(long status)
{
    return status == KERNEL_IN_USE ? 0 : answer(status);
}

long serve_flat_pager_supply(uint64_t address, uint64_t end, uint64_t file, uint32_t access)
{
    const bool needs_own_page = !file || access & FLAT_PAGER_TO_WRITE;
    long status = 0;

    /* A file's pages cost no memory until they are written, so the next few come along. */
    if (file)
        status = supplied(step(SYS_FLAT_BORROW, address, end, access, file));
    if (status == 0 && needs_own_page)
        status = supplied(step(SYS_FLAT_FILL, address, end, access, 0));
    return status;
}

static long step_through(long number, uint64_t start, uint64_t end, uint64_t argument)
{
    for (uint64_t done = 0;;) {
        const long pages =
            step(number, start + done, end, argument + (number == SYS_FLAT_MOVE ? done : 0), 0);

        if (pages < 0 || (done += pages * PAGE_BYTES) == end - start)
            return answer(pages);
    }
}

long serve_flat_pager_protect(uint64_t start, uint64_t end, uint32_t access)
{
    return step_through(SYS_FLAT_PROTECT, start, end, access);
}

long serve_flat_pager_discard(uint64_t start, uint64_t end)
{
    return step_through(SYS_FLAT_UNMAP, start, end, 0);
}

long serve_flat_pager_move(uint64_t start, uint64_t end, uint64_t to)
{
    return step_through(SYS_FLAT_MOVE, start, end, to);
}

void janus_libc_start(void)
{
    system_ready(false);
    for (;;)
        sched_block(JANUS_FOREVER);
}
