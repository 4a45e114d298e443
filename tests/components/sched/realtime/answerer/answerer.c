/* A rendezvous server. */
#include <interfaces/l4ipc.h>
#include <interfaces/labour.h>
#include <interfaces/sched_wait.h>
#include <interfaces/system.h>
#include <janus/lock.h>

#include "../scene.h"
#include "components/sched/state/urgency.h"
#include "orders.h"

static struct janus_lock lock;

static uint32_t server_thread;
static uint64_t time_to_destroy;

static void *destroy_server_thread(void *unused)
{
    sleep_until(time_to_destroy);
    CHECK(system_thread_destroy(server_thread) == 0);
    printf("the server thread is destroyed\n");
    return unused;
}

static void obey(enum order order, uint64_t argument, uint64_t *first, uint64_t *second)
{
    static uint64_t turns;

    if (order == WORK)
        work(argument);
    if (order == WORK_UNDER_LOCK) {
        janus_lock(&lock);
        work(argument);
        janus_unlock(&lock);
    }
    if (order == SLEEP || order == LOSE_OTHER_THREAD)
        sleep_until(janus_now() + argument);
    if (order == TURN) {
        *first = ++turns;
        CHECK(sched_wait_rank(janus_thread(), second, &(uint64_t){0}) == 0);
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
    if (order == VISIT)
        CHECK(labour_impersonate(true) == -EPERM && labour_impersonate(false) == -ENOENT);
    if (order == CRASH)
        abort();
    if (order == LOSE_OTHER_THREAD) {
        uint32_t other = 0;

        CHECK(system_thread_create(janus_core(), &other) == 0 && system_thread_destroy(other) == 0);
    }
    if (order == LOSE_THREAD) {
        server_thread = janus_thread();
        time_to_destroy = janus_now() + argument;
        spawn(destroy_server_thread, NULL);
    }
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

/* Needs the lock that the server's thread takes on its clients' time. */
static void *keep_house(void *unused)
{
    uint64_t from = number("housekeeping_from") * MS;
    uint64_t longest = 0;

    for (uint64_t due = from; due < from + 40 * MS; due += 330 * US) {
        sleep_until(due);
        uint64_t before = janus_now();
        janus_lock(&lock);
        janus_unlock(&lock);
        if (janus_now() - before > longest)
            longest = janus_now() - before;
    }
    printf("longest=%llu\n", longest / US);
    return unused;
}

void janus_init(void)
{
    spawn(serve, NULL);
    if (getenv("housekeeping_from"))
        spawn(keep_house, NULL);
    if (getenv("twice"))
        spawn(try_to_serve_too, NULL);
}
