/* What a fork copies, shares and leaves out, also while other threads write. */
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "memory_probes.h"
#include "tests/kernel/dice.h"

enum {
    COUNTERS = 24,
    ARENA_PAGES = 300,
};

static void show_copies(void)
{
    char *pages = map(6, READ_WRITE);

    for (int i = 0; i < 5; i++)
        pages[i * PAGE] = 1;
    SHOW(mprotect(pages + PAGE, PAGE, PROT_NONE));
    SHOW(madvise(pages + 2 * PAGE, PAGE, MADV_DONTFORK));
    SHOW(madvise(pages + 3 * PAGE, PAGE, MADV_WIPEONFORK));
    IN_CHILD({
        for (int i = 0; i < 6; i++)
            printf("page %d: %d\n", i, peek(pages + i * PAGE));
        SHOW(mprotect(pages + PAGE, PAGE, READ_WRITE));
        SHOW(++pages[PAGE] + ++pages[3 * PAGE]);
        SHOW(RAW(SYS_getcwd, pages + 4 * PAGE, PAGE) > 0);
        IN_CHILD(SHOW(pages[PAGE] + pages[3 * PAGE]));
        pages = mremap(pages, PAGE, 9 * PAGE, MREMAP_MAYMOVE);
        SHOW(++pages[0]);
    });
    SHOW(mprotect(pages + PAGE, PAGE, PROT_READ));
    for (int i = 0; i < 6; i++)
        printf("page %d: %d\n", i, peek(pages + i * PAGE));
}

/* Three generations write runs of pages, in both directions, and check them against a copy. */
static int diverge(uint64_t dice, unsigned char *arena, unsigned char *model, int depth)
{
    int wrong = 0;

    for (int round = 0; round < 12; round++) {
        const long first = (long)below(&dice, ARENA_PAGES - 60), pages = (long)below(&dice, 60);
        const int action = (int)below(&dice, 4);

        if (action == 0)
            madvise(arena + first * PAGE, pages * PAGE, MADV_DONTNEED);
        for (long i = 0; i < pages; i++) {
            const long page = action == 1 ? first + pages - i : first + i;

            if (action == 0)
                model[page] = 0;
            else if (action < 3)
                model[page] = arena[page * PAGE] = roll(&dice);
            wrong += model[page] != arena[page * PAGE];
        }
        if (depth && round % 5 == 2 && fork() == 0)
            _exit(diverge(roll(&dice) + 1, arena, model, depth - 1) != 0);
    }
    for (int status; wait(&status) > 0;)
        wrong += status != 0;
    for (long page = 0; page < ARENA_PAGES; page++)
        wrong += model[page] != arena[page * PAGE];
    return wrong;
}

static volatile long *counters[COUNTERS];
static atomic_bool stops;

static void *count_in_order(void *unused)
{
    while (!stops) {
        for (int i = 0; i < COUNTERS; i++)
            ++*counters[i * 7 % COUNTERS];
        sched_yield();
    }
    return unused;
}

static bool is_one_moment(void)
{
    for (int i = 1; i < COUNTERS; i++) {
        const long here = *counters[i * 7 % COUNTERS];

        if (here > *counters[(i - 1) * 7 % COUNTERS] || here < *counters[0] - 1)
            return false;
    }
    return true;
}

static void show_snapshots(void)
{
    char *area = map(2L * COUNTERS, PROT_NONE);
    pthread_t counter;
    int torn = 0;

    for (long i = 0; i < COUNTERS; i++) {
        counters[i] = (long *)(area + 2 * i * PAGE);
        mprotect((void *)counters[i], PAGE, READ_WRITE);
    }
    pthread_create(&counter, NULL, count_in_order, NULL);
    for (int i = 0; i < 20; i++) {
        const pid_t child = fork();

        if (child == 0)
            _exit(!is_one_moment());
        torn += status_of(child) != 0;
    }
    SHOW(RAW(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED));
    SHOW(RAW(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED));
    SHOW(RAW(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED));
    SHOW(RAW(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 1));
    SHOW(RAW(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE));
    SHOW(RAW(SYS_membarrier, MEMBARRIER_CMD_QUERY) & 0x7e);
    stops = true;
    pthread_join(counter, NULL);
    SHOW(torn);
    SHOW(*counters[0] - *counters[COUNTERS - 1]);
}

int main(void)
{
    unsigned char model[ARENA_PAGES] = {0};

    show_copies();
    SHOW(diverge(1, (unsigned char *)map(ARENA_PAGES, READ_WRITE), model, 2));
    show_snapshots();
    return 0;
}
