/* Boot: builds the system in the composer's plan, and starts it. */
#include "constructor/console.h"
#include "constructor/fault.h"
#include "constructor/image.h"
#include "constructor/lifecycle.h"
#include "constructor/loader.h"
#include "constructor/spaces.h"
#include "constructor/threads.h"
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

void janus_libc_start(void)
{
    image_open();
    say_mode();
    require(loader_adopt_constructor(), "the constructor");
    require(fault_install_handler(), "the fault handler");
    FOR_EACH_COMPONENT (component, SCHEDULER_ID)
        require(loader_create(component), component->name);
    require(spaces_split(), "the address spaces");
    FOR_EACH_COMPONENT (component, CONSTRUCTOR_ID)
        require(loader_link(component), component->name);
    require(threads_start_scheduler(), components[SCHEDULER_ID].name);
    lifecycle_start_all();
}
