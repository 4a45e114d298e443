#include <interfaces/sched_wait.h>
#include <stdatomic.h>
#include <unistd.h>

#include "suites.h"
#include "tests/kernel/dice.h"

enum {
    MOST_THREADS = 6,
};

static uint64_t cpu_time(void)
{
    uint64_t nanoseconds = 0;

    CHECK(sched_wait_component_time(&nanoseconds) == 0);
    return nanoseconds;
}

static void threads_come_and_go_on_any_core_and_memory_stays_level(void)
{
    const uint64_t before = free_pages();
    uint32_t threads[MOST_THREADS] = {0};
    uint64_t dice = number("seed");
    uint64_t time = 0;

    for (int step = 0; step < 300; step++) {
        uint32_t *thread = &threads[below(&dice, MOST_THREADS)];

        if (*thread) {
            CHECK(system_thread_destroy(*thread) == 0);
            CHECK(system_thread_destroy(*thread) == -ESRCH);
            *thread = 0;
        } else {
            CHECK(system_thread_create(below(&dice, 2), thread) == 0 && free_pages() < before);
        }
        CHECK(cpu_time() >= time);
        time = cpu_time();
    }
    for (int i = 0; i < MOST_THREADS; i++)
        CHECK(!threads[i] || system_thread_destroy(threads[i]) == 0);
    CHECK(free_pages() == before);
}

static void what_the_heap_gave_back_makes_threads_and_the_reverse(void)
{
    const uint64_t before = free_pages();
    uint64_t pages = before;
    uint32_t thread = 0;

    for (int round = 0; round < 2; round++) {
        while (system_map(page_address(0), pages) < 0)
            pages--;
        memset((void *)page_address(0), 0xff, pages * PAGE_BYTES);
        CHECK(system_thread_create(0, &thread) == -ENOMEM);
        CHECK(system_unmap(page_address(0), pages) == 0);
        CHECK(system_thread_create(0, &thread) == 0 && system_thread_destroy(thread) == 0);
        CHECK(free_pages() == before);
    }
}

static void only_another_thread_of_ones_own_can_be_destroyed(void)
{
    CHECK(system_thread_destroy(janus_thread()) == -EDEADLK);
    /* Those of the constructor and the scheduler, and the servers'. */
    for (uint32_t id = 0; id < janus_thread(); id++)
        CHECK(system_thread_destroy(id) == -ESRCH);
    CHECK(system_thread_destroy(UINT32_MAX) == -ESRCH);
}

static _Atomic uint32_t victim;
static _Atomic uint64_t steps;
static atomic_bool helper_has_started, is_destroying;

static void *spin_or_linger(void *lingers)
{
    victim = janus_thread();
    if (lingers)
        shop_linger();
    for (;;)
        steps++;
    return NULL;
}

static void *let_it_leave(void *unused)
{
    helper_has_started = true;
    while (!is_destroying)
        sched_block(janus_now() + MS);
    sleep_until(janus_now() + 5 * MS);
    flag(MAY_LEAVE, 1);
    return unused;
}

static void a_busy_thread_ends_at_once_and_a_calling_one_after_its_call(void)
{
    CHECK(janus_create_threads_on(1) == 0);
    spawn(spin_or_linger, &victim);
    while (!flag(HAS_ENTERED, 0))
        sched_block(janus_now() + MS);
    const uint32_t caller = victim;

    spawn(let_it_leave, NULL);
    while (!helper_has_started)
        sched_block(janus_now() + MS);
    spawn(spin_or_linger, NULL);
    while (!steps)
        sched_block(janus_now() + MS);
    CHECK(system_thread_destroy(victim) == 0);
    steps = 0;
    is_destroying = true;
    CHECK(system_thread_destroy(caller) == 0 && !flag(HAS_ENTERED, 0) && !steps);
}

void test_threads(void)
{
    CASE(threads_come_and_go_on_any_core_and_memory_stays_level);
    CASE(what_the_heap_gave_back_makes_threads_and_the_reverse);
    CASE(only_another_thread_of_ones_own_can_be_destroyed);
    /* Last, since the C library still counts on those threads. */
    CASE(a_busy_thread_ends_at_once_and_a_calling_one_after_its_call);
    (void)fflush(stdout);
    _exit(0);
}
