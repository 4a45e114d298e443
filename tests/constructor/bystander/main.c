/* Delegates a thread that was never revoked, and counts the interrupts of another, busy core. */
#include <interfaces/control.h>
#include <janus/self.h>
#include <pthread.h>
#include <stdio.h>

#include "kernel/abi/syscall.h"

enum {
    DELEGATIONS = 100,
};

static _Atomic bool is_counting, is_over;

static long interrupts(void)
{
    return kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_INTERRUPTS);
}

static void *count(void *unused)
{
    const long before = interrupts();

    is_counting = true;
    while (!is_over)
        __builtin_ia32_pause();
    printf("%ld interrupts in %d delegations\n", interrupts() - before, DELEGATIONS);
    return unused;
}

int main(void)
{
    pthread_t thread;
    bool has_failed = false;

    janus_create_threads_on(1);
    pthread_create(&thread, NULL, count, NULL);
    while (!is_counting)
        __builtin_ia32_pause();
    for (int i = 0; i < DELEGATIONS; i++)
        has_failed |= control_delegate_thread(janus_thread()) != 0;
    is_over = true;
    pthread_join(thread, NULL);
    return has_failed;
}
