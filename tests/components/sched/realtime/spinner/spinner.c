/* Spins on some threads for a set time, and reports its CPU time and its longest wait for a turn.
 */
#include <interfaces/sched_wait.h>
#include <sched.h>

#include "../scene.h"

#define START (20 * MS)
#define END (60 * MS)

static uint64_t last_run = START, longest_wait;
static pthread_mutex_t with_ceiling;

static void *spin(void *unused)
{
    bool uses_ceiling = is("ceiling", "yes");

    sleep_until(START);
    for (uint64_t before, now; before = last_run, (now = janus_now()) < END; work(US)) {
        if (__sync_bool_compare_and_swap(&last_run, before, now) && now - before > longest_wait)
            longest_wait = now - before;
        if (uses_ceiling)
            CHECK(!pthread_mutex_lock(&with_ceiling) && !pthread_mutex_unlock(&with_ceiling));
    }
    return unused;
}

int main(void)
{
    const struct sched_param usual = {.sched_priority = 10};
    pthread_mutexattr_t attributes = {0};
    pthread_t threads[32];
    uint64_t count = number("threads"), before = 0, after = 0;

    CHECK(pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_PROTECT) == 0);
    CHECK(pthread_mutex_init(&with_ceiling, &attributes) == 0);
    CHECK(
        !pthread_setschedparam(pthread_self(), is("fifo", "yes") ? SCHED_FIFO : SCHED_RR, &usual));
    for (uint64_t i = 0; i < count; i++)
        threads[i] = spawn(spin, NULL);
    CHECK(sched_wait_component_time(&before) == 0 && janus_now() < START);
    for (uint64_t i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(sched_wait_component_time(&after) == 0);
    printf("percent=%llu wait_us=%llu\n", (after - before) * 100 / (END - START),
           longest_wait / US);
    return 0;
}
