/* Finding out what the component may do, and by which path. */
#include <errno.h>
#include <interfaces/control.h>
#include <interfaces/store.h>

#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"
#include "puppet.h"

long count_denied(uint32_t component, uint32_t thread)
{
    uint8_t status = 0;
    uint64_t bytes = 0;

    return (control_create(component) == -EPERM) + (control_destroy(component) == -EPERM) +
           (control_await_ready(component, 0) == -EPERM) +
           (control_await_gone(component, 0, &status) == -EPERM) +
           (control_revoke_thread(thread) == -EPERM) + (control_delegate_thread(thread) == -EPERM) +
           (control_free_memory(&bytes) == -EPERM);
}

/* The fewest of several tries, since another thread's calls count too. */
long kernel_calls(void)
{
    long fewest = INT32_MAX;

    for (int i = 0; i < 5; i++) {
        long before = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_CALLS);

        if (before < 0)
            return before;
        store_who();
        long calls = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_CALLS) - before;
        fewest = calls < fewest ? calls : fewest;
    }
    return fewest;
}
