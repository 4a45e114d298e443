/*
 * What the cores do together. Calls, returns and dispatches take no lock and only read what they
 * share, as the gates do. All that changes it holds one lock, publishes with a last store, and
 * settles the other cores before anything that it took away can be reused.
 */
#pragma once

#include "kernel/core.h"

extern struct core *cores[MAX_CORES];
extern uint32_t core_count;

/* While it waits the core may be settled, so sync again afterwards. */
void cores_lock(struct core *self);
void cores_unlock(void);

/*
 * Needs the lock. Afterwards no other core acts on what it read before: each has left the kernel
 * path that it was on, restarts the gate that it was in, and empties its TLB under every PCID.
 */
void cores_settle(const struct core *self);

/* The same without the lock and without waiting. */
void cores_ask_to_settle(const struct core *self);

/*
 * Without the lock. Afterwards no TLB serves the pages of this core's change. It interrupts only
 * the cores that have them in their loaded page table, and may be settled while it waits for those.
 */
void cores_forget_change(struct core *self);

/* This core's answer to all of these. It must hold no pointer that it has looked up. */
void core_settle(struct core *self);

/* Halts until an interrupt. Meanwhile the others wait for it only to free its nodes. */
void core_idle(struct core *self);

/* They stop for good at their next settling. */
void cores_stop_others(void);
