/* Boot: builds the system in the composer's plan, and starts it. */
#include "constructor/console.h"
#include "constructor/fault.h"
#include "constructor/free_memory.h"
#include "constructor/image.h"
#include "constructor/lifecycle.h"
#include "constructor/links.h"
#include "constructor/loader.h"
#include "constructor/regions.h"
#include "constructor/scheduling.h"
#include "constructor/spaces.h"
#include "constructor/stacks.h"
#include "constructor/supervisor.h"
#include "constructor/threads.h"
#include "constructor/trace.h"
#include "constructor/try.h"
#include "kernel/abi/fault.h"
#include "kernel/abi/syscall.h"

static void say_mode(void)
{
    const char *reason = "mpk=off";

    if (uses_gates()) {
        console_say("protection keys are on: calls and thread switches go through gates");
        return;
    }
    if (!(boot->machine & MACHINE_HAS_KEYS))
        reason = "this CPU has none";
    else if (!(boot->machine & MACHINE_HAS_AVX))
        reason = "the gates need AVX too";
    console_say("protection keys are off (%s): each component has its own page table, and calls "
                "and thread switches go through the kernel",
                reason);
}

static void say_cores(void)
{
    if (boot->core_count < plan->core_count)
        console_say("the spec has %u cores and this machine %u, so core numbers wrap around",
                    plan->core_count, boot->core_count);
    else if (boot->core_count > 1)
        console_say("running on %u of this machine's %u cores", plan->core_count, boot->core_count);
}

static void require(long status, const char *what)
{
    if (status >= 0)
        return;
    console_hold();
    if (status == KERNEL_OUT_OF_MEMORY)
        console_say_held("cannot build %s: the machine's memory, or its own, is too small", what);
    else
        console_say_held("cannot build %s: the kernel refused with -0x%lx", what, -status);
    lifecycle_halt(STATUS_FAULT);
}

/* Takes all that a component will ever need outside its pool, whether it starts now or later. */
static long reserve(const struct component *component)
{
    TRY(stacks_reserve(component));
    return regions_reserve(component);
}

void janus_libc_start(void)
{
    struct component *self = &components[CONSTRUCTOR_ID];
    struct component *scheduler = &components[SCHEDULER_ID];

    image_open();
    say_mode();
    say_cores();
    free_memory_init();
    require(loader_adopt_constructor(), self->name);
    require(fault_install_handler(), self->name);
    require(links_init(), self->name);
    require(spaces_build(), "the address spaces");
    require(trace_map_buffers(), "the trace buffers");
    FOR_EACH_COMPONENT (component, CONSTRUCTOR_ID)
        require(reserve(component), component->name);
    FOR_EACH_COMPONENT (component, SCHEDULER_ID) {
        if (component_has(component, PLAN_STARTS_AT_BOOT))
            require(lifecycle_load(component), component->name);
    }

    self->state = scheduler->state = COMPONENT_READY;
    links_install(self);
    links_install(scheduler);
    require(threads_start_scheduler(), scheduler->name);
    FOR_EACH_COMPONENT (component, SCHEDULER_ID + 1) {
        if (component->state == COMPONENT_LOADED)
            scheduling_announce(component);
    }
    supervisor_run();
}
