/* Address spaces: who shares a page table, and so who can be called through a gate. */
#pragma once

#include "constructor/component.h"

/* Sets the component's page table, making it if need be. Statuses are the kernel's. */
long spaces_place(struct component *component);

/* Links each parent's components into the spaces split from it, once all are placed. */
long spaces_split(void);

/* Whether the plan has `other` in the component's space, or in one that that was split from. */
bool spaces_contain(const struct component *component, const struct component *other);
