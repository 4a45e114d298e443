/* What the driver can tell a peer to do, on port 0. A peer's channels for that use `PORT`. */
#pragma once

#include "lib/patina/object.h"
#include "tasks.h"

enum {
    ORDERS = 0,
    PORT = 1,
    CAPACITY = 4,
    /* Enough for a ring of many pages. */
    LARGE_MESSAGE = 20000,
    LOUNGE_WAITS = 5,
    SECRET = 0x5e,
};

enum task {
    TASK_ECHO,
    TASK_SEND,             /* the numbers below `amount` */
    TASK_IGNORE,           /* a ring of large messages, which it fills with SECRET */
    TASK_DRAIN,            /* such a ring, of `amount` messages */
    TASK_SCRIBBLE_SENDING, /* from the seed `amount` */
    TASK_SCRIBBLE_RECEIVING,
    TASK_KEEP_WRITING, /* to a ring that it has sent one message on, until the next order */
    TASK_LINGER,       /* in the lounge and in the manager */
    TASK_NOTHING,
};

enum ending {
    THEN_CLOSE,
    THEN_FAULT,
    THEN_EXIT,
};

struct order {
    enum task task;
    enum ending ending;
    long amount;
    uint32_t thread; /* the driver's */
};

static inline struct ring *ring_of(patina_handle channel)
{
    return &object_of(channel)->ring;
}

static inline size_t bytes_of(patina_handle channel)
{
    return ring_bytes(ring_of(channel)->message_size, ring_of(channel)->capacity);
}
