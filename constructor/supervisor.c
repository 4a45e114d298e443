#include "constructor/supervisor.h"

#include <errno.h>
#include <interfaces/sched.h>

#include "constructor/console.h"
#include "constructor/departures.h"
#include "constructor/image.h"
#include "constructor/iommu_faults.h"
#include "constructor/lifecycle.h"
#include "constructor/links.h"
#include "constructor/loader.h"
#include "constructor/regions.h"
#include "constructor/scheduling.h"
#include "constructor/threads.h"

enum {
    STATUS_NOT_STARTED = 1,
};

/* In nanoseconds. */
enum {
    SHORTEST_POLL = 100000,
    LONGEST_POLL = 100000000,
    /* A call that is still in a server after this long may be waiting for news of its client. */
    LINGERING = 10000000,
    SHORTEST_BACK_OFF = 1000000,
    LONGEST_BACK_OFF = 1000000000,
    /* An instance that lasted this long was no part of a crash loop. */
    STABLE = 10000000000,
};

static uint64_t clamp(uint64_t value, uint64_t lowest, uint64_t highest)
{
    if (value < lowest)
        return lowest;
    return value < highest ? value : highest;
}

static bool is_on_its_way(const struct component *component)
{
    return component->state == COMPONENT_LOADED || component->state == COMPONENT_STARTING ||
           component->instance.will_restart;
}

static void start(struct component *component)
{
    for (uint32_t link = 0; link < component->plan->link_count; link++) {
        const struct component *server = image_server(component, link);

        if (is_on_its_way(server))
            return;
        if (server->instance.failed_to_start) {
            console_say("%s cannot start without %s", component->name, server->name);
            lifecycle_stop(component, STATUS_NOT_STARTED, false);
            return;
        }
    }
    links_install(component);
    component->state = COMPONENT_STARTING;
    if (threads_start(component, component->plan->stack_pages, scheduling_main_core(component)) <
        0) {
        console_say("%s cannot start: its memory is too small for its stacks", component->name);
        lifecycle_stop(component, STATUS_NOT_STARTED, false);
    }
}

/* Servers let go of it only after its last call, and only then do its regions and pool go. */
static void reclaim(struct component *component, uint64_t now)
{
    struct instance *instance = &component->instance;

    if (!instance->threads_have_left && !threads_recall(component)) {
        uint64_t waited = now - instance->stopped_at;

        if (waited > LINGERING)
            departures_announce(component);
        instance->due = now + clamp(waited, SHORTEST_POLL, LONGEST_POLL);
        return;
    }
    if (!instance->threads_have_left)
        instance->links_told = 0;
    instance->threads_have_left = true;
    if (!departures_announce(component))
        return;
    regions_release(component);
    loader_unload(component);

    if (instance->stopped_at - instance->loaded_at > STABLE)
        component->back_off = 0;
    component->back_off = clamp(2 * component->back_off, SHORTEST_BACK_OFF, LONGEST_BACK_OFF);
    instance->due = now + component->back_off;
    component->state = COMPONENT_RESTING;
}

/* The same pool held the same program before, so only a broken plan can make this fail. */
static void restart(struct component *component)
{
    console_say("%s restarts", component->name);
    if (lifecycle_load(component) < 0)
        lifecycle_stop(component, STATUS_NOT_STARTED, false);
}

static void attend(struct component *component, uint64_t now)
{
    const struct instance *instance = &component->instance;

    if (component->state == COMPONENT_STOPPING && now >= instance->due)
        reclaim(component, now);
    if (component->state == COMPONENT_RESTING && !instance->will_restart)
        lifecycle_finish(component);
    if (component->state == COMPONENT_RESTING && now >= instance->due)
        restart(component);
    if (component->state == COMPONENT_LOADED)
        start(component);
}

void supervisor_run(void)
{
    for (;;) {
        uint64_t deadline = JANUS_FOREVER;
        bool is_settled = true;

        janus_lock(&constructor_lock);
        uint64_t now = janus_now();
        /* Servers come first, so one pass starts all that can start. */
        FOR_EACH_COMPONENT (component, SCHEDULER_ID + 1) {
            attend(component, now);
            uint64_t due = component->instance.due;
            if (component->state != COMPONENT_GONE && due > now && due < deadline)
                deadline = due;
            is_settled &= !is_on_its_way(component);
        }
        /* With no main at all, the system is over once every component has had its start. */
        if (is_settled && !lifecycle_has_main())
            lifecycle_end_system();
        janus_unlock(&constructor_lock);
        iommu_faults_report_and_block(deadline);
    }
}

void supervisor_wake(void)
{
    sched_wake(BOOT_THREAD_ID);
}
