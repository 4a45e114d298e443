/* A component: a capability table, a page table and a protection key. */
#pragma once

#include <stdbool.h>

#include "gates/state.h"
#include "kernel/objects/capability.h"

struct component {
    uint64_t identity;
    volatile uint64_t live_identity; /* the same until it stops; then 0 */
    uint32_t id;
    uint32_t key;
    uint32_t rights;
    uint64_t page_table;
    uint64_t scb_offset; /* of its view of the SCBs; 0 unless its space is flat */
    struct capability_table *table;
    struct gate_entry *gate_table; /* NULL if its page table has no gates */
    uint64_t entry;                /* for calls through the kernel */
    uint64_t linux_entry;
    uint64_t first_stack;
    uint32_t depth_limit;            /* a call to it fails if this many are in progress */
    volatile uint64_t upcall_entry;  /* 0 if it takes none */
    volatile uint64_t upcall_offset; /* of each thread's struct upcall, from the top of its stack */
};

enum {
    COMPONENT_PAGES = 2, /* itself and its gate table */
};

extern struct component *_Atomic *components;
extern uint64_t component_id_mask;      /* the table's length is a power of two */
extern uint32_t *component_generations; /* the last that each id has had */

void components_init(struct memory *memory);

/* Takes any value: it may come from the system domain. */
static inline struct component *component_alive(uint64_t identity)
{
    struct component *component = components[identity & component_id_mask];

    return component && component->live_identity == identity ? component : NULL;
}

/* Alive, or stopped and not yet destroyed. */
static inline bool component_exists(uint64_t identity)
{
    const struct component *component = components[identity & component_id_mask];

    return component && component->identity == identity;
}

static inline bool component_is_flat(const struct component *component)
{
    return component->scb_offset;
}

static inline uint64_t component_stack(const struct component *component, uint32_t thread)
{
    return component->first_stack + (uint64_t)thread * STACK_STRIDE;
}

struct component *component_make(struct memory *memory, uint32_t id, uint32_t key,
                                 uint64_t page_table, struct capability_table *table);

/* Whether a gate can lead from one to the other: the server is in the client's page table. */
bool component_reaches(const struct component *client, const struct component *server);

/* No call enters it from now on, and no thread returns to it. */
void component_stop(struct component *component);
