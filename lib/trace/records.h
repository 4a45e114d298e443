/*
 * What a traced system records, and where. The records are in a PCI device's memory, which the host
 * shares: first the directory, then a buffer for each component, by id. A buffer is mapped in its
 * own component alone, and outlasts restarts.
 */
#pragma once

#include <janus/self.h>

enum {
    TRACE_PCI_DEVICE = 0x10, /* on bus 0 */
    TRACE_AREA = STACK_AREA_END,
};

/* Only the constructor maps it. */
struct trace_directory {
    uint64_t ticks_per_second; /* the constructor fills in these two, and the host the rest */
    uint64_t boot_ticks;
    uint32_t buffer_pages[MAX_COMPONENTS];
} __attribute__((aligned(PAGE_BYTES)));

enum trace_kind {
    TRACE_NOTHING,

    /* Any component's, about the active thread. */
    TRACE_CALL,   /* value: the capability slot */
    TRACE_RETURN, /* value: the status */
    TRACE_ENTER,  /* value: the export's offset in the program */
    TRACE_LEAVE,

    /* The scheduler's alone. */
    TRACE_SWITCH, /* the core goes on with that thread */
    TRACE_IDLE,
    TRACE_WAKE,       /* by the core's active thread */
    TRACE_WAIT_BREAK, /* by the scheduler itself; value: the wait's result */
    TRACE_THREAD_ADD, /* value: the id of its component */
    TRACE_THREAD_END,
    TRACE_COMPONENT_STOP, /* value: its id */
};

/* The kind is stored last, so a record that was cut short is TRACE_NOTHING. */
struct trace_record {
    uint64_t ticks;
    int32_t value;
    uint16_t thread;
    uint8_t core; /* in the scheduler's own kinds */
    uint8_t kind;
};

/* Starts a buffer, and the records follow it. */
struct trace_header {
    uint64_t count; /* with those that did not fit */
    uint64_t capacity;
};
