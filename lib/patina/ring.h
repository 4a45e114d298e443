/*
 * A channel's queue. The other end may write anything to it at any time, so each end keeps the
 * shape and its own position to itself, reads each shared word once, and computes no address from
 * any.
 */
#pragma once

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "ordering.h"

enum side {
    RECEIVER,
    SENDER,
};

enum {
    RING_MOST_BYTES = 2 << 20,
};

/*
 * A sleeper is a thread's id, a number that tells one sleep from the next, and a flag for a thread
 * that takes the manager's wake but not the other end's.
 */
#define SLEEPER_NEEDS_RELAY (1ULL << 30)
#define SLEEPER_SERIAL (1ULL << 32)

struct ring_memory {
    _Atomic uint32_t is_open; /* cleared only once the other end can no longer set it */
    struct {
        _Atomic uint32_t count;   /* of the messages that this side has moved */
        _Atomic uint64_t sleeper; /* whom the other side is to wake, or 0 */
    } __attribute__((aligned(64))) sides[2];
    char slots[]; /* each a 64-bit length, then the message */
};

struct ring {
    struct ring_memory *memory;
    uint32_t message_size;
    uint32_t capacity;
    size_t slot_bytes;
    char *end;
    char *slot[2];
    uint32_t count[2];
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

static inline struct ring ring_in(struct ring_memory *memory, size_t message_size, size_t capacity)
{
    return (struct ring){
        .memory = memory,
        .message_size = message_size,
        .capacity = capacity,
        .slot_bytes = ring_slot_bytes(message_size),
        .end = (char *)memory + ring_bytes(message_size, capacity),
        .slot = {memory->slots, memory->slots},
    };
}

static inline uint32_t ring_held(const struct ring *ring, enum side side)
{
    uint32_t theirs = ring->memory->sides[!side].count;

    return side == SENDER ? ring->count[SENDER] - theirs : theirs - ring->count[RECEIVER];
}

/* Whether that side can move a message. */
static inline bool ring_is_ready(const struct ring *ring, enum side side)
{
    if (side == RECEIVER)
        return ring_held(ring, side) - 1 < ring->capacity;
    return ring_held(ring, side) < ring->capacity && ring->memory->is_open;
}

/* 0 if it can; else -EAGAIN, -EPIPE or -EPROTO. */
static inline long ring_status(const struct ring *ring, enum side side)
{
    /* First, so that a receiver finds all that was sent before the close. */
    uint32_t is_open = ring->memory->is_open;
    uint32_t held = ring_held(ring, side);

    if (held > ring->capacity)
        return ring->memory->is_open ? -EPROTO : -EPIPE;
    if (side == RECEIVER && held)
        return 0;
    if (!is_open)
        return -EPIPE;
    return side == SENDER && held < ring->capacity ? 0 : -EAGAIN;
}

static inline void ring_advance(struct ring *ring, enum side side)
{
    char *next = ring->slot[side] + ring->slot_bytes;

    ring->slot[side] = next == ring->end ? ring->memory->slots : next;
    ring->count[side]++;
    PUBLISH(&ring->memory->sides[side].count, ring->count[side]);
}

/* One word or two, which a caller that knows it can copy without calling memcpy. */
static inline bool ring_is_short(size_t length)
{
    return length - sizeof(uint64_t) <= sizeof(uint64_t);
}

static inline void ring_copy(char *to, const char *from, size_t length)
{
    size_t last = length - sizeof(uint64_t);

    if (ring_is_short(length)) {
        memcpy(to, from, sizeof(uint64_t));
        memcpy(to + last, from + last, sizeof(uint64_t));
    } else if (length) {
        memcpy(to, from, length);
    }
}

/* The rest needs that side to be ready, and a message or buffer that suits the message size. */

static inline void ring_put(struct ring *ring, const void *message, size_t length)
{
    char *slot = ring->slot[SENDER];

    *(volatile uint64_t *)slot = length;
    ring_copy(slot + sizeof(uint64_t), message, length);
    ring_advance(ring, SENDER);
}

static inline uint64_t ring_next_length(const struct ring *ring)
{
    return *(const volatile uint64_t *)ring->slot[RECEIVER];
}

/* Returns the length that ring_next_length gave, or -EPROTO. */
static inline long ring_take(struct ring *ring, void *buffer, uint64_t length)
{
    bool is_valid = length <= ring->message_size;

    if (is_valid)
        ring_copy(buffer, ring->slot[RECEIVER] + sizeof(uint64_t), length);
    ring_advance(ring, RECEIVER);
    return is_valid ? (long)length : -EPROTO;
}
