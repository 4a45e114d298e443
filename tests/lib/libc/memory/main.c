/* Mappings and malloc, up to the end of a pool of 4 MiB and back. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/lib/libc/check.h"

static const size_t PAGE = 4096, POOL = 4 << 20;
static const int USABLE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS;

static char *map(size_t length, int protection)
{
    char *start = mmap(NULL, length, protection, ANONYMOUS, -1, 0);

    CHECK(start != MAP_FAILED);
    return start;
}

static bool is_all(const volatile char *bytes, char value, size_t length)
{
    while (length > 0 && bytes[length - 1] == value)
        length--;
    return length == 0;
}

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
    CHECK_FAILS(mprotect(page, PAGE, PROT_NONE), ENOSYS);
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
    char *start = map(16 * POOL, PROT_NONE);

    CHECK(mprotect(start + POOL, PAGE, USABLE) == 0);
    start[POOL] = 5;
    CHECK(mprotect(start + POOL - PAGE, 3 * PAGE, USABLE) == 0 && start[POOL] == 5);
    CHECK_FAILS(mprotect(start + 2 * POOL, 2 * POOL, USABLE), ENOMEM);
    CHECK(munmap(start, 16 * POOL) == 0);
}

/* Allocates until it cannot, frees it all, and returns how many bytes there were. */
static size_t fill_and_free(size_t size)
{
    void **last = NULL;
    size_t total = 0;

    for (void **block; (block = malloc(size)); total += size) {
        *block = last;
        last = block;
    }
    CHECK(errno == ENOMEM);
    while (last) {
        void **before = *last;

        free(last);
        last = before;
    }
    return total;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void run_a_thread(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void pool_exhaustion(void)
{
    run_a_thread();
    size_t large = fill_and_free(5000);
    CHECK(large > POOL / 2 && large < POOL);

    /* The pool has nothing left now: all of this must come from what was freed. */
    void *volatile whole = malloc(POOL / 2);
    CHECK(whole);
    free(whole);
    CHECK(fill_and_free(200) > POOL / 2);
    CHECK(fill_and_free(5000) > large / 10 * 9);
    run_a_thread();
}

static void growth_in_place(void)
{
    char *block = NULL;

    for (size_t size = 64 * PAGE; size <= POOL / 8 * 5; size += 64 * PAGE) {
        char *grown = realloc(block, size);

        CHECK(grown && (!block || grown[size - 64 * PAGE - 1] == 9));
        block = grown;
        block[size - 1] = 9;
    }
    free(block);
}

int main(void)
{
    RUN(mappings);
    RUN(refused_mappings);
    RUN(reservations);
    RUN(growth_in_place);
    RUN(pool_exhaustion);
    return 0;
}
