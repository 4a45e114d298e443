#include "poller.h"

#include <interfaces/sched.h>
#include <string.h>

#include "link.h"
#include "lock.h"
#include "net/inbound.h"
#include "net/throttle.h"

enum {
    LOOKS_BETWEEN_ROUNDS = 4096
};

static bool always_polls;
static uint32_t poller_thread; /* 0 until it runs */

/* The thread wakes tenants only after it has unlocked, or they would wake to wait for the lock. */
static uint32_t owed_wakes[LINK_BURST];
static uint32_t owed_count;

const char *poller_configure(const char *text)
{
    always_polls = strcmp(text, "always") == 0;
    if (!always_polls && strcmp(text, "adaptive") != 0)
        return "it must be \"adaptive\" or \"always\"";
    return NULL;
}

void wake_thread(uint32_t thread)
{
    if (janus_active_thread() == poller_thread && owed_count < LINK_BURST)
        owed_wakes[owed_count++] = thread;
    else
        sched_wake(thread);
}

void poller_nudge(void)
{
    if (poller_thread)
        sched_wake(poller_thread);
}

/* Wakes all but the last, and returns that one; or 0. */
static uint32_t wake_all_but_one(void)
{
    uint32_t count = owed_count;

    owed_count = 0;
    for (uint32_t i = 0; i + 1 < count; i++)
        sched_wake(owed_wakes[i]);
    return count ? owed_wakes[count - 1] : 0;
}

static __attribute__((noinline)) void wake_all(void)
{
    uint32_t last = wake_all_but_one();

    if (last)
        sched_wake(last);
}

/* Handles one burst. Returns how long to leave the CPU to others. */
static uint64_t work(struct throttle *throttle)
{
    manager_lock();
    struct link_burst burst = link_receive(inbound_frame);
    link_flush();
    manager_unlock();
    /* A round that found nothing may have been spent on frames that the driver dropped. */
    return throttle_count(throttle, burst.frames ? burst.frames : 1, burst.wanted);
}

static void rest(uint64_t duration)
{
    uint64_t until = janus_now() + duration;

    while (janus_now() < until)
        sched_block(until);
}

/*
 * On a core of its own its priority does not matter, and on a shared one it must starve nobody.
 * It looks at the ring without the lock, so tenants do not compete with an idle loop.
 */
static _Noreturn void poll_always(void)
{
    struct throttle throttle = {0};

    link_arm(false);
    sched_set_priority(poller_thread, SCHED_LOWEST_PRIORITY);
    for (;;) {
        for (int i = 0; i < LOOKS_BETWEEN_ROUNDS && !link_has_more(); i++)
            __builtin_ia32_pause();
        work(&throttle);
        wake_all();
    }
}

/*
 * It sleeps only after a round that began with the interrupt armed and left the ring empty. Any
 * later frame then fires the line, and the scheduler remembers that until we wait.
 */
static __attribute__((flatten)) _Noreturn void poll_under_load(void)
{
    struct throttle throttle = {0};

    for (;;) {
        uint64_t rest_time = work(&throttle);

        if (rest_time || link_has_more()) {
            wake_all();
            link_arm(false);
            if (rest_time)
                rest(rest_time);
        } else if (link_arm(true)) {
            wake_all();
        } else {
            link_wait(wake_all_but_one());
        }
    }
}

void poller_run(void)
{
    poller_thread = janus_thread();
    if (always_polls)
        poll_always();
    poll_under_load();
}
