/* Building a component from its plan. Statuses are the kernel's. */
#pragma once

#include "constructor/component.h"

/* The kernel made the constructor; this adds what every other component gets from it. */
long loader_adopt_constructor(void);

/* Its pool, page table, program and kernel object. It has no thread yet. */
long loader_create(struct component *component);

/* Its capabilities: one for each function that it imports, by gate where placement allows. */
long loader_link(const struct component *component);

/* Copies one of the constructor's capabilities into the component's table. */
long loader_grant(const struct component *component, uint32_t slot, uint32_t from);
