#include "poller.h"

#include <interfaces/sched.h>
#include <pthread.h>
#include <string.h>

#include "fail.h"
#include "link.h"
#include "net/arp.h"
#include "net/inbound.h"
#include "net/throttle.h"

/* The NIC does not interrupt when it has room to send again. */
#define BACKLOG_RETRY_TIME MILLISECOND

struct janus_lock manager_lock;

static uint32_t poller_thread;
/* The thread looks at the timers again by then. It is 0 until the thread has first run. */
static uint64_t poller_deadline;

void wake_thread(uint32_t thread)
{
    sched_wake(thread);
}

static uint64_t next_deadline(void)
{
    if (link_backlog() == 0)
        return arp_deadline;

    uint64_t retry_at = janus_now() + BACKLOG_RETRY_TIME;
    return retry_at < arp_deadline ? retry_at : arp_deadline;
}

void poller_take_over(void)
{
    link_flush();
    if (next_deadline() < poller_deadline) {
        poller_deadline = 0;
        sched_wake(poller_thread);
    }
}

/* Handles one burst and the timers. Returns how long to leave the CPU to others. */
static uint64_t work(struct throttle *throttle)
{
    struct frame *frames[LINK_BURST];
    uint32_t count = link_receive(frames);
    uint32_t delivered = 0;
    uint64_t now = janus_now();

    for (uint32_t i = 0; i < count; i++)
        delivered += inbound_frame(frames[i], now);
    if (now >= arp_deadline)
        arp_retry(now);
    link_flush();
    /* A round that found nothing may have been spent on frames that the driver dropped. */
    return throttle_count(throttle, count ? count : 1, delivered, now);
}

static void rest(uint64_t duration)
{
    uint64_t until = janus_now() + duration;

    while (janus_now() < until)
        sched_block(until);
}

/*
 * It sleeps only after a round that began with the interrupt armed and left the ring empty. Any
 * later frame then fires the line, and the scheduler remembers that until we wait.
 */
static void *poll_forever(void *unused)
{
    struct throttle throttle = {0};
    bool armed = true;

    poller_thread = janus_thread();
    for (;;) {
        janus_lock(&manager_lock);
        uint64_t rest_time = work(&throttle);
        bool idle = rest_time == 0 && !link_has_more();
        bool may_sleep = idle && armed;
        uint64_t deadline = next_deadline();

        if (armed != idle)
            link_arm(idle);
        armed = idle;
        poller_deadline = may_sleep ? deadline : 0;
        janus_unlock(&manager_lock);

        if (may_sleep)
            link_wait(deadline);
        else if (rest_time)
            rest(rest_time);
    }
    return unused;
}

void poller_start(void)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, poll_forever, NULL);

    if (error)
        FAIL("cannot start the receive thread: %s", strerror(error));
}
