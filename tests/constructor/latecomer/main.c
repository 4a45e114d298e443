/* Gets its calls to the store while that reconnects, and goes on calling as another core stops it.
 */
#include <interfaces/control.h>
#include <interfaces/store.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

enum {
    RESTARTS = 40,
};

static sem_t was_answered;
static _Atomic int stops;

static void *restart_store(void *unused)
{
    const uint32_t store = janus_find("store");

    while (stops < RESTARTS) {
        sem_wait(&was_answered);
        control_destroy(store);
        control_await_gone(store, JANUS_FOREVER, &(uint8_t){0});
        stops++;
        control_create(store);
    }
    return unused;
}

int main(void)
{
    const uint32_t store = janus_find("store"), self = janus_find("host");
    pthread_t thread;
    long revoked = 0;

    sem_init(&was_answered, 0, 0);
    janus_create_threads_on(0);
    pthread_create(&thread, NULL, restart_store, NULL);
    for (int round = 0; round < RESTARTS; round++) {
        do {
            control_revoke(store, self);
            control_delegate(store, self);
        } while (store_who() < 0);
        sem_post(&was_answered);
        while (stops == round)
            revoked += store_who() == JANUS_REVOKED;
    }
    printf("%ld revoked\n", revoked);
    return 0;
}
