/* The system's status, for a component that reports it to the outside. */
#include <errno.h>
#include <interfaces/sched_admin.h>
#include <interfaces/system_status.h>

#include "constructor/build/scheduling.h"
#include "constructor/memory/mappings.h"
#include "constructor/memory/pool.h"
#include "constructor/state/image.h"
#include "constructor/state/text.h"
#include "lib/runtime/reports.h"

static bool may_read_status(void)
{
    return component_has(calling_component(), PLAN_GRANTS_STATUS);
}

static void describe(const struct component *component, struct component_report *report)
{
    static const uint8_t states[] = {
        [COMPONENT_GONE] = REPORTED_STOPPED,       [COMPONENT_LOADING] = REPORTED_WAITING,
        [COMPONENT_LOADED] = REPORTED_WAITING,     [COMPONENT_STARTING] = REPORTED_STARTING,
        [COMPONENT_READY] = REPORTED_RUNNING,      [COMPONENT_STOPPING] = REPORTED_STOPPING,
        [COMPONENT_RESTING] = REPORTED_RESTARTING,
    };
    const uint32_t loads = (component->instance.identity >> 32) - component->others_generations;

    text_copy(report->name, component->name, sizeof report->name);
    report->state = states[component->state];
    /* The boot thread is the kernel's work. */
    report->threads = component->living_threads + (component_id(component) == CONSTRUCTOR_ID);
    report->memory_limit = component->pool_quota * PAGE_BYTES;
    report->memory_used = report->memory_limit - pool_unused_pages(component) * PAGE_BYTES;
    report->restarts = component->instance.identity && loads ? loads - 1 : 0;
}

long serve_system_status_component(uint32_t id, uint64_t address)
{
    struct component_report report = {0};

    if (!may_read_status())
        return -EPERM;
    if (id < CONSTRUCTOR_ID || id > plan->component_count)
        return -ESRCH;
    lock_for_request();
    if (!components[id].program)
        return unlock_with(-ESRCH);
    describe(&components[id], &report);
    unlock_with(0);
    /* It takes a step for each of the component's threads. */
    sched_admin_component_time(id, &report.cpu_nanoseconds);
    return memory_give_to_caller(address, &report, sizeof report);
}

long serve_system_status_core(uint32_t number, uint64_t *nanoseconds)
{
    if (!may_read_status())
        return -EPERM;
    if (number >= scheduling_core_count())
        return -EINVAL;
    return sched_admin_core_time(number, nanoseconds);
}
