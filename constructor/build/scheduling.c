#include "constructor/build/scheduling.h"

#include <interfaces/sched_admin.h>

uint64_t scheduling_cores(const struct component *component)
{
    uint64_t cores = 0;

    for (uint64_t left = component->template->cores; left; left &= left - 1)
        cores |= 1ULL << __builtin_ctzll(left) % scheduling_core_count();
    return cores;
}

uint32_t scheduling_main_core(const struct component *component)
{
    return component->plan->main_core % scheduling_core_count();
}

void scheduling_announce(const struct component *component)
{
    const struct plan_template *template = component->template;
    const uint32_t *partners = image_at(template->partners);

    sched_admin_component_add(component->instance.identity, template->priority, template->budget,
                              template->period);
    for (uint32_t i = 0; i < template->partner_count; i++) {
        lock_pause();
        sched_admin_rendezvous_allow(component_id(component), partners[i]);
    }
}
