/* The manager's record of channels. It never reads a ring, and writes only its `is_open`. */
#pragma once

#include <janus/lock.h>

#include "lib/patina/ring.h"
#include "lib/patina/thread_set.h"

enum end_state {
    END_UNUSED,
    END_OFFERED,
    END_CONNECTED,
    END_BROKEN,
};

/* An end is among its owner's. A receiver's is in the others too, while it is offered or unbroken.
 */
enum list {
    OF_OWNER,
    TO_SENDER,
    SAME_HASH,
    LISTS,
};

/* There is one for each region id, so no client can use up another's. */
struct end {
    enum end_state state;
    uint64_t owner;
    struct {
        struct end *next, **place;
    } in[LISTS];
    struct end *partner;
    struct thread_set introduced;

    /* For a receiver's. */
    struct ring_memory *ring;
    uint32_t sender;
    uint32_t port;
    uint64_t shape;
};

/* All of the rest needs it. */
extern struct janus_lock ends_lock;

/* Whether the caller may make an end of that region: 0, -EBADF, -EBUSY or -EMFILE. */
long ends_admit(uint32_t region, size_t bytes);

/* Makes it the caller's. */
struct end *ends_add(uint32_t region, enum end_state state);

/* For a new end with a ring: until it is connected, it breaks when that component goes. */
void ends_offer_to(struct end *end, uint32_t sender, uint32_t port);
void ends_withdraw_offer(struct end *end);

/* NULL unless it is the caller's. */
struct end *ends_own(uint32_t region);

/* That receiver's ring for the sender and port, unless it is broken; or NULL. */
struct end *ends_find(uint32_t receiver, uint32_t sender, uint32_t port);

uint32_t ends_region(const struct end *end);

/* Breaks its channel, and tells the other end. */
void ends_remove(struct end *end);
