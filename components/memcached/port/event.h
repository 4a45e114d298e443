/* The part of libevent's interface that memcached uses. events.c stands in for the library. */
#pragma once

#include <stdbool.h>
#include <sys/time.h>

/* memcached counts on libevent's header to bring these. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

enum {
    EV_TIMEOUT = 1 << 0,
    EV_READ = 1 << 1,
    EV_WRITE = 1 << 2,
    EV_PERSIST = 1 << 3,
};

enum {
    EVLOOP_ONCE = 1,
};

typedef int evutil_socket_t;
typedef void event_callback(evutil_socket_t descriptor, short what, void *argument);

struct event {
    struct event_base *ev_base;
    event_callback *callback;
    void *argument;
    evutil_socket_t descriptor;
    bool added;
};

const char *event_get_version(void);
struct event_base *event_init(void);
void event_base_free(struct event_base *base);
int event_base_loop(struct event_base *base, int flags);
int event_base_loopexit(struct event_base *base, const struct timeval *delay);
int event_base_got_exit(struct event_base *base);

void event_set(struct event *event, evutil_socket_t descriptor, short what,
               event_callback *callback, void *argument);
int event_base_set(struct event_base *base, struct event *event);
int event_add(struct event *event, const struct timeval *delay);
int event_del(struct event *event);
void event_active(struct event *event, int what, short calls);

#define evtimer_set(event, callback, argument) event_set(event, -1, 0, callback, argument)
#define evtimer_add event_add
#define evtimer_del event_del

/* Not libevent's: whoever knows that an event has happened calls this. */
static inline void event_fire(struct event *event, short what)
{
    event->callback(event->descriptor, what, event->argument);
}
