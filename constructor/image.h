/* What the kernel and the composer gave the constructor to start from. */
#pragma once

#include "constructor/component.h"

extern const struct boot_info *boot;
extern const struct plan *plan;

/* Finds both, and gives each component its plan, name and base. */
void image_open(void);

static inline const void *image_at(uint32_t offset)
{
    return (const char *)boot->payload + offset;
}

static inline const struct plan_link *image_links(const struct component *component)
{
    return image_at(component->plan->links);
}

static inline bool uses_gates(void)
{
    return boot->machine & MACHINE_USES_GATES;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here. */
#define FOR_EACH_COMPONENT(each, first_id)                                                         \
    for (struct component *each = &components[first_id];                                           \
         each <= &components[plan->component_count]; each++)
/* NOLINTEND(bugprone-macro-parentheses) */
