/* Sending and receiving, which are the same within a component and between two. */
#include <stdlib.h>

#include "wait.h"

patina_handle patina_channel_create(size_t message_size, size_t capacity)
{
    size_t bytes = ring_bytes(message_size, capacity);

    if (!bytes)
        return -EINVAL;
    struct object *object = patina_allocate();
    if (!object)
        return -EMFILE;
    struct ring_memory *memory = aligned_alloc(_Alignof(struct ring_memory), bytes);
    if (!memory) {
        patina_free(object);
        return -ENOMEM;
    }
    *memory = (struct ring_memory){.is_open = true};
    object->allocation = memory;
    object->ring = ring_in(memory, message_size, capacity);
    return patina_open(object, KIND_CHANNEL);
}

/*
 * The sleeper is the other end's word, so at worst some thread looks again for nothing. It is
 * cleared only after the wake: were we preempted before, a more urgent thread must still find it.
 */
static NOINLINE long finish_and_wake(struct object *object, long status, _Atomic uint64_t *word,
                                     uint64_t sleeper)
{
    if (sleeper & SLEEPER_NEEDS_RELAY) {
        void (*relay)(uint32_t, uint32_t) = object->remote->relay;
        uint32_t region = object->remote->region;

        unlock_and_pass_on(object, 0);
        relay(region, sleeper & ~SLEEPER_NEEDS_RELAY);
    } else {
        unlock_and_pass_on(object, 0);
        sched_wake(sleeper);
    }
    SWAP_IF(word, sleeper, 0);
    return status;
}

static ALWAYS_INLINE long finish(struct object *object, enum side other, long status)
{
    _Atomic uint64_t *word = &object->ring.memory->sides[other].sleeper;
    uint64_t sleeper = *word;

    return sleeper ? finish_and_wake(object, status, word, sleeper)
                   : unlock_and_pass_on(object, status);
}

/* Each step below ends by calling the next, so a short message that need not wait saves no
 * register. */

static ALWAYS_INLINE long put(struct object *object, const void *message, size_t length)
{
    ring_put(&object->ring, message, length);
    return finish(object, RECEIVER, 0);
}

static NOINLINE long put_any(struct object *object, const void *message, size_t length)
{
    return put(object, message, length);
}

static NOINLINE long await_and_put(struct object *object, const void *message, size_t length,
                                   uint64_t deadline)
{
    long status = await(object, KIND_CHANNEL, SENDER, deadline);

    return status < 0 ? status : put(object, message, length);
}

static ALWAYS_INLINE long send(struct object *object, const void *message, size_t length,
                               uint64_t deadline)
{
    if (length > object->ring.message_size)
        return unlock_with(object, -EMSGSIZE);
    if (!ring_is_ready(&object->ring, SENDER))
        return await_and_put(object, message, length, deadline);
    return ring_is_short(length) ? put(object, message, length) : put_any(object, message, length);
}

static NOINLINE long lock_and_send(patina_handle channel, const void *message, size_t length,
                                   uint64_t deadline)
{
    struct object *object = lock_object(channel, KIND_SENDER);

    return object ? send(object, message, length, deadline) : -EBADF;
}

long patina_channel_send(patina_handle channel, const void *message, size_t length,
                         uint64_t deadline)
{
    struct object *object = object_of(channel);

    if (!try_lock(channel, KIND_SENDER))
        return lock_and_send(channel, message, length, deadline);
    return object->handle == channel ? send(object, message, length, deadline)
                                     : unlock_with(object, -EBADF);
}

static ALWAYS_INLINE long take(struct object *object, void *buffer, uint64_t length)
{
    return finish(object, SENDER, ring_take(&object->ring, buffer, length));
}

static NOINLINE long take_any(struct object *object, void *buffer, uint64_t length)
{
    return take(object, buffer, length);
}

static NOINLINE long await_and_take(struct object *object, void *buffer, uint64_t deadline)
{
    long status = await(object, KIND_CHANNEL, RECEIVER, deadline);

    return status < 0 ? status : take(object, buffer, ring_next_length(&object->ring));
}

static ALWAYS_INLINE long receive(struct object *object, void *buffer, size_t size,
                                  uint64_t deadline)
{
    if (size < object->ring.message_size)
        return unlock_with(object, -EMSGSIZE);
    if (!ring_is_ready(&object->ring, RECEIVER))
        return await_and_take(object, buffer, deadline);
    uint64_t length = ring_next_length(&object->ring);
    return ring_is_short(length) ? take(object, buffer, length) : take_any(object, buffer, length);
}

static NOINLINE long lock_and_receive(patina_handle channel, void *buffer, size_t size,
                                      uint64_t deadline)
{
    struct object *object = lock_object(channel, KIND_RECEIVER);

    return object ? receive(object, buffer, size, deadline) : -EBADF;
}

long patina_channel_receive(patina_handle channel, void *buffer, size_t size, uint64_t deadline)
{
    struct object *object = object_of(channel);

    if (!try_lock(channel, KIND_RECEIVER))
        return lock_and_receive(channel, buffer, size, deadline);
    return object->handle == channel ? receive(object, buffer, size, deadline)
                                     : unlock_with(object, -EBADF);
}
