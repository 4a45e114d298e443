/* Makes known numbers of calls and wake-ups, and spends known times. */
#include <assert.h>
#include <interfaces/back.h>
#include <interfaces/control.h>
#include <interfaces/front.h>
#include <interfaces/sched.h>
#include <pthread.h>
#include <stdio.h>

#include "tests/composer/trace/spin.h"

enum {
    RELAYS = 300,
    WAKES = 25,
    MILLISECOND = 1000000,
};

static _Atomic uint32_t partner;
static _Atomic uint32_t wakes_seen;

static void relay(void)
{
    for (int i = 0; i < RELAYS; i++)
        assert(front_relay() == 0);
}

static void nap(void)
{
    sched_block(janus_now() + MILLISECOND);
}

static void *run_partner(void *unused)
{
    relay();
    partner = janus_thread();
    for (;;) {
        sched_block(JANUS_FOREVER);
        wakes_seen++;
    }
    return unused;
}

static void wake_partner(void)
{
    while (!partner)
        nap();
    for (uint32_t i = 0; i < WAKES; i++) {
        nap();
        sched_wake(partner);
        while (wakes_seen == i)
            nap();
    }
}

static void restart_back(void)
{
    assert(back_crash() == JANUS_SERVER_DIED);
    assert(back_spin(0) == JANUS_SERVER_DIED);
    assert(control_await_ready(janus_find("back"), JANUS_FOREVER) == 0);
}

int main(void)
{
    pthread_t thread;

    assert(janus_create_threads_on(63 - __builtin_clzll(janus_cores())) == 0);
    assert(pthread_create(&thread, NULL, run_partner, NULL) == 0);
    relay();
    wake_partner();
    assert(back_spin(10ULL * MILLISECOND) == 0);
    restart_back();
    spin_for(20ULL * MILLISECOND);
    assert(back_spin(20ULL * MILLISECOND) == 0);
    printf("main=%u partner=%u\n", janus_thread(), partner);
    return 0;
}
