/* Internal: how a native component takes upcalls, with all of its registers, and resumes. */
#pragma once

#include <janus/self.h>

/* What an upcall has interrupted. The thread resumes with whatever this holds afterwards. */
struct janus_interrupted {
    uint8_t vectors[832]; /* as xsave lays them out; without AVX, only the first 512 bytes */
    uint32_t vectors_end; /* free for a mark */
    struct upcall upcall;
} __attribute__((aligned(64)));

enum {
    /* What a function may use below its stack pointer. */
    JANUS_RED_ZONE = 128,
};

struct janus_upcall_hooks {
    /*
     * Returns the top of the stack that is to take the upcall, or 0 to stop the component. It has
     * only the context's upcall_stack, and must leave the vector registers alone.
     */
    uintptr_t (*place)(const struct upcall *);

    /*
     * Runs on that stack, with the thread pointer and the floating-point state of a new thread.
     * is_held is 1, and must be so again if this returns.
     */
    void (*handle)(struct janus_interrupted *);
};

/* For all threads, from now on. The hooks must last. */
void janus_take_upcalls(const struct janus_upcall_hooks *hooks);

/* Interrupts the running thread here, for one that finds is_pending set as it clears is_held. */
void janus_upcall_now(void);
