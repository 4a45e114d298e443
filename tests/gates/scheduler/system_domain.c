/* With direct dispatch a scheduler can read and write the system domain. */
#include <errno.h>
#include <interfaces/insider.h>

#include "components/sched/core/core.h"
#include "kernel/abi/syscall.h"

enum {
    MAX_RANGES = 64,
};

static struct range {
    const volatile uint64_t *words;
    uint64_t count;
    uint64_t digest;
} ranges[MAX_RANGES];

static uint32_t range_count;

static uint64_t digest(const struct range *range)
{
    uint64_t sum = 0;

    for (uint64_t i = 0; i < range->count; i++)
        sum = (sum ^ sum >> 32) * 0x9e3779b97f4a7c15 + range->words[i];
    return sum;
}

long serve_insider_watch(uint64_t address, uint64_t bytes)
{
    if (range_count == MAX_RANGES)
        return -ENOSPC;
    struct range *range = &ranges[range_count++];

    *range = (struct range){(const uint64_t *)address, bytes / sizeof *range->words, 0};
    range->digest = digest(range);
    return 0;
}

long serve_insider_audit(uint32_t count)
{
    for (uint32_t i = 0; i < count && i < range_count; i++) {
        if (digest(&ranges[i]) != ranges[i].digest)
            return (long)ranges[i].words;
    }
    return 0;
}

long serve_insider_corrupt(uint64_t address, uint64_t value, uint32_t bytes, uint32_t then)
{
    struct thread *self = then == INSIDER_AWAIT_INTERRUPT ? core_enter() : NULL;

    if (self)
        kernel_call(SYS_TIMER_SET, SLOT_TIMER, janus_ticks_at(janus_now() + 10000));
    if (bytes == sizeof(uint32_t))
        *(volatile uint32_t *)address = value;
    else
        *(volatile uint64_t *)address = value;
    if (then == INSIDER_SYSTEM_CALL)
        kernel_call(SYS_COUNTER_READ);
    if (self) {
        while (!self->core->events->pending)
            continue;
        core_leave(self);
    }
    return 0;
}
