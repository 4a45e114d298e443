#include "constructor/lifecycle.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/sched_admin.h>
#include <interfaces/system.h>

#include "constructor/console.h"
#include "constructor/image.h"
#include "constructor/threads.h"
#include "kernel/abi/syscall.h"

enum {
    STATUS_NOT_STARTED = 1,
};

static _Atomic uint32_t mains_left;

/* The first failure, of a main or of a component that never became ready. */
static _Atomic uint8_t system_status;

void lifecycle_halt(uint8_t status)
{
    console_say_held("the system has ended with status %u", status);
    kernel_call(SYS_CORE_HALT, BOOT_SLOT_CORE, status);
    __builtin_trap();
}

static _Noreturn void end_system(void)
{
    console_hold();
    lifecycle_halt(system_status);
}

static void note_status(uint8_t status)
{
    uint8_t none = 0;

    atomic_compare_exchange_strong(&system_status, &none, status);
}

static void end_main(struct component *component, uint8_t status)
{
    if (!(component->plan->flags & PLAN_HAS_MAIN) ||
        atomic_exchange(&component->main_has_ended, true))
        return;
    note_status(status);
    if (--mains_left == 0)
        end_system();
}

void lifecycle_stopped(struct component *component, uint8_t status)
{
    if (!component->is_ready)
        note_status(status);
    component->has_stopped = true;
    end_main(component, status);
    sched_admin_component_stopped(component->identity);
    sched_wake(BOOT_THREAD_ID);
}

static void stop(struct component *component, uint8_t status)
{
    /* It fails if another thread's exit or fault came first. */
    if (kernel_call(SYS_COMPONENT_STOP, component->capability) < 0)
        return;
    if (status)
        console_say("%s has ended with status %u", component->name, status);
    lifecycle_stopped(component, status);
}

static bool becomes_ready(const struct component *component)
{
    while (!component->is_ready && !component->has_stopped)
        sched_block(JANUS_FOREVER);
    return component->is_ready;
}

static bool start(struct component *component)
{
    for (uint32_t i = 0; i < component->plan->link_count; i++) {
        const struct component *server = &components[image_links(component)[i].server];

        if (!becomes_ready(server)) {
            console_say("%s cannot start without %s", component->name, server->name);
            return false;
        }
    }
    long thread = threads_start(component, component->plan->stack_pages, 0);
    if (thread < 0)
        console_say("%s cannot start: %s", component->name,
                    thread == -ENOMEM ? "its memory is too small for its stacks; raise `memory`"
                                      : "there are too many threads");
    return thread >= 0;
}

void lifecycle_start_all(void)
{
    components[CONSTRUCTOR_ID].is_ready = components[SCHEDULER_ID].is_ready = true;
    FOR_EACH_COMPONENT (component, SCHEDULER_ID + 1)
        mains_left += !!(component->plan->flags & PLAN_HAS_MAIN);
    bool has_main = mains_left;

    FOR_EACH_COMPONENT (component, SCHEDULER_ID + 1) {
        if (!start(component))
            stop(component, STATUS_NOT_STARTED);
    }
    while (has_main)
        sched_block(JANUS_FOREVER);
    FOR_EACH_COMPONENT (component, SCHEDULER_ID + 1)
        becomes_ready(component);
    end_system();
}

long serve_system_ready(void)
{
    if (!atomic_exchange(&calling_component()->is_ready, true))
        sched_wake(BOOT_THREAD_ID);
    return 0;
}

long serve_system_main_ended(void)
{
    end_main(calling_component(), 0);
    return 0;
}

/* The return finds the caller stopped, so the thread ends or goes back to an earlier caller. */
long serve_system_exit(int32_t status)
{
    /* A status has eight bits, but no failure may turn into a success. */
    stop(calling_component(), status && !(uint8_t)status ? 1 : (uint8_t)status);
    return 0;
}
