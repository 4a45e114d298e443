#include "unit.h"

#include <janus.h>
#include <string.h>

#include "machine.h"
#include "tests/lib/libc/check.h"

enum {
    SETS_ROOT = 1 << 30,
    LASTING = TRANSLATES | USES_QUEUE | REMAPS_INTERRUPTS,
    /* Nobody writes these two, so they show whether a register has been written since. */
    NO_COMMAND = UINT32_MAX,
    COMPLETED = 1U << 31 | 1,
};

_Static_assert(offsetof(struct unit, completion_control) == 0xa0, "the registers' offsets");

struct unit unit = {
    .capabilities = WALKS_4_LEVELS,
    .extended = HAS_QUEUE | PASSES_THROUGH,
    .command = NO_COMMAND,
};

static uint64_t cached[FRAMES][512];
static uint64_t root_table;
static uint64_t queue; /* 0 while it is firmware's, or off */
static uint64_t queue_head;

static uint64_t frame_of(uint64_t entry)
{
    uint64_t frame = (entry - FIRST_FRAME_ADDRESS) / 4096;

    CHECK(frame < FRAMES);
    return frame;
}

static void obey(uint32_t command)
{
    uint32_t changes = ((command ^ unit.status) & LASTING) | (command & SETS_ROOT);

    CHECK(__builtin_popcount(changes) <= 1);
    if (changes & SETS_ROOT)
        root_table = unit.root_table;
    if (changes & USES_QUEUE) {
        queue = command & USES_QUEUE ? unit.queue_address : 0;
        queue_head = 0;
    }
    unit.status = (unit.status & SETS_ROOT) | command;
}

static void run_queue(void)
{
    for (; queue && queue_head != unit.queue_tail; queue_head = (queue_head + 16) % 4096) {
        uint64_t type = frames[frame_of(queue)][queue_head / 8] & 15;

        CHECK(type == 1 || type == 2 || type == 5);
        if (type == 2)
            memcpy(cached, frames, sizeof cached);
        if (type == 5)
            unit.completion_status = COMPLETED;
    }
}

uint64_t janus_now(void)
{
    static uint64_t now;

    if (unit.command != NO_COMMAND)
        obey(unit.command);
    unit.command = NO_COMMAND;
    if (unit.completion_status != COMPLETED)
        unit.completion_status = 0;
    run_queue();
    return now += 1000000;
}

static enum outcome walk(uint64_t entry, uint64_t levels, uint64_t address)
{
    if (address >> (12 + 9 * levels))
        return BLOCKED;
    while (levels--) {
        entry = cached[frame_of(entry)][address >> (12 + 9 * levels) & 511];
        if ((entry & 3) != 3)
            return BLOCKED;
        /* Anywhere else the bit for snooping is reserved. */
        CHECK(!(entry & 1 << 11) || (levels == 0 && unit.extended & FORCES_SNOOPING));
    }
    CHECK(entry / 4096 == address / 4096);
    return entry & 1 << 11 ? PASSED_AND_SNOOPED : PASSED;
}

enum outcome unit_dma(uint32_t function, uint64_t address)
{
    if (unit.protected_memory)
        return BLOCKED;
    if (!(unit.status & TRANSLATES))
        return PASSED;
    if (!root_table)
        return BLOCKED; /* by firmware's tables */

    uint64_t bus = cached[frame_of(root_table)][2UL * (function >> 8)];
    if (!(bus & 1))
        return BLOCKED;
    const uint64_t *context = &cached[frame_of(bus)][2UL * (function & 0xff)];
    if (!(context[0] & 1))
        return BLOCKED;

    uint64_t levels = (context[1] & 7) + 2;
    uint64_t widths = unit.capabilities >> 8 & 0x1f;
    CHECK(widths >> (levels - 2) & 1);
    if ((context[0] >> 2 & 3) == 0)
        return walk(context[0], levels, address);
    /* A context that passes through must name the largest width. */
    CHECK((context[0] >> 2 & 3) == 2 && unit.extended & PASSES_THROUGH);
    CHECK(widths >> (levels - 2) == 1);
    return PASSED;
}
