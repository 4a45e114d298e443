/*
 * A controller without a main. Once the look for the system's end that follows its janus_init has
 * passed the store, it sets that on its way again: by a crash with the param `crashes`, or else by
 * creating it.
 */
#include <interfaces/control.h>
#include <interfaces/sched.h>
#include <interfaces/store.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "../orders.h"

enum {
    INIT_PRIORITY = 20,
};

static void *interrupt_the_look(void *unused)
{
    control_await_ready(janus_find("host"), JANUS_FOREVER);
    sleep_for(2 * MICROSECOND);
    if (getenv("crashes"))
        store_act(STORE_CRASH, 0, 0, 0);
    else
        control_create(janus_find("store"));
    control_await_ready(janus_find("store"), JANUS_FOREVER);
    puts("the store is ready");
    return unused;
}

void janus_init(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, interrupt_the_look, NULL);
    sched_set_priority(janus_thread(), INIT_PRIORITY);
}
