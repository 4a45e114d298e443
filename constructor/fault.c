#include "constructor/fault.h"

#include <janus/call.h>

#include "constructor/backtrace.h"
#include "constructor/build/spaces.h"
#include "constructor/lifecycle.h"
#include "constructor/memory/mappings.h"
#include "constructor/platform/console/console.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"
#include "kernel/abi/fault.h"

enum {
    NULL_POINTER_REACH = 1 << 20,
};

struct fault {
    const struct component *component;
    uint32_t cause;
    uint32_t error;
    uint64_t address;
    uint64_t ip;
    uint64_t sp;
};

static const char *const causes[FAULT_CAUSE_COUNT] = {
    [FAULT_DIVIDE] = "division by zero, or overflow in a division",
    [FAULT_DEBUG] = "debug trap",
    [FAULT_BREAKPOINT] = "breakpoint",
    [FAULT_INVALID_OPCODE] = "invalid instruction",
    [FAULT_STACK_SEGMENT] = "non-canonical address on the stack",
    [FAULT_PROTECTION] = "general protection: a privileged instruction, or a malformed address",
    [FAULT_X87] = "x87 floating-point exception",
    [FAULT_SIMD] = "floating-point exception",
    [FAULT_ABORT] = "abort",
    [FAULT_BAD_RETURN] = "a return that answers no call",
    [FAULT_UPCALL] = "an upcall that could not be delivered or resumed",
};

static const char *why_refused(const struct fault *fault)
{
    uint64_t offset = fault->address - fault->component->base;

    if (fault->error & PAGE_FAULT_KEY)
        return "denied by its protection key";
    if (fault->error & PAGE_FAULT_PRESENT)
        return "denied by the page table";
    if (fault->address < NULL_POINTER_REACH)
        return "null pointer";
    /* A frame is touched a page at a time, and a pthread's stack lies in the heap area. */
    bool is_by_sp = fault->address - fault->sp + PAGE_BYTES <= 2ULL * PAGE_BYTES;
    return is_by_sp || (offset >= STACK_AREA && offset < REGION_AREA) ? "stack overflow"
                                                                      : "not mapped";
}

static void say_cause(const struct fault *fault)
{
    const char *name = fault->component->name;
    const char *cause = fault->cause < FAULT_CAUSE_COUNT ? causes[fault->cause] : NULL;

    if (fault->cause == FAULT_PAGE) {
        const struct component *owner = spaces_owner(fault->component, fault->address);
        bool is_foreign = owner && owner != fault->component;
        const char *access = fault->error & PAGE_FAULT_WRITE ? "write to" : "read of";

        console_report("%s: fault: %s 0x%lx%s%s: %s (thread %u)", name,
                       fault->error & PAGE_FAULT_FETCH ? "jump to" : access, fault->address,
                       is_foreign ? " in " : "", is_foreign ? owner->name : "", why_refused(fault),
                       janus_thread());
        return;
    }
    if (fault->cause == FAULT_INVALID_OPCODE && is_in_gates(fault->component, fault->ip))
        cause = "a gate's check failed";
    console_report("%s: fault: %s (thread %u)", name, cause ? cause : "CPU exception",
                   janus_thread());
}

JANUS_EXPORT(fault_handler)
{
    struct component *component = calling_component();
    const struct fault fault = {component, (uint8_t)a, (uint8_t)(a >> FAULT_ERROR_SHIFT),
                                b,         c,          a >> FAULT_SP_SHIFT};
    /* Without a scheduler nobody can wait for a lock, or run again to release one. */
    bool is_fatal = component_id(component) == SCHEDULER_ID;

    if (is_fatal) {
        console_seize();
    } else {
        guard_enter();
        console_begin_report();
    }
    say_cause(&fault);
    backtrace_say(component, fault.ip, fault.sp, d);
    if (is_fatal)
        lifecycle_halt(STATUS_FAULT);
    console_end_report();
    if (component_has(component, PLAN_ON_FAULT_HALT)) {
        console_close();
        lifecycle_halt(STATUS_FAULT);
    }

    if (lock_for_caller()) {
        lifecycle_stop(component, STATUS_FAULT, component_has(component, PLAN_ON_FAULT_RESTART));
        unlock_with(0);
    }
    guard_leave();
    JANUS_REPLY(0, 0, 0);
}

long fault_install_handler(void)
{
    TRY(kernel_call(SYS_ENDPOINT_CREATE, BOOT_SLOT_COMPONENT, BOOT_SLOT_CAPABILITY_TABLE,
                    SLOT_SPARE, 0, (uint64_t)janus_export_fault_handler));
    TRY(kernel_call(SYS_CORE_SET_FAULT_HANDLER, BOOT_SLOT_CORE, SLOT_SPARE));
    return kernel_call(SYS_CAPABILITY_DELETE, BOOT_SLOT_CAPABILITY_TABLE, SLOT_SPARE);
}
