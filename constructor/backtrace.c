#include "constructor/backtrace.h"

#include "constructor/build/spaces.h"
#include "constructor/memory/mappings.h"
#include "constructor/platform/console/console.h"

enum {
    MAX_FRAMES = 24,
    CALL_OPCODE = 0xe8,
    CALL_BYTES = 5,
    INDIRECT_CALL = 0x10ff, /* FF /2 */
    INDIRECT_CALL_MASK = 0x38ff,
    STACK_ALIGNMENT = 16,
};

static void say_place(const struct component *component, uint64_t ip)
{
    const struct component *owner = spaces_owner(component, ip);

    if (owner)
        console_report("  at %s+0x%lx", owner->name, ip - owner->base);
    else
        console_report("  at 0x%lx%s", ip, is_in_gates(component, ip) ? " in a gate" : "");
}

/* Only the component's own memory: its frame pointers must not make us print another's. */
static bool read_bytes(const struct component *component, uint64_t address, unsigned count,
                       uint64_t *value)
{
    *value = 0;
    return address >> KEY_SHIFT == component->plan->key &&
           (address + count - 1) >> KEY_SHIFT == component->plan->key &&
           memory_read(value, component, address - component->base, count);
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

/* Whether a call instruction seems to end just before `back`. */
static bool follows_call(const struct component *component, uint64_t back)
{
    uint64_t code = 0;

    if (back - component->base > (uint64_t)component->program->shape.text_pages * PAGE_BYTES ||
        !read_bytes(component, back - sizeof code, sizeof code, &code))
        return false;
    for (unsigned bytes = 2; bytes < sizeof code; bytes++) {
        uint64_t start = code >> 8 * (sizeof code - bytes);

        if (bytes == CALL_BYTES ? (uint8_t)start == CALL_OPCODE
                                : (start & INDIRECT_CALL_MASK) == INDIRECT_CALL)
            return true;
    }
    return false;
}

/*
 * A function that needs no frame makes none, and its return address is then on top of the stack.
 * Returns that, or 0. A stale address can lie there too, so we want a second sign: the stack is
 * aligned as just after a call, or that call leads nearer to `ip` than the frame's does.
 */
static uint64_t caller_if_frameless(const struct component *component, uint64_t ip, uint64_t sp,
                                    uint64_t frame)
{
    uint64_t top = 0;
    uint64_t framed = 0;

    read_bytes(component, frame + sizeof frame, sizeof framed, &framed);
    if (!read_bytes(component, sp, sizeof top, &top) || !follows_call(component, top))
        return 0;
    if (sp % STACK_ALIGNMENT == sizeof top)
        return top;
    return depth_in_callee(component, top, ip) < depth_in_callee(component, framed, ip) ? top : 0;
}

void backtrace_say(const struct component *component, uint64_t ip, uint64_t sp, uint64_t frame)
{
    uint64_t caller = caller_if_frameless(component, ip, sp, frame);

    say_place(component, ip);
    if (caller)
        say_place(component, caller);
    for (int said = caller ? 2 : 1; said < MAX_FRAMES; said++) {
        if (!read_bytes(component, frame + sizeof frame, sizeof ip, &ip) || !ip ||
            !read_bytes(component, frame, sizeof frame, &frame))
            return;
        say_place(component, ip);
    }
}
