/* Address spaces: who shares a page table, and so who can be called through a gate. */
#pragma once

#include "constructor/state/component.h"

/* Gives every component its page table, for good, and splits. The status is the kernel's. */
long spaces_build(void);

/* Whether the plan has `other` in the component's space, or in one that that was split from. */
bool spaces_contain(const struct component *component, const struct component *other);

/* Whose address it is from where the component stands, or NULL. */
const struct component *spaces_owner(const struct component *component, uint64_t address);

static inline bool is_in_gates(const struct component *component, uint64_t address)
{
    return !component_has(component, PLAN_IS_FLAT) && address - GATES_ADDRESS < PAGE_BYTES;
}
