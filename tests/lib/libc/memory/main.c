/* malloc, up to the end of a pool of 4 MiB and back. */
#define _GNU_SOURCE
#include <malloc.h>

#include "pool.h"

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

static void pool_exhaustion(void)
{
    size_t large = fill_and_free(5000);
    CHECK(large > POOL / 2 && large < POOL);

    void *volatile whole = malloc(POOL / 4 * 3);
    CHECK(whole);
    free(whole);
    CHECK(fill_and_free(100) > POOL / 2);
    run_a_thread(POOL / 4 * 3);
    CHECK(fill_and_free(5000) > large / 10 * 9);
}

static void blocks_from_the_cache_are_whole(void)
{
    enum {
        BLOCKS = 64,
        LARGEST = 700
    };
    struct {
        char *start;
        size_t bytes;
    } blocks[BLOCKS] = {0};
    unsigned seed = 1;

    for (int round = 0; round < 20000; round++) {
        int which = rand_r(&seed) % BLOCKS, how = rand_r(&seed) % 8;
        size_t bytes = 1 + rand_r(&seed) % LARGEST;
        char *block = blocks[which].start;

        CHECK(is_all(block, (char)which, blocks[which].bytes));
        if (how) {
            free(block);
            block = how == 1   ? calloc(1, bytes)
                    : how == 2 ? aligned_alloc(256, bytes)
                               : malloc(bytes);
        } else {
            block = realloc(block, bytes);
        }
        CHECK(block && malloc_usable_size(block) == bytes);
        CHECK((how != 1 || is_all(block, 0, bytes)) &&
              (uintptr_t)block % (how == 2 ? 256 : 16) == 0);
        blocks[which].start = memset(block, which, blocks[which].bytes = bytes);
    }
    for (int which = 0; which < BLOCKS; which++)
        free(blocks[which].start);
}

/* musl keeps an empty group for each size whose group it has often made and taken apart. */
static void sizes_that_come_and_go_leave_nothing(void)
{
    const long before = free_pages();

    for (size_t size = 1000; size < 32 * PAGE; size += size / 2) {
        for (int round = 0; round < 60; round++) {
            void *volatile blocks[2] = {malloc(size), malloc(size)};

            CHECK(blocks[0] && blocks[1]);
            free(blocks[0]);
            free(blocks[1]);
        }
    }
    CHECK(free_pages() >= before);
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
    run_mapping_checks();
    RUN(growth_in_place);
    RUN(pool_exhaustion);
    run_worker_checks();
    RUN(blocks_from_the_cache_are_whole);
    RUN(sizes_that_come_and_go_leave_nothing);
    return 0;
}
