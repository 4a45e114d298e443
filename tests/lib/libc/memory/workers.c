/* What threads took comes back. */
#define _GNU_SOURCE
#include <signal.h>

#include "lib/libc/linux.h"
#include "pool.h"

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

void run_worker_checks(void)
{
    RUN(stacks_come_back);
    RUN(threads_come_back);
    RUN(two_threads_run_short_at_once);
    RUN(a_thread_comes_back_as_soon_as_it_is_joined);
    RUN(threads_are_found_while_others_come_and_go);
    RUN(a_signal_is_queued_in_what_idle_workers_held);
}
