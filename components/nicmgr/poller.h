/* The receive thread, and the lock that it shares with the tenants' threads. */
#pragma once

#include <janus/lock.h>

/* Guards all of net/ and the link. */
extern struct janus_lock manager_lock;

void poller_start(void);

/* With the lock, after sending: flushes, and leaves retries, if there are any, to the thread. */
void poller_take_over(void);
