/*
 * Stands in for libevent. Nothing is ever polled: a connection's event is fired by the caller that
 * brings its bytes, which leaves the loops with the clock and the workers' notifications.
 */
#include <event.h>
#include <stdlib.h>
#include <time.h>

#include "notifications.h"
#include "start.h"

struct event_base {
    struct event *timer; /* memcached's main loop has one, its clock */
    struct timespec delay;
};

const char *event_get_version(void)
{
    return "janus";
}

struct event_base *event_init(void)
{
    return calloc(1, sizeof(struct event_base));
}

void event_base_free(struct event_base *base)
{
    free(base);
}

int event_base_loop(struct event_base *base, int flags)
{
    (void)flags;
    if (!base->timer)
        worker_run(base);

    start_complete();
    nanosleep(&base->delay, NULL);
    event_fire(base->timer, EV_TIMEOUT);
    return 0;
}

/* Only a signal leads here, and there are none. */
int event_base_loopexit(struct event_base *base, const struct timeval *delay)
{
    (void)base;
    (void)delay;
    return -1;
}

int event_base_got_exit(struct event_base *base)
{
    (void)base;
    return false;
}

/* Only for a connection that has waited for a disk or a proxy, and there are none. */
void event_active(struct event *event, int what, short calls)
{
    (void)event;
    (void)what;
    (void)calls;
    abort();
}

void event_set(struct event *event, evutil_socket_t descriptor, short what,
               event_callback *callback, void *argument)
{
    (void)what;
    *event = (struct event){.callback = callback, .argument = argument, .descriptor = descriptor};
}

int event_base_set(struct event_base *base, struct event *event)
{
    event->ev_base = base;
    return 0;
}

int event_add(struct event *event, const struct timeval *delay)
{
    event->added = true;
    if (delay) {
        event->ev_base->timer = event;
        event->ev_base->delay = (struct timespec){delay->tv_sec, delay->tv_usec * 1000};
    }
    return 0;
}

int event_del(struct event *event)
{
    event->added = false;
    return 0;
}
