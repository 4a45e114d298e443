/* mmap and its kin. */
#define _GNU_SOURCE
#include <sys/syscall.h>

#include "lib/libc/memory/trim.h"
#include "pool.h"

static const size_t HUGE = 100ULL << 30;
static char *intruder; /* at first, where it would like to be */

static void mappings(void)
{
    char *start = memset(map(3 * PAGE, USABLE), 1, 3 * PAGE);

    CHECK(munmap(start, 3 * PAGE) == 0 && munmap(start, 3 * PAGE) == 0);
    CHECK(map(3 * PAGE, USABLE) == start && is_all(start, 0, 3 * PAGE));

    memset(start, 2, 3 * PAGE);
    CHECK(madvise(start, PAGE, MADV_DONTNEED) == 0);
    CHECK(mmap(start + PAGE, PAGE, USABLE, ANONYMOUS | MAP_FIXED, -1, 0) == start + PAGE);
    CHECK(is_all(start, 0, 2 * PAGE) && is_all(start + 2 * PAGE, 2, PAGE));

    char *neighbour = map(PAGE, USABLE);
    CHECK(neighbour == start + 3 * PAGE);
    CHECK_FAILS(mremap(start, 3 * PAGE, 4 * PAGE, 0), ENOMEM);
    char *moved = mremap(start, 3 * PAGE, 4 * PAGE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED && is_all(moved + 2 * PAGE, 2, PAGE));
    CHECK(mremap(moved, 4 * PAGE, 40 * PAGE, 0) == moved && is_all(moved + 3 * PAGE, 0, 37 * PAGE));
    CHECK(munmap(moved, 40 * PAGE) == 0 && munmap(neighbour, PAGE) == 0);
}

static void refused_mappings(void)
{
    char *page = map(PAGE, USABLE);

    CHECK_FAILS(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, ANONYMOUS, -1, 0), EACCES);
    CHECK_FAILS(mprotect(page, PAGE, PROT_READ | PROT_EXEC), EACCES);
    CHECK_FAILS(munmap((void *)((uintptr_t)map & -PAGE), PAGE), EPERM);
    CHECK_FAILS(mprotect((void *)((uintptr_t)map & -PAGE), PAGE, USABLE), EPERM);
    CHECK_FAILS(mprotect((void *)((uintptr_t)&page & -PAGE), PAGE, PROT_NONE), EPERM);
    CHECK_FAILS(mmap(NULL, PAGE, USABLE, MAP_PRIVATE, 3, 0), EBADF);
    CHECK_FAILS(mmap(NULL, 0, USABLE, ANONYMOUS, -1, 0), EINVAL);
    CHECK_FAILS(mmap(NULL, 1ULL << 60, USABLE, ANONYMOUS, -1, 0), ENOMEM);
    CHECK_FAILS(mmap(NULL, 1ULL << 60, PROT_NONE, ANONYMOUS, -1, 0), ENOMEM);
    CHECK_FAILS(mmap((void *)PAGE, PAGE, USABLE, ANONYMOUS | MAP_FIXED, -1, 0), ENOMEM);
    CHECK_FAILS(munmap(page + 1, PAGE), EINVAL);
    CHECK_FAILS(munmap(page, SIZE_MAX), EINVAL);
    CHECK(munmap(page, PAGE) == 0);
    CHECK_FAILS(mremap(page, PAGE, 2 * PAGE, MREMAP_MAYMOVE), EFAULT);
}

static void reservations(void)
{
    const long before = free_pages();
    char *start = map(HUGE, PROT_NONE);

    CHECK(free_pages() == before && msync(start, HUGE, MS_SYNC) == 0);
    CHECK(mprotect(start + POOL, PAGE, USABLE) == 0);
    start[POOL] = 5;
    CHECK(mprotect(start + POOL - PAGE, 3 * PAGE, USABLE) == 0 && start[POOL] == 5);
    CHECK_FAILS(mprotect(start + 2 * POOL, 2 * POOL, USABLE), ENOMEM);
    CHECK(mprotect(start, HUGE, PROT_NONE) == 0 && madvise(start, HUGE, MADV_DONTNEED) == 0);
    CHECK(free_pages() == before && munmap(start, HUGE) == 0);
}

static void discarding_and_then_closing_gives_pages_back(void)
{
    const long before = free_pages();
    char *start = map(8 * POOL, PROT_NONE);

    for (char *part = start; part < start + 8 * POOL; part += POOL) {
        CHECK(mprotect(part, POOL / 4, USABLE) == 0);
        part[PAGE] = 1;
        CHECK(madvise(part, POOL / 4, MADV_DONTNEED) == 0);
        CHECK(mprotect(part, POOL / 4, PROT_NONE) == 0 && free_pages() == before);
    }
    /* What is written in between stays. */
    CHECK(mprotect(start, 2 * PAGE, USABLE) == 0 && madvise(start, 2 * PAGE, MADV_DONTNEED) == 0);
    start[2 * PAGE - 1] = 9;
    CHECK(mprotect(start, 2 * PAGE, PROT_NONE) == 0 && mprotect(start, 2 * PAGE, USABLE) == 0);
    CHECK(start[2 * PAGE - 1] == 9 && munmap(start, 8 * POOL) == 0 && free_pages() == before);
}

static void a_refusal_changes_nothing(void)
{
    char *start = map(2 * POOL, PROT_NONE), *kept = start + 8 * PAGE;

    CHECK(mprotect(kept, PAGE, USABLE) == 0);
    *kept = 7;
    const long before = free_pages();
    CHECK_FAILS(mprotect(start, 2 * POOL, PROT_READ), ENOMEM);
    CHECK_FAILS(mmap(start, 2 * POOL, USABLE, ANONYMOUS | MAP_FIXED, -1, 0), ENOMEM);
    CHECK_FAILS(mremap(kept, PAGE, 2 * POOL, MREMAP_MAYMOVE), ENOMEM);
    CHECK(free_pages() == before && ++*kept == 8 && munmap(start, 2 * POOL) == 0);
}

static void *page_of(const void *address)
{
    return (void *)((uintptr_t)address & -PAGE);
}

static void residence(void)
{
    char *start = map(4 * PAGE, PROT_NONE);
    unsigned char pages[5] = {9, 9, 9, 9, 9};

    CHECK(mprotect(start + PAGE, 2 * PAGE, USABLE) == 0);
    CHECK(mprotect(start + 2 * PAGE, PAGE, PROT_NONE) == 0);
    CHECK(mincore(start, 3 * PAGE + 1, pages) == 0 && memcmp(pages, "\0\1\1\0\x09", 5) == 0);
    CHECK(mincore(page_of(residence), 1, pages) == 0 && pages[0] == 1);
    CHECK(mincore(page_of(pages), 1, &pages[3]) == 0 && pages[3] == 1);
    CHECK(mincore(NULL, 0, NULL) == 0 && syscall(SYS_mincore, start, PAGE, pages) == 0);
    CHECK_FAILS(mincore(start + 1, PAGE, pages), EINVAL);
    CHECK_FAILS(mincore(start, SIZE_MAX, pages), ENOMEM);
    CHECK_FAILS(mincore(NULL, PAGE, pages), ENOMEM);
    CHECK_FAILS(mincore((char *)page_of(pages) - POOL, PAGE, pages), ENOMEM);
    CHECK(munmap(start + PAGE, PAGE) == 0);
    CHECK_FAILS(mincore(start, 4 * PAGE, pages), ENOMEM);
    CHECK(munmap(start, 4 * PAGE) == 0);
}

static void holes_in_the_sealed_parts_are_errors(void)
{
    static char data[3 * 4096];
    unsigned char page;
    char *const base = (char *)janus_self.base;
    char *const holes[] = {(char *)page_of(data) + POOL,
                           page_of(sbrk(0)),
                           base + DEVICE_AREA,
                           base + FILE_AREA_END - PAGE,
                           (char *)page_of(&page) - POOL,
                           base + REGION_AREA};

    CHECK(mlock(data, sizeof data) == 0 && mlock(&page, 1) == 0 && mlock(janus_self.name, 1) == 0);
    CHECK(msync(page_of(&page), 1, MS_SYNC) == 0 && madvise(page_of(&page), 1, MADV_NORMAL) == 0);
    CHECK_FAILS(mlock(&page, POOL), ENOMEM);
    for (size_t i = 0; i < sizeof holes / sizeof *holes; i++) {
        CHECK_FAILS(mlock(holes[i], PAGE), ENOMEM);
        CHECK_FAILS(msync(holes[i], PAGE, MS_SYNC), ENOMEM);
        CHECK_FAILS(madvise(holes[i], PAGE, MADV_WILLNEED), ENOMEM);
        CHECK_FAILS(mincore(holes[i], PAGE, &page), ENOMEM);
    }
}

/* Runs between a call's two tries, as another thread could. */
static void intrude(void)
{
    intruder = mmap(intruder, PAGE, USABLE, ANONYMOUS, -1, 0);
    *intruder = 3;
}

static void a_second_try_at_a_move_destroys_no_new_mapping(void)
{
    char *target = map(2 * POOL, PROT_NONE), *source = map(PAGE, USABLE);
    void (*usual)(void) = janus_empty_malloc_cache;
    const int flags = MREMAP_MAYMOVE | MREMAP_FIXED;

    *source = 4;
    intruder = target;
    janus_empty_malloc_cache = intrude;
    CHECK_FAILS(mremap(source, PAGE, 2 * POOL, flags, target), ENOMEM);
    janus_empty_malloc_cache = usual;
    CHECK(*intruder == 3 && *source == 4);
    CHECK(!munmap(intruder, PAGE) && !munmap(source, PAGE) && !munmap(target, 2 * POOL));
}

/* Each hole needs a note of it, and the pool has no page left for notes. */
static void holes_can_be_made_in_a_full_pool(void)
{
    size_t pages = POOL / PAGE;
    char *start;

    while ((start = mmap(NULL, pages * PAGE, USABLE, ANONYMOUS, -1, 0)) == MAP_FAILED)
        pages--;
    for (size_t page = 1; page < pages; page += 2)
        CHECK(munmap(start + page * PAGE, PAGE) == 0);
    CHECK(munmap(start, pages * PAGE) == 0);
}

void run_mapping_checks(void)
{
    RUN(mappings);
    RUN(refused_mappings);
    RUN(reservations);
    RUN(discarding_and_then_closing_gives_pages_back);
    RUN(a_refusal_changes_nothing);
    RUN(a_second_try_at_a_move_destroys_no_new_mapping);
    RUN(residence);
    RUN(holes_in_the_sealed_parts_are_errors);
    RUN(holes_can_be_made_in_a_full_pool);
}
