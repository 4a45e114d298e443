/*
 * A controller without a main, which acts in the pauses of the constructor's work as the system
 * ends. The param `scene` says how. Without it, it is only one of a crowd.
 */
#include <errno.h>
#include <interfaces/control.h>
#include <interfaces/sched.h>
#include <interfaces/store.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../orders.h"

enum {
    OWN_PRIORITY = 30,
    INIT_PRIORITY = 20,
    CREATOR_PRIORITY = 10,
    LONGEST_LEAD = 2000,
};

static _Atomic uint32_t napper, creator;
static _Atomic uint64_t nap_ends;

long serve_store_who(void)
{
    return (long)janus_caller();
}

long serve_store_act(uint32_t order, uint64_t x, uint64_t y, uint64_t z)
{
    (void)order, (void)y, (void)z;
    nap_ends = x;
    napper = janus_thread();
    return 0;
}

static long revoke_before_the_nap_ends(uint64_t lead)
{
    while (nap_ends < janus_now())
        sleep_for(MILLISECOND);
    sched_block(nap_ends - 100 * MICROSECOND);
    while (janus_now() < nap_ends - LONGEST_LEAD)
        continue;
    /* Finer than the clock's loop: under -icount, a round takes two nanoseconds. */
    uint64_t rounds = (LONGEST_LEAD - lead) / 2 + 1;

    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
    return control_revoke_thread(napper);
}

static void *revoke_ever_sooner(void *unused)
{
    int count = 0;

    for (uint64_t lead = 0; lead < LONGEST_LEAD; lead += 4) {
        count += revoke_before_the_nap_ends(lead) == 0;
        control_delegate_thread(napper);
        sleep_for(MILLISECOND);
    }
    printf("revoked %d times\n", count);
    return unused;
}

static void *revoke_as_the_nap_ends(void *unused)
{
    long status = revoke_before_the_nap_ends(800);

    printf("revoked with %ld, %s the nap's end\n", status,
           janus_now() > nap_ends ? "across" : "before");
    control_delegate_thread(napper);
    return unused;
}

static void *create_late(void *unused)
{
    creator = janus_thread();
    sched_set_priority(creator, CREATOR_PRIORITY);
    control_create(janus_find("late"));
    return unused;
}

/* It wakes in the first pause of the look for the system's end that follows janus_init. */
static void *hurry_creator(void *unused)
{
    control_await_ready(janus_find("host"), JANUS_FOREVER);
    sched_set_priority(creator, OWN_PRIORITY);
    return unused;
}

/* Returns while that is under way. */
static void begin_load(void)
{
    pthread_t thread;

    if (getenv("hurries"))
        pthread_create(&thread, NULL, hurry_creator, NULL);
    pthread_create(&thread, NULL, create_late, NULL);
    while (control_await_ready(janus_find("late"), 0) != -ETIMEDOUT)
        sleep_for(3 * MICROSECOND);
    puts("late is loading");
    sched_set_priority(janus_thread(), INIT_PRIORITY);
}

void janus_init(void)
{
    const char *scene = getenv("scene");
    pthread_t thread;

    if (!scene)
        return;
    if (strcmp(scene, "revoke") == 0)
        pthread_create(&thread, NULL, revoke_as_the_nap_ends, NULL);
    else if (strcmp(scene, "sweep") == 0)
        pthread_create(&thread, NULL, revoke_ever_sooner, NULL);
    else
        begin_load();
}
