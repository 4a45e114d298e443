/* memcached's own header has no include guard. After an import, later includes skip it. */
#pragma once

#pragma GCC system_header
#import <memcached.h>

/* What differs between the versions. An actor is on whose behalf an item function runs. */
#if MEMCACHED_PATCH == 18
typedef conn actor;
#define actor_of(upstream) (upstream)
#define actor_thread(who) ((who)->thread)
#define worker_event(thread) (&(thread)->notify_event)
#define item_set(it, who) store_item(it, NREAD_SET, who)
#define item_supplant(it, fresh, hash_value) item_replace(it, fresh, hash_value)
#define CAS_BEFORE_FIRST 0
#define EVENTFDS_PER_WORKER 1
#else
typedef LIBEVENT_THREAD actor;
#define actor_of(upstream) ((upstream)->thread)
#define actor_thread(who) (who)
#define worker_event(thread) (&(thread)->n.notify_event)
#define item_set(it, who) store_item(it, NREAD_SET, who, NULL, NULL, get_cas_id(), CAS_NO_STALE)
#define item_supplant(it, fresh, hash_value) item_replace(it, fresh, hash_value, get_cas_id())
#define CAS_BEFORE_FIRST 1
#define EVENTFDS_PER_WORKER 2
#endif
