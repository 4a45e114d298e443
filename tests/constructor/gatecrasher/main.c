/*
 * A controller without a main. Just before it is ready, it sets the store on its way: by a crash
 * with the param `crashes`, or else by creating it.
 */
#include <interfaces/control.h>
#include <interfaces/store.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "../orders.h"

static void *await_store(void *unused)
{
    control_await_ready(janus_find("store"), JANUS_FOREVER);
    puts("the store is ready");
    return unused;
}

void janus_init(void)
{
    pthread_t thread;

    if (getenv("crashes"))
        store_act(STORE_CRASH, 0, 0, 0);
    else
        control_create(janus_find("store"));
    pthread_create(&thread, NULL, await_store, NULL);
}
