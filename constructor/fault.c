#include "constructor/fault.h"

#include <janus/call.h>

#include "constructor/console.h"
#include "constructor/image.h"
#include "constructor/lifecycle.h"
#include "constructor/memory.h"
#include "constructor/spaces.h"
#include "kernel/abi/fault.h"

enum {
    BACKTRACE_FRAMES = 24,
    NULL_POINTER_REACH = 1 << 20,
};

struct fault {
    const struct component *component;
    uint32_t cause;
    uint32_t error;
    uint64_t address;
    uint64_t ip;
    uint64_t frame_pointer;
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
};

/* Whose address it is from where the component stands, or NULL. */
static const struct component *owner_of(const struct component *component, uint64_t address)
{
    FOR_EACH_COMPONENT (other, SCHEDULER_ID) {
        if (address >> KEY_SHIFT == other->plan->key && spaces_contain(component, other))
            return other;
    }
    return NULL;
}

static bool is_in_gates(uint64_t address)
{
    return address - GATES_ADDRESS < PAGE_BYTES;
}

static const char *why_refused(const struct fault *fault)
{
    uint64_t offset = fault->address - fault->component->base;

    if (fault->error & PAGE_FAULT_KEY)
        return "denied by its protection key";
    if (fault->error & PAGE_FAULT_PRESENT)
        return "denied by the page table";
    if (fault->address < NULL_POINTER_REACH)
        return "null pointer";
    return offset >= STACK_AREA && offset < REGION_AREA ? "stack overflow" : "not mapped";
}

static void say_cause(const struct fault *fault)
{
    const char *name = fault->component->name;
    const char *cause = fault->cause < FAULT_CAUSE_COUNT ? causes[fault->cause] : NULL;

    if (fault->cause == FAULT_PAGE) {
        const struct component *owner = owner_of(fault->component, fault->address);
        bool is_foreign = owner && owner != fault->component;
        const char *access = fault->error & PAGE_FAULT_WRITE ? "write to" : "read of";

        console_say_held("%s: fault: %s 0x%lx%s%s: %s (thread %u)", name,
                         fault->error & PAGE_FAULT_FETCH ? "jump to" : access, fault->address,
                         is_foreign ? " in " : "", is_foreign ? owner->name : "",
                         why_refused(fault), janus_thread());
        return;
    }
    if (fault->cause == FAULT_INVALID_OPCODE && is_in_gates(fault->ip))
        cause = "a gate's check failed";
    console_say_held("%s: fault: %s (thread %u)", name, cause ? cause : "CPU exception",
                     janus_thread());
}

static void say_place(const struct component *component, uint64_t ip)
{
    const struct component *owner = owner_of(component, ip);

    if (owner)
        console_say_held("  at %s+0x%lx", owner->name, ip - owner->base);
    else
        console_say_held("  at 0x%lx%s", ip, is_in_gates(ip) ? " in a gate" : "");
}

/* Only the component's own memory: its frame pointers must not make us print another's. */
static bool read_word(const struct component *component, uint64_t address, uint64_t *word)
{
    if (address % sizeof *word || address >> KEY_SHIFT != component->plan->key)
        return false;
    long low = kernel_call(SYS_PAGE_TABLE_READ, component->page_table, address);
    long high = kernel_call(SYS_PAGE_TABLE_READ, component->page_table, address + 4);
    *word = (uint64_t)high << 32 | (uint32_t)low;
    return low >= 0 && high >= 0;
}

static void say_backtrace(const struct fault *fault)
{
    uint64_t frame = fault->frame_pointer;
    uint64_t ip = fault->ip;

    for (int i = 0; i < BACKTRACE_FRAMES && ip; i++) {
        say_place(fault->component, ip);
        if (!read_word(fault->component, frame + sizeof frame, &ip) ||
            !read_word(fault->component, frame, &frame))
            return;
    }
}

JANUS_EXPORT(fault_handler)
{
    struct component *component = calling_component();
    const struct fault fault = {component, (uint32_t)a, a >> 32, b, c, d};
    /* Without a scheduler nobody can wait for a lock, or run again to release one. */
    bool is_fatal = component_id(component) == SCHEDULER_ID;

    if (!is_fatal)
        console_hold();
    say_cause(&fault);
    say_backtrace(&fault);
    if (is_fatal)
        lifecycle_halt(STATUS_FAULT);
    console_release();

    lifecycle_stopped(component, STATUS_FAULT);
    *second = 0;
    return (struct janus_reply){0};
}

long fault_install_handler(void)
{
    uint32_t slot = slot_allocate();
    long status = kernel_call(SYS_ENDPOINT_CREATE, BOOT_SLOT_COMPONENT, slot,
                              (uint64_t)janus_export_fault_handler);

    return status < 0 ? status : kernel_call(SYS_CORE_SET_FAULT_HANDLER, BOOT_SLOT_CORE, slot);
}
