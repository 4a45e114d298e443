/* The pages of a native component's files, from its pool. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/libc/memory/calls.h"
#include "lib/libc/services.h"
#include "lib/posix/files/store/room.h"

enum {
    /* Taken at once, since each mapping is a call to the constructor. */
    BATCH_PAGES = 8,
};

/* Zeros, but for the link. */
static struct spare {
    struct spare *next;
} * spares;
static uint64_t spare_count;

struct room posix_room(void)
{
    struct room room = {0};

    system_memory(&room.total, &room.left);
    return room;
}

void posix_tidy_room(void)
{
    janus_trim();
}

static void add_spare(struct spare *page)
{
    page->next = spares;
    spares = page;
    spare_count++;
}

static uint64_t pages_above_reserve(void)
{
    const struct room room = posix_room();
    const uint64_t reserve = posix_reserve_of(room);

    return room.left > reserve ? (room.left - reserve) / PAGE_BYTES : 0;
}

static void take_batch(void)
{
    uint64_t count = pages_above_reserve();

    if (!count) {
        janus_trim();
        count = pages_above_reserve();
    }
    count = count < BATCH_PAGES ? count : BATCH_PAGES;
    const long start = count ? janus_anonymous_call(SYS_mmap, 0, (long)count * PAGE_BYTES,
                                                    PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, 0)
                             : -1;

    while (start > 0 && count--)
        add_spare((struct spare *)(start + count * PAGE_BYTES));
}

void *posix_allocate_page(void)
{
    if (!spares)
        take_batch();
    struct spare *page = spares;

    if (page) {
        spares = page->next;
        spare_count--;
        page->next = NULL;
    }
    return page;
}

/* An unmapping can fail in a pool that is full, so the pages may have to stay. */
void posix_free_pages(char *first, uint64_t count)
{
    if (spare_count + count > BATCH_PAGES &&
        janus_anonymous_call(SYS_munmap, (long)first, (long)count * PAGE_BYTES, 0, 0, 0) >= 0)
        return;
    while (count--)
        add_spare(memset(first + count * PAGE_BYTES, 0, PAGE_BYTES));
}
