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
    object->ring = (struct ring){memory, .message_size = message_size, .capacity = capacity};
    return patina_open(object, KIND_CHANNEL);
}

/* The sleeper is the other end's word, so at worst some thread looks again for nothing. */
static __attribute__((noinline)) long finish_and_wake(struct object *object, enum side other,
                                                      long status)
{
    uint32_t sleeper = atomic_exchange(&object->ring.memory->sides[other].sleeper, 0);

    if (!(sleeper & SLEEPER_NEEDS_RELAY)) {
        unlock_and_pass_on(object, 0);
        sched_wake(sleeper);
        return status;
    }
    void (*relay)(uint32_t, uint32_t) = object->remote->relay;
    uint32_t region = object->remote->region;

    unlock_and_pass_on(object, 0);
    relay(region, sleeper & ~SLEEPER_NEEDS_RELAY);
    return status;
}

static inline long finish(struct object *object, enum side other, long status)
{
    if (object->ring.memory->sides[other].sleeper)
        return finish_and_wake(object, other, status);
    return unlock_and_pass_on(object, status);
}

long patina_channel_send(patina_handle channel, const void *message, size_t length,
                         uint64_t deadline)
{
    struct object *object = lock_object(channel, KIND_SENDER);

    if (!object)
        return -EBADF;
    if (length > object->ring.message_size)
        return unlock_with(object, -EMSGSIZE);
    long status = ring_status(&object->ring, SENDER) ? patina_await(object, SENDER, deadline) : 0;
    if (status < 0)
        return status;
    ring_put(&object->ring, message, length);
    return finish(object, RECEIVER, 0);
}

long patina_channel_receive(patina_handle channel, void *buffer, size_t size, uint64_t deadline)
{
    struct object *object = lock_object(channel, KIND_RECEIVER);

    if (!object)
        return -EBADF;
    if (size < object->ring.message_size)
        return unlock_with(object, -EMSGSIZE);
    long status =
        ring_status(&object->ring, RECEIVER) ? patina_await(object, RECEIVER, deadline) : 0;
    if (status < 0)
        return status;
    return finish(object, SENDER, ring_take(&object->ring, buffer));
}
