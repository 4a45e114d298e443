/*
 * Priorities with round robin, which both shipped policies use. Components take turns, and within a
 * component's turn its threads do.
 *
 * A lane is a ring of one component's ready threads of one priority. One of them, its anchor, holds
 * the lane's record. Each priority has a ring of lanes, and each component a list of its own, which
 * is as long as it has priorities in use. A priority's lanes go on those lists only when a search
 * is needed: not for a thread that is alone, nor for two of different components.
 *
 * A turn is timed from the first tick that it sees, and ends at the tick by which it has had a
 * quantum of CPU time. So a yield reads no clock and sets no timer, and a thread that yields just
 * before a tick cannot rob the next one of its turn.
 */
#pragma once

#include <janus.h>
#include <janus/policy.h>

#include "traits.h"

struct turns {
    uint64_t occupied;  /* priorities that have a ready thread */
    uint64_t contended; /* and those that have several */
    uint64_t listed;    /* and those whose lanes are on their components' lists */
    struct runnable *first[POLICY_PRIORITIES]; /* the anchor of the lane whose turn it is */
    uint64_t used[POLICY_PRIORITIES];
    uint64_t counted_until;
};

/* In each runnable's `spare`, where only an anchor's means anything. */
struct __attribute__((may_alias)) lane {
    struct runnable *front;                          /* the thread whose turn it is */
    struct runnable *next, *previous, *next_of_team; /* anchors */
    struct runnable *timed; /* the front when the lane's turn began to be timed; NULL until then */
};

_Static_assert(sizeof(struct lane) <= sizeof((struct runnable *)0)->spare, "the lane fits");

static inline struct lane *lane_of(struct runnable *anchor)
{
    return (struct lane *)anchor->spare;
}

static inline uint32_t turns_highest(const struct turns *turns)
{
    return 63 - __builtin_clzll(turns->occupied);
}

/* Before the highest priority changes: time that others take is no part of a turn. */
static __attribute__((noinline)) void turns_count_time(struct turns *turns)
{
    uint64_t now = janus_now();

    turns->used[turns_highest(turns)] += now - turns->counted_until;
    turns->counted_until = now;
}

/* The link to the anchor of the lane for that thread; or, if there is none, to NULL. */
static inline struct runnable **link_to_lane(const struct runnable *runnable)
{
    struct runnable **link = runnable->team;

    while (*link && (*link)->priority != runnable->priority)
        link = &lane_of(*link)->next_of_team;
    return link;
}

static inline void list_lane(struct runnable *anchor)
{
    anchor->previous = anchor;
    lane_of(anchor)->next_of_team = *anchor->team;
    *anchor->team = anchor;
}

static inline void join_lane(struct lane *lane, struct runnable *runnable)
{
    struct runnable *front = lane->front;

    runnable->next = front;
    runnable->previous = front->previous;
    front->previous = front->previous->next = runnable;
    if (runnable->placement != POLICY_LAST)
        lane->front = runnable;
}

static __attribute__((noinline)) void add_among_lanes(struct turns *turns,
                                                      struct runnable *runnable)
{
    struct runnable *first = turns->first[runnable->priority];
    uint64_t bit = 1ULL << runnable->priority;

    if (!(turns->listed & bit)) {
        struct runnable *second = lane_of(first)->previous = lane_of(first)->next;

        lane_of(second)->previous = first;
        list_lane(first);
        if (second == first)
            lane_of(first)->timed = NULL;
        else
            list_lane(second);
        turns->listed |= bit;
    }
    struct runnable *anchor = *link_to_lane(runnable);
    if (anchor) {
        join_lane(lane_of(anchor), runnable);
        return;
    }
    list_lane(runnable);
    lane_of(runnable)->timed = NULL;
    lane_of(runnable)->next = first;
    lane_of(runnable)->previous = lane_of(first)->previous;
    lane_of(first)->previous = lane_of(lane_of(first)->previous)->next = runnable;
    if (runnable->placement == POLICY_FIRST)
        turns->first[runnable->priority] = runnable;
}

static inline void add_beside_equals(struct turns *turns, struct runnable *runnable)
{
    struct runnable *first = turns->first[runnable->priority];
    uint64_t bit = 1ULL << runnable->priority;
    bool was_alone = !(turns->contended & bit);

    turns->contended |= bit;
    if (!was_alone || first->team == runnable->team) {
        add_among_lanes(turns, runnable);
        return;
    }
    lane_of(first)->timed = lane_of(runnable)->timed = NULL;
    lane_of(first)->next = runnable;
    lane_of(runnable)->next = first;
    if (runnable->placement == POLICY_FIRST)
        turns->first[runnable->priority] = runnable;
}

static inline void turns_add(struct turns *turns, struct runnable *runnable)
{
    const uint32_t priority = runnable->priority;

    runnable->next = lane_of(runnable)->front = lane_of(runnable)->next = runnable;
    if (turns->first[priority]) {
        add_beside_equals(turns, runnable);
        return;
    }
    if (turns->contended)
        turns_count_time(turns);
    turns->first[priority] = runnable;
    turns->occupied |= 1ULL << priority;
}

/* The anchor leaves. Returns what takes its place: the new anchor, or else the next lane's. */
static inline struct runnable *unseat_anchor(struct runnable **link)
{
    struct runnable *anchor = *link;
    struct runnable *heir = anchor->next;
    struct lane *lane = lane_of(anchor);

    if (heir == anchor) {
        *link = lane->next_of_team;
        lane_of(lane->previous)->next = lane->next;
        lane_of(lane->next)->previous = lane->previous;
        return lane->next;
    }
    struct lane *next = lane_of(lane->next);
    *link = next->previous = lane_of(lane->previous)->next = heir;
    *lane_of(heir) = *lane;
    return heir;
}

static __attribute__((noinline)) void remove_among_lanes(struct turns *turns,
                                                         struct runnable *runnable)
{
    struct runnable **first = &turns->first[runnable->priority];
    struct runnable **link = link_to_lane(runnable);

    runnable->next->previous = runnable->previous;
    runnable->previous->next = runnable->next;
    if (lane_of(*link)->front == runnable)
        lane_of(*link)->front = runnable->next;
    if (*link == runnable) {
        struct runnable *successor = unseat_anchor(link);

        if (*first == runnable)
            *first = successor;
    }
    if ((*first)->next == *first && lane_of(*first)->next == *first) {
        *link_to_lane(*first) = lane_of(*first)->next_of_team;
        turns->listed &= ~(1ULL << runnable->priority);
        turns->contended &= ~(1ULL << runnable->priority);
    }
}

static inline void turns_remove(struct turns *turns, struct runnable *runnable)
{
    uint64_t bit = 1ULL << runnable->priority;

    if (turns->contended) {
        if (turns->listed & bit) {
            remove_among_lanes(turns, runnable);
            return;
        }
        if (turns->contended & bit) {
            struct runnable *other = turns->first[runnable->priority] = lane_of(runnable)->next;

            lane_of(other)->next = other;
            turns->contended &= ~bit;
            return;
        }
        turns_count_time(turns);
    }
    turns->first[runnable->priority] = NULL;
    turns->occupied ^= bit;
}

static inline void turns_yield(struct turns *turns, struct runnable *running)
{
    struct runnable **first = &turns->first[running->priority];
    struct lane *lane = lane_of(*first);

    lane->timed = NULL;
    lane->front = running->next;
    *first = lane->next;
}

static inline struct runnable *turns_pick(const struct turns *turns)
{
    if (!turns->occupied)
        return NULL;
    struct runnable *front = lane_of(turns->first[turns_highest(turns)])->front;

    /* So that callers need not look again. */
    if (!front)
        __builtin_unreachable();
    return front;
}

static inline void end_turn(struct runnable **first)
{
    struct lane *lane = lane_of(*first);

    if (lane->front == lane->timed && !lane->front->is_fifo)
        lane->front = lane->front->next;
    lane->timed = NULL;
    *first = lane->next;
}

static inline void turns_tick(struct turns *turns, uint64_t quantum)
{
    if (turns->contended)
        turns_count_time(turns);
    for (uint64_t left = turns->contended; left; left &= left - 1) {
        uint32_t priority = __builtin_ctzll(left);
        struct runnable **first = &turns->first[priority];

        /* Ticks are never exactly a quantum apart. */
        if (lane_of(*first)->timed && turns->used[priority] >= quantum - quantum / 8)
            end_turn(first);
        struct lane *lane = lane_of(*first);
        if (!lane->timed) {
            turns->used[priority] = 0;
            lane->timed = lane->front;
        }
    }
}
