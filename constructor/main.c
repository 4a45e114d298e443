/* Boot: builds the system in the composer's plan, and starts it. */
#include <interfaces/sched_admin.h>

#include "constructor/build/files.h"
#include "constructor/build/links.h"
#include "constructor/build/loader.h"
#include "constructor/build/scheduling.h"
#include "constructor/build/spaces.h"
#include "constructor/build/threads.h"
#include "constructor/creation.h"
#include "constructor/fault.h"
#include "constructor/greeting.h"
#include "constructor/lifecycle.h"
#include "constructor/memory/regions.h"
#include "constructor/memory/stacks.h"
#include "constructor/platform/console/console.h"
#include "constructor/platform/console/journal.h"
#include "constructor/platform/console/output.h"
#include "constructor/platform/console/screen.h"
#include "constructor/platform/device/device.h"
#include "constructor/platform/entropy.h"
#include "constructor/platform/iommu/faults.h"
#include "constructor/platform/options.h"
#include "constructor/platform/pci.h"
#include "constructor/platform/power.h"
#include "constructor/platform/shared_date.h"
#include "constructor/platform/trace.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"
#include "constructor/supervisor.h"
#include "constructor/update.h"
#include "kernel/abi/fault.h"
#include "kernel/abi/syscall.h"

static void require(long status, const char *what)
{
    if (status >= 0)
        return;
    console_close();
    if (status == KERNEL_OUT_OF_MEMORY)
        console_report("cannot build %s: the machine's memory, or its own, is too small", what);
    else
        console_report("cannot build %s: the kernel refused with -0x%lx", what, -status);
    lifecycle_halt(STATUS_FAULT);
}

/* Takes all that a component will ever need outside its pool, whether it starts now or later. */
static long reserve(const struct component *component)
{
    TRY(stacks_reserve(component, component->first_thread, component->template->thread_limit));
    TRY(files_reserve(component));
    return regions_reserve(component);
}

void janus_libc_start(void)
{
    image_open();
    struct component *self = &components[CONSTRUCTOR_ID];
    struct component *scheduler = &components[SCHEDULER_ID];

    janus_lock(&constructor_lock);
    pci_find_segments();
    device_silence_all();
    screen_open();
    require(journal_open(), "the console's journal");
    greeting_say();
    options_check();
    if (!entropy_gather())
        console_say("this machine has no rdrand and its timing never varies, so its random numbers "
                    "can be foreseen");
    power_prepare();
    supervisors_assign();
    require(loader_adopt_constructor(supervisors_pages()), self->name);
    require(shared_date_open(), self->name);
    require(fault_install_handler(), self->name);
    require(links_init(), self->name);
    require(spaces_build(), "the address spaces");
    require(trace_map_buffers(), "the trace buffers");
    FOR_EACH_COMPONENT (component, SCHEDULER_ID)
        require(loader_create_pool(component), component->name);
    FOR_EACH_COMPONENT (component, CONSTRUCTOR_ID)
        require(reserve(component), component->name);
    require(creation_reserve(), "the templates");
    FOR_EACH_COMPONENT (component, SCHEDULER_ID) {
        if (component_has(component, PLAN_STARTS_AT_BOOT))
            require(lifecycle_load(component), component->name);
    }

    self->state = scheduler->state = COMPONENT_READY;
    links_install(self);
    links_install(scheduler);
    require(threads_start_scheduler(), scheduler->name);
    sched_admin_brief_lock(0, (uintptr_t)&constructor_lock);
    sched_admin_brief_lock(1, output_lock_address());
    FOR_EACH_COMPONENT (component, SCHEDULER_ID + 1) {
        if (component->state == COMPONENT_LOADED)
            scheduling_announce(component);
    }
    require(supervisors_start(), self->name);
    require(update_start(), self->name);
    lifecycle_end_if_settled();
    janus_unlock(&constructor_lock);
    iommu_faults_watch(supervisor_alert);
}
