/*
 * Patina: channels, events, timers, mutexes and semaphores for real-time components. All of it is
 * public; docs/reference/patina.md is the reference.
 *
 * A negative result is a negated errno value. Every function that takes a handle gives -EBADF
 * unless it is open and of the right kind. A deadline is a janus_now value, JANUS_FOREVER or
 * PATINA_NO_WAIT, and gives -ETIMEDOUT if the operation is not possible by then.
 */
#pragma once

#include <janus.h>

/* Positive, and good for all threads of one component. None is ever given out twice. */
typedef long patina_handle;

#define PATINA_NO_WAIT UINT64_C(0)

#define PATINA_MICROSECOND UINT64_C(1000)
#define PATINA_MILLISECOND UINT64_C(1000000)
#define PATINA_SECOND UINT64_C(1000000000)

/* Ends any kind of object. Threads that wait on it get -EBADF. -EBUSY for a locked mutex. */
long patina_close(patina_handle handle);

/* Returns 0 once janus_now has reached `time`. */
long patina_sleep_until(uint64_t time);

/* The owner of a mutex inherits the urgency of all that wait for it, through any chain. */
patina_handle patina_mutex_create(void);
long patina_mutex_lock(patina_handle mutex, uint64_t deadline); /* -EDEADLK for its owner */
long patina_mutex_unlock(patina_handle mutex);                  /* -EPERM for any other thread */

/* A semaphore counts from 0 to `most`. */
patina_handle patina_semaphore_create(uint32_t count, uint32_t most);
long patina_semaphore_take(patina_handle semaphore, uint64_t deadline);
long patina_semaphore_give(patina_handle semaphore); /* -EOVERFLOW at `most` */

/* A timer is stopped at first. */
patina_handle patina_timer_create(void);
/* It expires at `first`, then every `period` unless that is 0. JANUS_FOREVER stops it. */
long patina_timer_set(patina_handle timer, uint64_t first, uint64_t period);
/* Returns how often it has expired since the last such return or set: above 1 after an overrun. */
long patina_timer_wait(patina_handle timer, uint64_t deadline);

/* A queue within this component, for `capacity` messages of up to `message_size` bytes each. */
patina_handle patina_channel_create(size_t message_size, size_t capacity);
/* The receiving end of a queue that only the component of that name can connect to. */
patina_handle patina_channel_from(const char *sender, uint32_t port, size_t message_size,
                                  size_t capacity);
/* The sending end, once that component has called patina_channel_from for this one and the port. */
patina_handle patina_channel_to(const char *receiver, uint32_t port, uint64_t deadline);

/* -EPIPE once the other end has closed or stopped; -EPROTO if it has corrupted the queue. */
long patina_channel_send(patina_handle channel, const void *message, size_t length,
                         uint64_t deadline);
/* Returns the message's length. `size` must be at least the channel's message size. */
long patina_channel_receive(patina_handle channel, void *buffer, size_t size, uint64_t deadline);

/* An event is a set of sources: channels, timers and semaphores. */
patina_handle patina_event_create(void);
long patina_event_add(patina_handle event, patina_handle source);
long patina_event_remove(patina_handle event, patina_handle source);
/* Returns a source that is ready, and takes nothing from it. Ready sources take turns. */
patina_handle patina_event_wait(patina_handle event, uint64_t deadline);
