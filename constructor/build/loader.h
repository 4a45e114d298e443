/* Building a component from its program and its template, with pauses. Statuses are the kernel's.
 */
#pragma once

#include "constructor/state/component.h"

/* The kernel made the constructor; this adds what every other component gets from it. */
long loader_adopt_constructor(uint64_t thread_pages);

long loader_take_pool(const struct component *component);

/* At boot, whether it starts now or later. */
long loader_create_pool(struct component *component);

/* Makes a new instance in its empty pool: program and kernel object, but no link or thread. */
long loader_load(struct component *component);

/* Whether a fault has stopped it and is still being reported, so that its state does not say so. */
bool loader_has_just_faulted(const struct component *component);

/* Empties its pool again. Its threads and regions must be gone. */
void loader_unload(const struct component *component);

/*
 * Copies one of the constructor's capabilities into the component's table. A slot that is full
 * stays as it is: its replacement would interrupt the other cores, which could find it empty
 * meanwhile.
 */
long loader_grant(const struct component *component, uint32_t slot, uint32_t from);
