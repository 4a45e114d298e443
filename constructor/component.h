/*
 * The constructor's view of each component. The constructor is a server like any other: it runs on
 * its callers' threads, can be preempted, and blocks in the scheduler for its locks.
 */
#pragma once

#include <janus.h>
#include <janus/lock.h>
#include <janus/self.h>

#include "constructor/plan.h"

struct component {
    const struct plan_component *plan;
    const char *name;
    uint64_t identity;
    uint64_t base;

    /* Slots of the constructor's capabilities. */
    uint32_t pool;
    uint32_t page_table;
    uint32_t capability_table;
    uint32_t capability;

    uint64_t first_data_frame; /* in its pool */
    uint64_t device_bytes;     /* used of its device area */
    uint32_t thread_count;
    uint32_t region_count;
    _Atomic bool is_ready;
    _Atomic bool has_stopped;
    _Atomic bool main_has_ended;
};

/* By id. */
extern struct component components[MAX_COMPONENTS];

/* Guards every pool, every page table, the constructor's slots and the counts above. */
extern struct janus_lock resource_lock;

static inline uint32_t component_id(const struct component *component)
{
    return component - components;
}

static inline struct component *calling_component(void)
{
    return &components[janus_component_id(janus_caller())];
}
