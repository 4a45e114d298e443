#include "constructor/backtrace.h"

#include "constructor/console.h"
#include "constructor/spaces.h"
#include "kernel/abi/syscall.h"

enum {
    MAX_FRAMES = 24,
    CALL_OPCODE = 0xe8,
    CALL_BYTES = 5,
};

static void say_place(const struct component *component, uint64_t ip)
{
    const struct component *owner = spaces_owner(component, ip);

    if (owner)
        console_say_held("  at %s+0x%lx", owner->name, ip - owner->base);
    else
        console_say_held("  at 0x%lx%s", ip, is_in_gates(ip) ? " in a gate" : "");
}

/* Only the component's own memory: its frame pointers must not make us print another's. */
static bool read_bytes(const struct component *component, uint64_t address, unsigned count,
                       uint64_t *value)
{
    *value = 0;
    for (uint64_t at = address + count; at-- != address;) {
        if (at >> KEY_SHIFT != component->plan->key)
            return false;
        long word = kernel_call(SYS_PAGE_TABLE_READ, component->page_table, at & ~3ULL);
        if (word < 0)
            return false;
        *value = *value << 8 | (uint8_t)(word >> 8 * (at & 3));
    }
    return true;
}

/* How far `ip` lies into the function that was called from just before `back`, or UINT64_MAX. */
static uint64_t depth_in_callee(const struct component *component, uint64_t back, uint64_t ip)
{
    uint64_t call = 0;

    if (!read_bytes(component, back - CALL_BYTES, CALL_BYTES, &call) ||
        (uint8_t)call != CALL_OPCODE)
        return UINT64_MAX;
    uint64_t callee = back + (int32_t)(call >> 8);
    return callee <= ip ? ip - callee : UINT64_MAX;
}

/* A function that needs no frame makes none. Its return address is then on top of the stack. */
static void say_caller_if_frameless(const struct component *component, uint64_t ip, uint64_t sp,
                                    uint64_t frame)
{
    uint64_t top = 0;
    uint64_t framed = 0;

    read_bytes(component, frame + sizeof frame, sizeof framed, &framed);
    if (read_bytes(component, sp, sizeof top, &top) &&
        depth_in_callee(component, top, ip) < depth_in_callee(component, framed, ip))
        say_place(component, top);
}

void backtrace_say(const struct component *component, uint64_t ip, uint64_t sp, uint64_t frame)
{
    say_place(component, ip);
    say_caller_if_frameless(component, ip, sp, frame);
    for (int i = 1; i < MAX_FRAMES; i++) {
        if (!read_bytes(component, frame + sizeof frame, sizeof ip, &ip) || !ip ||
            !read_bytes(component, frame, sizeof frame, &frame))
            return;
        say_place(component, ip);
    }
}
