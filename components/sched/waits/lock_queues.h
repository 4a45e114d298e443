/*
 * The queues of components' locks. A release wakes one waiter, the heir, and the rest then wait for
 * that one. The heir owes them a release in its turn, or else a wait of its own, which moves the
 * queue to the word's real owner.
 */
#pragma once

#include "../state/state.h"

/* Each thread brings one to a wait and takes one away, so they never run out. */
struct lock_queue {
    struct wait_queue queue;
    bool is_promised; /* its owner is an heir that has yet to run */
    uint64_t key;
    struct lock_queue *children[2];
    struct lock_queue *next_spare;
};

/* One component's contended locks. Each bit of a key chooses a child, which bounds the depth. */
struct lock_table {
    struct spin_lock lock;
    uint64_t releases;
    struct lock_queue *root;
};

enum {
    ADDRESS_BITS = 47,
    FLAG_BITS = 2,
};

extern struct lock_table *lock_tables;

/* Waiters from before a restart may still be on their way out, so it holds the generation. */
static inline uint64_t locks_key_of(uint64_t caller, uint64_t address)
{
    return address >> FLAG_BITS ^ caller << (ADDRESS_BITS - 32);
}

static inline struct lock_queue **locks_link_to(struct lock_table *table, uint64_t key)
{
    struct lock_queue **link = &table->root;

    for (uint64_t bits = key; *link && (*link)->key != key; bits >>= 1)
        link = &(*link)->children[bits & 1];
    return link;
}

/* Needs the table's lock. Returns the queue at `link`, recalled, and makes one if there is none. */
struct lock_queue *locks_bring_queue(struct thread *self, struct lock_table *table,
                                     struct lock_queue **link, uint64_t key);

/* Needs the table's lock, and lets go of it. Returns the heir to wake, if any. `self` is the
 * releaser, or NULL. */
struct thread *locks_pass_turn(struct thread *self, struct lock_table *table,
                               struct lock_queue **link);

void locks_add_thread(struct thread *thread);

/* Inside the section, for a thread whose wait for a lock has ended, and which has a lock_queue. */
void locks_leave_queue(struct thread *thread);

/*
 * Inside the section, for one that has a lock_queue and may not run: nobody is to wait for it.
 * Returns whether that changed anything.
 */
bool locks_stand_aside(struct thread *thread);

void locks_name_brief(uint32_t index, uint64_t constructor, uint64_t address);

/* Inside the section. Whether it is amid a step under a brief lock, which others wait for. */
bool locks_is_amid_brief_step(const struct thread *thread);
