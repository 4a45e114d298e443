/* Mappings that change while other threads use them. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

#define PAGE ((size_t)4096)

enum {
    USABLE = PROT_READ | PROT_WRITE,
    PAGES = 8,
    ROUNDS = 150,
    WORKERS = 3,
};

static char *watched;
static atomic_bool is_over;
static atomic_long looks;

static int file_of(char letter)
{
    const int file = memfd_create("letters", 0);
    char page[PAGE];

    memset(page, letter, PAGE);
    for (int i = 0; i < PAGES; i++)
        CHECK(write(file, page, PAGE) == PAGE);
    return file;
}

/* On a core of its own. A hole ends the program. */
static void *watch(void *unused)
{
    while (!is_over) {
        for (size_t i = 1; i <= PAGES; i++) {
            const char letter = ((volatile char *)watched)[i * PAGE - 1];

            CHECK(letter == 'a' || letter == 'b');
        }
        looks++;
    }
    return unused;
}

static void under_watch(int protection, int type, void (*change)(int file, int round))
{
    const int file = file_of('a');
    pthread_t watcher;

    watched = mmap(NULL, PAGES * PAGE, protection, type, file, 0);
    is_over = false;
    looks = 0;
    CHECK(watched != MAP_FAILED && pthread_create(&watcher, NULL, watch, NULL) == 0);
    while (!looks)
        sched_yield();
    for (int round = 0; round < ROUNDS; round++)
        change(file, round);
    is_over = true;
    CHECK(pthread_join(watcher, NULL) == 0 && munmap(watched, PAGES * PAGE) + close(file) == 0);
}

static void discard(int file, int round)
{
    (void)file;
    watched[round] = 'x';
    CHECK(madvise(watched, PAGES * PAGE, MADV_DONTNEED) == 0 && watched[round] == 'a');
}

/* The mapping that it replaces may hold the last reference to its file. */
static void map_again(int first, int round)
{
    const int file = round % 3 ? file_of('b') : dup(first);
    const int type = MAP_FIXED | (round % 2 ? MAP_SHARED : MAP_PRIVATE);

    CHECK(mmap(watched, PAGES * PAGE, round % 5 ? USABLE : PROT_READ, type, file, 0) == watched);
    CHECK(close(file) == 0 && watched[0] == (round % 3 ? 'b' : 'a'));
}

static void protect_or_resize(int file, int round)
{
    CHECK(mprotect(watched, PAGES * PAGE, round % 2 ? PROT_READ : USABLE) == 0);
    CHECK(ftruncate(file, (PAGES + round % 3) * PAGE) == 0);
}

/* Each has a page of one file, and mappings and heap blocks that come and go beside the others'. */
static void *work(void *argument)
{
    static atomic_int count;
    const int file = *(int *)argument;
    const size_t own = count++ % WORKERS * PAGE;

    for (int round = 1; round <= ROUNDS / 3; round++) {
        char *shared = mmap(NULL, WORKERS * PAGE, USABLE, MAP_SHARED, file, 0), value = 0;
        char *block = malloc(200000);

        CHECK(shared != MAP_FAILED && block);
        CHECK(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, own, PAGE) == 0);
        CHECK(shared[own] == 0);
        shared[own] = (char)round;
        shared = mremap(shared, WORKERS * PAGE, PAGES * PAGE, MREMAP_MAYMOVE);
        CHECK(shared != MAP_FAILED && shared[own] == round);
        free(block);
        CHECK(pread(file, &value, 1, own) == 1 && value == round);
        CHECK(munmap(shared, PAGES * PAGE) == 0);
    }
    return NULL;
}

static void work_side_by_side(void)
{
    int file = file_of('a');
    pthread_t workers[WORKERS];

    for (int i = 0; i < WORKERS; i++)
        CHECK(pthread_create(&workers[i], NULL, work, &file) == 0);
    for (int i = 0; i < WORKERS; i++)
        CHECK(pthread_join(workers[i], NULL) == 0);
    CHECK(close(file) == 0);
}

int main(void)
{
    work_side_by_side();
    puts("side by side");
    under_watch(PROT_READ, MAP_SHARED, protect_or_resize);
    under_watch(PROT_READ, MAP_PRIVATE, protect_or_resize);
    puts("protected");
    under_watch(USABLE, MAP_PRIVATE, discard);
    puts("discarded");
    under_watch(PROT_READ, MAP_SHARED, map_again);
    puts("replaced");
}
