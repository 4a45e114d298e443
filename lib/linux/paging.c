#include "paging.h"

#include <errno.h>
#include <interfaces/flat_pager.h>
#include <interfaces/system.h>
#include <string.h>
#include <sys/mman.h>

#include "reports.h"

enum {
    /* Each batch costs a call to the constructor. */
    BATCH_PAGES = 256,
    /* The most that the pager needs to go on. */
    PAGE_WITH_NODES = 4,
};

static long set_aside(uint64_t pages)
{
    long free;

    while ((free = system_set_aside(pages)) == -EAGAIN)
        continue;
    return free;
}

/* Takes the pager's answer. False if the call is to be made again. */
static bool is_done(long status)
{
    uint64_t total = 0;
    uint64_t left = 0;

    if (status >= 0)
        return true;
    if (status == -ENOMEM && set_aside(BATCH_PAGES) >= PAGE_WITH_NODES)
        return false;
    if (status == -ENOMEM && system_memory(&total, &left) >= 0)
        report_fatal("out of memory: the program needs more than its \"memory\" of %luK",
                     total >> 10);
    if (status == JANUS_SERVER_DIED)
        report_fatal("the pager has ended, and the program cannot go on without it");
    report_fatal("the pager has refused to serve the program: %s", janus_strerror(status));
}

bool paging_take_back(void)
{
    return set_aside(0) == 0;
}

/* A page that can be written or run can be read too. */
static uint32_t access_of(int protection)
{
    return (protection ? FLAT_READ : 0) | (protection & PROT_WRITE ? FLAT_WRITE : 0) |
           (protection & PROT_EXEC ? FLAT_EXECUTE : 0);
}

static const struct range *range_allowing(uint64_t address, enum flat_access access)
{
    const struct range *range = ranges_at(address);

    return range && access_of(range->protection) & access ? range : NULL;
}

bool paging_supply(uint64_t address, enum flat_access access)
{
    const struct range *range = range_allowing(address, access);

    if (!range)
        return false;
    struct range rest = range_part(range, page_floor(address), range->end);
    while (!is_done(flat_pager_supply(rest.start, rest.end, rest.file,
                                      access_of(rest.protection) |
                                          (access == FLAT_WRITE ? FLAT_PAGER_TO_WRITE : 0))))
        continue;
    return true;
}

bool paging_prepare(uint64_t address, uint64_t bytes, enum flat_access access)
{
    const uint64_t end = address + bytes;

    if (end < address)
        return false;
    for (uint64_t at = address; at < end;) {
        const struct range *range = range_allowing(at, access);

        if (!range)
            return false;
        at = range->end;
    }
    for (uint64_t at = address; at < end; at = page_floor(at) + PAGE_BYTES) {
        volatile char *byte = (volatile char *)at;
        char value = *byte;

        if (access == FLAT_WRITE)
            *byte = value;
    }
    return true;
}

long paging_copy_out(uint64_t address, const void *from, uint64_t bytes)
{
    if (!paging_prepare(address, bytes, FLAT_WRITE))
        return -EFAULT;
    memcpy((void *)address, from, bytes);
    return 0;
}

long paging_compare_text(uint64_t address, const char *text)
{
    for (; paging_prepare(address, 1, FLAT_READ); address++, text++) {
        if (*(const char *)address != *text)
            return 1;
        if (!*text)
            return 0;
    }
    return -EFAULT;
}

void paging_protect(const struct range *range)
{
    while (!is_done(flat_pager_protect(range->start, range->end, access_of(range->protection))))
        continue;
}

void paging_discard(uint64_t start, uint64_t end)
{
    while (!is_done(flat_pager_discard(start, end)))
        continue;
}

void paging_move(uint64_t start, uint64_t end, uint64_t to)
{
    while (!is_done(flat_pager_move(start, end, to)))
        continue;
}
