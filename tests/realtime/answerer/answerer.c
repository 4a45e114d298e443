/* A rendezvous server. */
#include <interfaces/l4ipc.h>
#include <interfaces/sched_wait.h>

#include "../scene.h"
#include "components/sched/urgency.h"
#include "orders.h"

static void obey(enum order order, uint64_t argument, uint64_t *first, uint64_t *second)
{
    static uint64_t turns;

    if (order == WORK)
        work(argument);
    if (order == SLEEP)
        sleep_until(janus_now() + argument);
    if (order == TURN) {
        *first = ++turns;
        CHECK(sched_wait_rank(janus_thread(), second) == 0);
        *second = urgency_priority(*second);
    }
    if (order == FORWARD)
        CHECK(l4ipc_call(argument, TURN, 0, first, second) == 0);
    if (order == REPLY_ONLY) {
        CHECK(l4ipc_reply(*first, *second) == 0);
        CHECK(l4ipc_reply(0, 0) == -ENOENT);
        work(argument);
    }
    if (order == CALL_SELF)
        *first = l4ipc_call(argument, ECHO, 0, first, second);
    if (order == CRASH)
        abort();
}

static void *try_to_serve_too(void *unused)
{
    uint64_t word = 0;

    sleep_until(janus_now() + 10 * MS);
    CHECK(l4ipc_reply_and_wait(0, 0, &word, &word) == -EBUSY);
    printf("a second server thread is refused\n");
    return unused;
}

static void *serve(void *unused)
{
    uint64_t first = 0;
    uint64_t second = 0;

    for (;;) {
        uint64_t order = 0;
        long client = l4ipc_reply_and_wait(first, second, &order, &first);

        CHECK(client > 0);
        second = client;
        obey(order, first, &first, &second);
    }
    return unused;
}

void janus_init(void)
{
    spawn(serve, NULL);
    if (getenv("twice"))
        spawn(try_to_serve_too, NULL);
}
