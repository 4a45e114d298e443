/* Mappings and malloc, up to the end of a pool of 4 MiB and back. */
#define _GNU_SOURCE
#include <janus/self.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/libc/linux.h"
#include "tests/lib/libc/check.h"

static const size_t PAGE = 4096, POOL = 4 << 20, HUGE = 100ULL << 30;
static const int USABLE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS;

static char *map(size_t length, int protection)
{
    char *start = mmap(NULL, length, protection, ANONYMOUS, -1, 0);

    CHECK(start != MAP_FAILED);
    return start;
}

static long free_pages(void)
{
    return sysconf(_SC_AVPHYS_PAGES);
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

static void run_a_thread(size_t stack_bytes)
{
    pthread_attr_t attributes;
    pthread_t thread;

    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, stack_bytes));
    CHECK(pthread_create(&thread, &attributes, do_nothing, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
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

static void stacks_come_back(void)
{
    const long before = free_pages();

    for (size_t pages = 16; pages < 116; pages++)
        run_a_thread(pages * PAGE);
    CHECK(free_pages() == before);
}

static void *await_the_others(void *barrier)
{
    pthread_barrier_wait(barrier);
    return NULL;
}

/* They hold a quarter of the pool, until something else needs it. */
static void leave_idle_workers(void)
{
    enum {
        THREADS = 24
    };
    pthread_t threads[THREADS];
    pthread_barrier_t barrier;
    pthread_attr_t small;

    CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 16 << 10));
    CHECK(pthread_barrier_init(&barrier, NULL, THREADS) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], &small, await_the_others, &barrier) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static void threads_come_back(void)
{
    const size_t nearly_all = (free_pages() - 40) * PAGE;

    for (int round = 0; round < 3; round++) {
        leave_idle_workers();
        CHECK(munmap(map(nearly_all, USABLE), nearly_all) == 0);
    }
}

/* So that main preempts it. */
static pthread_t start_less_urgent(void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;

    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, 16 << 10));
    CHECK(!pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED));
    CHECK(!pthread_attr_setschedpolicy(&attributes, SCHED_FIFO));
    CHECK(!pthread_attr_setschedparam(&attributes, &(struct sched_param){.sched_priority = 1}));
    CHECK(pthread_create(&thread, &attributes, function, argument) == 0);
    return thread;
}

static void a_thread_comes_back_as_soon_as_it_is_joined(void)
{
    const long before = free_pages();

    CHECK(pthread_join(start_less_urgent(do_nothing, NULL), NULL) == 0);
    CHECK(free_pages() == before);
}

static void *run_short(void *has_begun)
{
    *(volatile bool *)has_begun = true;
    CHECK_FAILS(mmap(NULL, POOL, USABLE, ANONYMOUS, -1, 0), ENOMEM);
    return NULL;
}

/* Main asks at various points of another thread's ending of the idle workers. */
static void two_threads_run_short_at_once(void)
{
    const size_t nearly_all = (free_pages() - 60) * PAGE;

    for (int delay = 0; delay < 8; delay++) {
        volatile bool has_begun = false;

        leave_idle_workers();
        pthread_t other = start_less_urgent(run_short, (void *)&has_begun);
        while (!has_begun)
            usleep(100);
        usleep(100 << delay);
        CHECK(munmap(map(nearly_all, USABLE), nearly_all) == 0);
        CHECK(pthread_join(other, NULL) == 0);
    }
}

/* Dismissing some moves others within the tree that finds a thread by its id. */
static void threads_are_found_while_others_come_and_go(void)
{
    enum {
        THREADS = 24
    };
    pthread_t threads[THREADS];
    pthread_barrier_t barriers[THREADS];
    clockid_t clocks[THREADS];
    bool runs[THREADS] = {false};
    struct timespec time;
    unsigned seed = 1;

    for (int round = 0; round <= 12; round++) {
        for (int i = 0; i < THREADS; i++) {
            if (runs[i] || round == 12 || rand_r(&seed) % 2)
                continue;
            CHECK(pthread_barrier_init(&barriers[i], NULL, 2) == 0);
            threads[i] = start_less_urgent(await_the_others, &barriers[i]);
            runs[i] = pthread_getcpuclockid(threads[i], &clocks[i]) == 0;
        }
        for (int i = 0; i < THREADS; i++) {
            if (!runs[i] || (round < 12 && rand_r(&seed) % 3))
                continue;
            pthread_barrier_wait(&barriers[i]);
            CHECK(pthread_join(threads[i], NULL) == 0);
            runs[i] = false;
            janus_trim();
            CHECK_FAILS(clock_gettime(clocks[i], &time), EINVAL);
        }
        for (int i = 0; i < THREADS; i++)
            CHECK(!runs[i] || (!pthread_kill(threads[i], 0) && !clock_gettime(clocks[i], &time)));
    }
}

static void a_signal_is_queued_in_what_idle_workers_held(void)
{
    void **last = NULL;
    sigset_t set;
    siginfo_t taken;

    CHECK(!sigemptyset(&set) && !sigaddset(&set, SIGRTMIN) && !sigprocmask(SIG_BLOCK, &set, NULL));
    leave_idle_workers();
    /* Unlike mmap, this leaves the workers alone. */
    for (long page; (page = janus_map_page()) >= 0; last = (void **)page)
        *(void **)page = last;
    CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = 7}) == 0);
    CHECK(sigwaitinfo(&set, &taken) == SIGRTMIN && taken.si_value.sival_int == 7);
    for (void **before; last; last = before) {
        before = *last;
        CHECK(munmap(last, PAGE) == 0);
    }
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
    RUN(mappings);
    RUN(refused_mappings);
    RUN(reservations);
    RUN(discarding_and_then_closing_gives_pages_back);
    RUN(growth_in_place);
    RUN(a_refusal_changes_nothing);
    RUN(holes_can_be_made_in_a_full_pool);
    RUN(pool_exhaustion);
    RUN(stacks_come_back);
    RUN(threads_come_back);
    RUN(two_threads_run_short_at_once);
    RUN(a_thread_comes_back_as_soon_as_it_is_joined);
    RUN(threads_are_found_while_others_come_and_go);
    RUN(a_signal_is_queued_in_what_idle_workers_held);
    RUN(blocks_from_the_cache_are_whole);
    RUN(sizes_that_come_and_go_leave_nothing);
    return 0;
}
