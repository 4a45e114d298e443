/*
 * After SYS_UPCALLS_SET, a component takes its own faults and the interruptions of its own threads.
 * The kernel fills the thread's struct upcall, and enters the component with that address in rsp
 * and rdi. The vector registers and the FS base stay in the CPU. SYS_UPCALL_RESUME goes on from
 * whatever `state` then holds.
 */
#pragma once

#include "kernel/abi/registers.h"

enum {
    /* In `vector`, where a fault has the number of the CPU's exception. */
    UPCALL_INTERRUPTION = 0xff,
};

/* It must lie within one writable page of the component's own. */
struct upcall {
    struct registers state;
    uint64_t address; /* of a page fault */
    uint64_t fs_base; /* since not every CPU lets user mode read it */
    /* Set by the kernel, and cleared by a resume or once the component has read the rest. A fault
       meanwhile stops the component. The report is of the fault in `state`, if that holds one. */
    volatile uint8_t is_full;
    volatile uint8_t is_held;    /* the component's own */
    volatile uint8_t is_pending; /* all that an interruption sets while one of those two is set */
};
