/*
 * Takes the place of musl's header. The thread pointer comes from the thread's context and not
 * from FS, so that only programs with thread-local variables pay for FS at each crossing.
 */
#pragma once

#include <janus/self.h>

static inline uintptr_t __get_tp(void)
{
    uintptr_t pointer = janus_context()->thread_pointer;

    return __builtin_expect(pointer != 0, 1) ? pointer : janus_libc_adopt_thread();
}

#define MC_PC gregs[REG_RIP]
