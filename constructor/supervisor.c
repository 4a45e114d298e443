#include "constructor/supervisor.h"

#include <interfaces/sched.h>
#include <interfaces/sched_admin.h>

#include "constructor/console.h"
#include "constructor/departures.h"
#include "constructor/device.h"
#include "constructor/image.h"
#include "constructor/iommu_faults.h"
#include "constructor/lifecycle.h"
#include "constructor/links.h"
#include "constructor/loader.h"
#include "constructor/regions.h"
#include "constructor/scheduling.h"
#include "constructor/stacks.h"
#include "constructor/threads.h"
#include "constructor/try.h"
#include "kernel/abi/syscall.h"

enum {
    STATUS_NOT_STARTED = 1,
    STACK_PAGES = 2,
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

struct supervisor {
    uint32_t core;
    uint32_t priority;
    struct component *first; /* in the plan's order, so servers come before their clients */
    bool has_news;
    bool waits_for_server;
    bool has_nic;
};

static struct supervisor supervisors[MAX_COMPONENTS];
static uint32_t supervisor_count;

/* They have the last ids, which the composer leaves free. */
static uint32_t thread_of(const struct supervisor *supervisor)
{
    return MAX_THREADS - 1 - (supervisor - supervisors);
}

static void wake(struct supervisor *supervisor)
{
    bool had_news = supervisor->has_news;

    supervisor->has_news = true;
    if (!had_news)
        sched_wake(thread_of(supervisor));
}

void supervisor_wake(const struct component *component)
{
    if (component->supervisor)
        wake(component->supervisor);
}

static void wait_for(struct component *server, const struct component *client)
{
    server->is_awaited = true;
    client->supervisor->waits_for_server = true;
}

void supervisors_tell_of(struct component *server)
{
    if (!server->is_awaited)
        return;
    server->is_awaited = false;
    for (uint32_t i = 0; i < supervisor_count; i++) {
        if (supervisors[i].waits_for_server)
            wake(&supervisors[i]);
        lock_pause();
    }
}

static uint64_t clamp(uint64_t value, uint64_t lowest, uint64_t highest)
{
    if (value < lowest)
        return lowest;
    return value < highest ? value : highest;
}

/* Unless it has been stopped in a pause. */
static void give_up(struct component *component)
{
    if (component_is_built(component))
        lifecycle_stop(component, STATUS_NOT_STARTED, false);
}

static void start(struct component *component)
{
    for (uint32_t link = 0; link < component->plan->link_count; link++) {
        struct component *server = image_server(component, link);

        if (lifecycle_is_on_its_way(server)) {
            wait_for(server, component);
            return;
        }
        if (server->instance.failed_to_start) {
            console_say("%s cannot start without %s", component->name, server->name);
            give_up(component);
            return;
        }
        lock_pause();
    }
    if (component->state != COMPONENT_LOADED)
        return;
    /* First, so that a server that restarts meanwhile reconnects it. */
    component->state = COMPONENT_STARTING;
    links_install(component);
    if (threads_start(component, component->plan->stack_pages, component->supervisor->core) < 0 &&
        component_is_built(component)) {
        console_say("%s cannot start: its memory is too small for its stacks", component->name);
        give_up(component);
    }
}

/* Servers let go of it only after its last call, and only then do its regions and pool go. */
static void reclaim(struct component *component)
{
    struct instance *instance = &component->instance;

    if (!instance->threads_have_left && !threads_recall(component)) {
        uint64_t waited = janus_now() - instance->stopped_at;

        if (waited > LINGERING)
            departures_announce(component);
        instance->due = janus_now() + clamp(waited, SHORTEST_POLL, LONGEST_POLL);
        return;
    }
    if (!instance->threads_have_left)
        instance->links_told = 0;
    instance->threads_have_left = true;

    struct component *busy_server = departures_announce(component);
    if (busy_server) {
        wait_for(busy_server, component);
        return;
    }
    device_release(component);
    regions_release(component);
    loader_unload(component);

    if (instance->stopped_at - instance->loaded_at > STABLE)
        component->back_off = 0;
    component->back_off = clamp(2 * component->back_off, SHORTEST_BACK_OFF, LONGEST_BACK_OFF);
    instance->due = janus_now() + component->back_off;
    component->state = COMPONENT_RESTING;
}

/* The same pool held the same program before, so only a broken plan can make this fail. */
static void restart(struct component *component)
{
    console_say("%s restarts", component->name);
    if (component->instance.will_restart && lifecycle_load(component) < 0)
        lifecycle_stop(component, STATUS_NOT_STARTED, false);
}

static void attend(struct component *component, uint64_t now)
{
    const struct instance *instance = &component->instance;

    if (component->state == COMPONENT_STOPPING && now >= instance->due)
        reclaim(component);
    if (component->state == COMPONENT_RESTING && !instance->will_restart)
        lifecycle_finish(component);
    if (component->state == COMPONENT_RESTING && now >= instance->due)
        restart(component);
    if (component->state == COMPONENT_LOADED)
        start(component);
}

/* Returns when the next look at one of them is due. */
static uint64_t attend_all(struct supervisor *self)
{
    const uint64_t now = janus_now();
    uint64_t deadline = JANUS_FOREVER;

    self->has_news = self->waits_for_server = false;
    for (struct component *each = self->first; each; each = each->next_supervised) {
        attend(each, now);
        uint64_t due = each->instance.due;
        if (each->state != COMPONENT_GONE && due > now && due < deadline)
            deadline = due;
        lock_pause();
    }
    lifecycle_end_if_settled();
    return deadline;
}

void janus_libc_start_thread(void)
{
    struct supervisor *self = &supervisors[MAX_THREADS - 1 - janus_thread()];

    janus_lock(&constructor_lock);
    for (;;) {
        uint64_t deadline = attend_all(self);
        bool watches_iommu = self->has_nic && iommu_faults_report();

        if (self->has_news)
            continue;
        janus_unlock(&constructor_lock);
        if (watches_iommu)
            iommu_faults_await(deadline);
        else
            sched_block(deadline);
        janus_lock(&constructor_lock);
    }
}

void supervisors_assign(void)
{
    for (uint32_t id = plan->component_count; id > SCHEDULER_ID; id--) {
        struct component *component = &components[id];
        struct supervisor *each = supervisors;
        const struct supervisor wanted = {scheduling_main_core(component),
                                          component->plan->priority, .has_news = true};

        while (each->first && (each->core != wanted.core || each->priority != wanted.priority))
            each++;
        if (!each->first)
            supervisors[supervisor_count++] = wanted;
        component->supervisor = each;
        component->next_supervised = each->first;
        each->first = component;
        each->has_nic |= component_has(component, PLAN_GRANTS_NIC);
    }
}

uint64_t supervisors_pages(void)
{
    return supervisor_count * stacks_pages(&components[CONSTRUCTOR_ID], STACK_PAGES);
}

long supervisors_start(void)
{
    struct component *self = &components[CONSTRUCTOR_ID];

    TRY(stacks_reserve(self, MAX_THREADS - supervisor_count, supervisor_count));
    sched_admin_component_add(CONSTRUCTOR_IDENTITY, SCHED_HIGHEST_PRIORITY, 0, 0);
    for (const struct supervisor *each = supervisors; each->first; each++) {
        if (threads_start_own(thread_of(each), STACK_PAGES, each->core) < 0)
            return KERNEL_OUT_OF_MEMORY;
        sched_set_priority(thread_of(each), each->priority);
    }
    return 0;
}
