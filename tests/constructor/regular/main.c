/* Takes its calls to the store afresh and uses them, while another core restarts the store. */
#include <interfaces/control.h>
#include <interfaces/store.h>
#include <pthread.h>
#include <stdio.h>

enum {
    RESTARTS = 300,
    CALLS_IN_A_ROW = 2000,
};

static _Atomic bool is_over;

static void *restart_store(void *unused)
{
    const uint32_t store = janus_find("store");

    for (int i = 0; i < RESTARTS; i++) {
        control_destroy(store);
        control_await_gone(store, JANUS_FOREVER, &(uint8_t){0});
        control_create(store);
        control_await_ready(store, JANUS_FOREVER);
    }
    is_over = true;
    return unused;
}

int main(void)
{
    const uint32_t store = janus_find("store"), self = janus_find("host");
    pthread_t thread;
    long answered = 0, revoked = 0;

    janus_create_threads_on(0);
    pthread_create(&thread, NULL, restart_store, NULL);
    while (!is_over) {
        long status = 0;

        control_revoke(store, self);
        control_delegate(store, self);
        for (int i = 0; i < CALLS_IN_A_ROW && (status = store_who()) > 0; i++)
            answered++;
        revoked += status == JANUS_REVOKED;
    }
    printf("%ld answered, %ld revoked\n", answered, revoked);
    return 0;
}
