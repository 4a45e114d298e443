/*
 * A channel's queue. The other end may write anything to it at any time, so each end keeps the shape
 * and its own position to itself, reads each shared word once, and computes no address from any.
 */
#pragma once

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum side {
    RECEIVER,
    SENDER,
};

enum {
    RING_MOST_BYTES = 2 << 20,
    /* With a sleeper's thread id: it takes no wake from the other end, only from the manager. */
    SLEEPER_NEEDS_RELAY = 1 << 30,
};

struct ring_memory {
    _Atomic uint32_t is_open; /* cleared only once the other end can no longer set it */
    struct {
        _Atomic uint32_t count;   /* of the messages that this side has moved */
        _Atomic uint32_t sleeper; /* the thread that the other side is to wake, or 0 */
    } __attribute__((aligned(64))) sides[2];
    char slots[]; /* each a 64-bit length, then the message */
};

struct ring {
    struct ring_memory *memory;
    uint32_t message_size;
    uint32_t capacity;
    uint32_t count[2];
    uint32_t slot[2];
};

static inline size_t ring_slot_bytes(size_t message_size)
{
    return sizeof(uint64_t) + ((message_size + 7) & ~(size_t)7);
}

/* 0 if there can be no such ring. */
static inline size_t ring_bytes(size_t message_size, size_t capacity)
{
    if (message_size > RING_MOST_BYTES || capacity == 0 || capacity > RING_MOST_BYTES)
        return 0;
    size_t bytes = sizeof(struct ring_memory) + capacity * ring_slot_bytes(message_size);
    return bytes <= RING_MOST_BYTES ? bytes : 0;
}

/* 0 if that side can move a message; else -EAGAIN, -EPIPE or -EPROTO. */
static inline long ring_status(const struct ring *ring, enum side side)
{
    /* First, so that a receiver finds all that was sent before the close. */
    uint32_t is_open = ring->memory->is_open;
    uint32_t theirs = ring->memory->sides[!side].count;
    uint32_t held = side == SENDER ? ring->count[SENDER] - theirs : theirs - ring->count[RECEIVER];

    if (held > ring->capacity)
        return ring->memory->is_open ? -EPROTO : -EPIPE;
    if (side == RECEIVER && held)
        return 0;
    if (!is_open)
        return -EPIPE;
    return side == SENDER && held < ring->capacity ? 0 : -EAGAIN;
}

static inline volatile uint64_t *ring_slot(const struct ring *ring, enum side side)
{
    size_t offset = ring->slot[side] * ring_slot_bytes(ring->message_size);

    return (volatile uint64_t *)(ring->memory->slots + offset);
}

static inline void ring_advance(struct ring *ring, enum side side)
{
    if (++ring->slot[side] == ring->capacity)
        ring->slot[side] = 0;
    ring->memory->sides[side].count = ++ring->count[side];
}

/* These two need a status of 0, and a message or buffer that suits the message size. */

static inline void ring_put(struct ring *ring, const void *message, size_t length)
{
    volatile uint64_t *slot = ring_slot(ring, SENDER);

    *slot = length;
    memcpy((void *)(slot + 1), message, length);
    ring_advance(ring, SENDER);
}

static inline long ring_take(struct ring *ring, void *buffer)
{
    volatile uint64_t *slot = ring_slot(ring, RECEIVER);
    uint64_t length = *slot;

    if (length <= ring->message_size)
        memcpy(buffer, (const void *)(slot + 1), length);
    ring_advance(ring, RECEIVER);
    return length <= ring->message_size ? (long)length : -EPROTO;
}
