/*
 * A fault that the active component does not take as an upcall stops it. The thread then calls the
 * fault handler on that component's behalf, with the arguments: cause, error code and rsp in one
 * word; address; rip; rbp.
 */
#pragma once

enum {
    FAULT_ERROR_SHIFT = 8,
    FAULT_SP_SHIFT = 16,
};

/* Causes below 32 are the CPU's exception vectors. */
enum fault_cause {
    FAULT_DIVIDE = 0,
    FAULT_DEBUG = 1,
    FAULT_BREAKPOINT = 3,
    FAULT_INVALID_OPCODE = 6,
    FAULT_STACK_SEGMENT = 12,
    FAULT_PROTECTION = 13,
    FAULT_PAGE = 14,
    FAULT_X87 = 16,
    FAULT_SIMD = 19,
    FAULT_ABORT = 32,
    FAULT_BAD_RETURN,
    FAULT_UPCALL,
    FAULT_CAUSE_COUNT,
};

/* The error code of a page fault. */
enum {
    PAGE_FAULT_PRESENT = 1 << 0,
    PAGE_FAULT_WRITE = 1 << 1,
    PAGE_FAULT_FETCH = 1 << 4,
    PAGE_FAULT_KEY = 1 << 5,
};

/* The system's status after a fault that ends it, and that of a main that a fault ended. */
enum {
    STATUS_FAULT = 70,
};
