/* The signals that stand for the CPU's exceptions, as on Linux. */
#pragma once

#include <janus/upcall.h>
#include <signal.h>

#include "kernel/abi/fault.h"

static inline int signal_for_fault(uint64_t vector)
{
    switch (vector) {
    case FAULT_DIVIDE:
    case FAULT_X87:
    case FAULT_SIMD:
        return SIGFPE;
    case FAULT_DEBUG:
    case FAULT_BREAKPOINT:
        return SIGTRAP;
    case FAULT_INVALID_OPCODE:
        return SIGILL;
    case FAULT_STACK_SEGMENT:
        return SIGBUS;
    default:
        return SIGSEGV;
    }
}

/* Needs a hold. */
siginfo_t janus_describe_fault(const struct janus_interrupted *interrupted);
