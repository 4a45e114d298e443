/* Capabilities, and the tables that hold them. */
#pragma once

#include "kernel/memory/memory.h"

enum capability_type {
    CAPABILITY_EMPTY,
    CAPABILITY_MEMORY,
    CAPABILITY_PAGE_TABLE,
    CAPABILITY_TABLE,
    CAPABILITY_COMPONENT,
    CAPABILITY_ENDPOINT,
    CAPABILITY_THREAD,
    CAPABILITY_CORE,
    CAPABILITY_TIMER,
    CAPABILITY_COUNTERS,
    CAPABILITY_PORTS,
    CAPABILITY_INTERRUPTS,
    CAPABILITY_DEVICE_MEMORY,
};

/* Other cores read these in this order, and the type before them; so they are written in reverse.
 */
struct endpoint {
    volatile uint64_t server; /* identity */
    volatile uint64_t function;
};

struct capability {
    _Atomic enum capability_type type;
    union {
        struct memory memory;
        uint64_t page_table; /* physical address of its root */
        struct capability_table *table;
        struct component *component;
        struct endpoint endpoint;
        struct thread *thread;
        void *object; /* any of those that take one word */
    };
};

struct capability_table {
    uint64_t size; /* the slots past it have yet to be zeroed */
    uint64_t full_size;
    struct component *owner; /* NULL until a component is made from it */
    struct capability slots[];
};

/* NULL unless the slot exists and holds that type. */
static inline struct capability *capability_find(struct capability_table *table, uint64_t slot,
                                                 enum capability_type type)
{
    return slot < table->size && table->slots[slot].type == type ? &table->slots[slot] : NULL;
}

struct capability_table *capability_table_make(struct memory *memory, uint64_t slots);
