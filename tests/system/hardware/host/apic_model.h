/* A local APIC and its MSRs, as strict and as weakly ordered as the manuals allow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Bits 11 and 10 of IA32_APIC_BASE. */
enum mode {
    DISABLED = 0,
    XAPIC = 2,
    X2APIC = 3,
};

enum {
    OWN_ID = 0x35,
    TICKS_PER_COUNT = 4,
    LIMITS_CPUID = 1 << 22,
};

struct apic {
    enum mode mode;
    bool is_locked; /* in x2APIC mode */
    bool has_x2apic, has_deadline, is_virtual, is_amd;
    bool has_buffered_stores; /* that other cores cannot see yet */
    bool is_in_service;
    uint32_t registers[64];
    uint32_t timer_mode; /* what a write to the deadline's MSR would find */
    unsigned sending;    /* reads until the last command has been delivered */
    uint32_t target, command;
    uint64_t now, started_at, fires_at; /* 0: never */
    uint64_t adjustment;
    uint64_t switches; /* IA32_MISC_ENABLE */
};

extern struct apic apic;
