/* What the kernel and the composer gave the constructor to start from. */
#pragma once

#include "constructor/state/component.h"

extern const struct boot_info *boot;
extern const struct plan *plan;

/* Finds both, and gives each component its plan, name, base and ids. */
void image_open(void);

static inline const void *image_at(uint32_t offset)
{
    return (const char *)boot->payload + offset;
}

static inline const struct plan_link *image_links(const struct component *component)
{
    return image_at(component->plan->links);
}

static inline struct component *image_server(const struct component *client, uint32_t link)
{
    return &components[image_links(client)[link].server];
}

/* For a loop over links that is to visit each server once. Pauses. */
bool image_is_first_link_to_server(const struct component *client, uint32_t link);

static inline bool uses_gates(void)
{
    return boot->machine & MACHINE_USES_GATES;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here. */
#define FOR_EACH_COMPONENT(each, first_id)                                                         \
    for (struct component *each = &components[first_id];                                           \
         each <= &components[plan->component_count]; each++)
/* NOLINTEND(bugprone-macro-parentheses) */
