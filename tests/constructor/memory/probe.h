/* Finds out whether an access faults. One thread at a time. */
#pragma once

#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static sigjmp_buf after_fault;

static void leave_fault(int signal)
{
    siglongjmp(after_fault, signal);
}

static inline void catch_faults(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave_fault, .sa_flags = SA_NODEFER},
              NULL);
}

static inline bool faults(volatile uint64_t *word, bool writes)
{
    if (sigsetjmp(after_fault, false))
        return true;
    if (writes)
        __atomic_fetch_add(word, 0, __ATOMIC_SEQ_CST);
    else
        (void)*word;
    return false;
}
