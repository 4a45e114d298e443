#include "constructor/upkeep.h"

#include "constructor/build/links.h"
#include "constructor/build/loader.h"
#include "constructor/build/scheduling.h"
#include "constructor/build/threads.h"
#include "constructor/creation.h"
#include "constructor/departures.h"
#include "constructor/lifecycle.h"
#include "constructor/memory/regions.h"
#include "constructor/platform/console/console.h"
#include "constructor/platform/device/device.h"
#include "constructor/programs/programs.h"
#include "constructor/state/image.h"

enum {
    STATUS_NOT_STARTED = 1,
};

/* In nanoseconds. */
enum {
    SHORTEST_POLL = 100000,
    LONGEST_POLL = 100000000,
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

/* Unless it has been stopped in a pause. */
static void give_up(struct component *component)
{
    if (component_is_built(component))
        lifecycle_stop(component, STATUS_NOT_STARTED, false);
}

/* The host names the frames of a backtrace by these lines. */
static void say_program(struct component *component)
{
    const uint32_t number = program_number(component->program);

    component->has_new_program = false;
    if (number)
        console_say("%s starts with program %u", component->name, number);
    else
        console_say("%s starts with its first program", component->name);
}

static struct component *start(struct component *component)
{
    if (component->has_new_program && !component->template->creator)
        say_program(component);
    FOR_EACH_SERVER (each, component) {
        struct component *server = &components[each->id];

        if (lifecycle_is_on_its_way(server))
            return server;
        if (server->instance.failed_to_start) {
            console_say("%s cannot start without %s", component->name, server->name);
            give_up(component);
            return NULL;
        }
        lock_pause();
    }
    if (component->state != COMPONENT_LOADED)
        return NULL;
    /* First, so that a server that restarts meanwhile reconnects it. */
    component->state = COMPONENT_STARTING;
    links_install(component);
    if (threads_start(component, component->template->stack_pages,
                      scheduling_main_core(component)) < 0 &&
        component_is_built(component)) {
        console_say("%s cannot start: its memory is too small for its stacks", component->name);
        give_up(component);
    }
    return NULL;
}

/* Servers let go of it only after its last call, and only then do its regions and pool go. */
static void reclaim(struct component *component)
{
    struct instance *instance = &component->instance;

    /* Whoever has stopped it goes first, at no less than this thread's priority. */
    job_lock(&component->stop_lock);
    janus_unlock(&component->stop_lock);
    creation_destroy_children(component);
    if (!instance->threads_have_left && !threads_recall(component)) {
        uint64_t waited = janus_now() - instance->stopped_at;

        instance->due = janus_now() + clamp(waited, SHORTEST_POLL, LONGEST_POLL);
        return;
    }
    if (!instance->threads_have_left) {
        instance->threads_have_left = true;
        departures_announce(component);
    }
    if (!creation_delete_children(component) || !departures_are_over(component))
        return;
    device_release(component);
    regions_release(component);
    loader_unload(component);

    if (instance->stopped_at - instance->loaded_at > STABLE)
        component->back_off = 0;
    component->back_off = clamp(2 * component->back_off, SHORTEST_BACK_OFF, LONGEST_BACK_OFF);
    instance->due = component->next_program ? 0 : janus_now() + component->back_off;
    component->state = COMPONENT_RESTING;
}

/* The same pool held the same program before, so only a broken plan can make this fail. */
static void restart(struct component *component)
{
    if (!component->next_program)
        console_say("%s restarts", component->name);
    if (component->instance.will_restart && lifecycle_load(component) < 0)
        lifecycle_stop(component, STATUS_NOT_STARTED, false);
}

struct component *upkeep_attend(struct component *component, uint64_t now)
{
    const struct instance *instance = &component->instance;

    if (component->state == COMPONENT_STOPPING && now >= instance->due)
        reclaim(component);
    if (component->state == COMPONENT_RESTING && !instance->will_restart)
        lifecycle_finish(component);
    if (component->state == COMPONENT_RESTING && now >= instance->due)
        restart(component);
    return component->state == COMPONENT_LOADED ? start(component) : NULL;
}
