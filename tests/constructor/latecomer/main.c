/*
 * Gets its calls to the store while that reconnects its clients, and makes them on another core.
 * In every other round it stops the store before that has finished.
 */
#include <interfaces/control.h>
#include <interfaces/store.h>
#include <pthread.h>
#include <stdio.h>

#include "../orders.h"

enum {
    ROUNDS = 80,
};

static _Atomic bool is_calling;
static _Atomic long calls, revoked;

static void *call(void *unused)
{
    for (; is_calling; calls++)
        revoked += store_who() == JANUS_REVOKED;
    return unused;
}

/* The store is less urgent and shares this core, so it advances only in the naps. */
static void await_first_answer(uint32_t store)
{
    const uint32_t self = janus_find("host");

    do {
        sleep_for(100 * MICROSECOND);
        control_revoke(store, self);
        control_delegate(store, self);
    } while (store_who() < 0);
}

static void destroy(uint32_t store)
{
    control_destroy(store);
    control_await_gone(store, JANUS_FOREVER, &(uint8_t){0});
}

int main(void)
{
    const uint32_t store = janus_find("store");
    int early = 0;
    pthread_t caller;

    janus_create_threads_on(1);
    for (int round = 0; round < ROUNDS; round++) {
        destroy(store);
        control_create(store);
        await_first_answer(store);
        early += control_await_ready(store, 0) < 0;
        calls = 0;
        is_calling = true;
        pthread_create(&caller, NULL, call, NULL);
        while (!calls)
            continue;
        if (round % 2)
            destroy(store);
        else
            control_await_ready(store, JANUS_FOREVER);
        is_calling = false;
        pthread_join(caller, NULL);
    }
    printf("%d rounds were early, and %ld calls revoked\n", early, revoked);
    return 0;
}
