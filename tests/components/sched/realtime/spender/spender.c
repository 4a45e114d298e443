/* Uses all the CPU time that it can get in one window, in some way, and says how much that was. */
#include <interfaces/l4ipc.h>
#include <interfaces/labour.h>
#include <janus/lock.h>

#include "../answerer/orders.h"
#include "../scene.h"

#define STEP (45 * US)
#define WINDOW (50 * MS)

static _Atomic uint64_t used;
static _Atomic uint64_t longest_step;
static _Atomic uint64_t least_used = UINT64_MAX; /* by one thread */
static struct janus_lock own_lock;

static void step(void)
{
    uint64_t word = 0;

    if (is("by", "server")) {
        CHECK(labour_work(STEP) == 0);
    } else if (is("by", "lock")) {
        CHECK(labour_work_under_lock(STEP) == 0);
    } else if (is("by", "rendezvous")) {
        static uint32_t server;

        server = server ? server : janus_find("answerer");
        CHECK(l4ipc_call(server, WORK_UNDER_LOCK, STEP, &word, &word) == 0);
    } else if (is("by", "own lock")) {
        janus_lock(&own_lock);
        work(STEP / 2);
        sched_yield_now();
        work(STEP / 2);
        janus_unlock(&own_lock);
    } else {
        work(STEP);
    }
}

static void *spend(void *unused)
{
    uint64_t from = number("from") * MS;
    uint64_t own = 0;

    CHECK(janus_now() < from);
    sleep_until(from);
    for (uint64_t now = from; now < from + WINDOW;) {
        uint64_t before = now;

        step();
        now = janus_now();
        own += STEP;
        if (now - before > longest_step)
            longest_step = now - before;
    }
    used += own;
    if (own < least_used)
        least_used = own;
    return unused;
}

int main(void)
{
    pthread_t others[8];
    uint64_t count = number("others");

    for (uint64_t i = 0; i < count; i++)
        others[i] = spawn(spend, NULL);
    spend(NULL);
    for (uint64_t i = 0; i < count; i++)
        pthread_join(others[i], NULL);
    printf("share=%.2f least_share=%.2f longest=%llu\n", 100.0 * (double)used / WINDOW,
           100.0 * (double)least_used / WINDOW, longest_step / US);
    return 0;
}
