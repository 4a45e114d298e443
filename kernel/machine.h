/* What boot found out about the machine. It does not change afterwards. */
#pragma once

#include <stdbool.h>

#include "gates/convention.h"
#include "kernel/abi/boot.h"

enum {
    MAX_RAM_RANGES = 128,
};

struct ram_range {
    uint64_t start;
    uint64_t end;
};

struct machine {
    uint32_t features; /* enum machine_feature */
    uint64_t ticks_per_second;
    uint64_t frame_limit; /* of the physical addresses that the CPU has */
    uint64_t apic_frame;
    uint32_t core_count; /* as the firmware lists them */
    uint32_t apic_ids[MAX_CORES];
    unsigned ram_count;
    struct ram_range ram[MAX_RAM_RANGES]; /* in order, and none touches the next */
    struct findings found;
};

extern struct machine machine;

static inline bool machine_has(enum machine_feature feature)
{
    return __builtin_expect((machine.features & feature) != 0, 1);
}

static inline bool machine_has_turned_off(const char *option)
{
    return option_is(machine.found.options, option, "off");
}

/* Whether these frames exist and are neither RAM nor the kernel's own interrupt controller. */
bool machine_is_device_memory(uint64_t frame, uint64_t pages);
