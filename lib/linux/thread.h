/* The program's one thread, which the library OS serves on stacks of its own. */
#pragma once

#include <janus/self.h>

enum {
    FAULT_STACK_BYTES = 16 << 10,
    /* x87, SSE and AVX: all that the kernel enables. */
    VECTOR_STATE_PARTS = 7,
    VECTOR_STATE_BYTES = 832,
};

/* As xsave lays them out. Our own code uses these registers, and calls clear them. */
struct saved_vectors {
    uint16_t x87_control;
    uint8_t x87_status[22];
    uint32_t mxcsr;
    uint8_t rest[VECTOR_STATE_BYTES - 28];
} __attribute__((aligned(64)));

/* System calls are served on the stack below it. A fault can come during one. */
struct linux_thread {
    struct saved_vectors in_call;
    uint64_t fs_base; /* the program's, during a call */
    char fault_stack[FAULT_STACK_BYTES];
    struct saved_vectors in_fault;
};

/* From now on the flat space is paged. `thread` must lie on the running thread's stack. */
void thread_prepare(struct linux_thread *thread);

/* Starts the program. The stack below `thread` is given up. */
_Noreturn void thread_start(struct linux_thread *thread, uint64_t ip, uint64_t sp);

/* For entry.asm: returns if the thread can go on. */
void thread_handle_upcall(const struct upcall *upcall);
