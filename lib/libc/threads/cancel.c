/* Cancellation points. musl's pthread_cancel sets a flag and sends a signal, which only wakes. */
#include "lib/libc/musl.h"
#include "lib/libc/thread_state.h"

hidden long __cancel(void);

/* musl's handler for that signal refers to these, but never runs. */
hidden const char __cp_begin[1], __cp_end[1], __cp_cancel[1];

hidden long __syscall_cp_asm(volatile void *request, long number, long a, long b, long c, long d,
                             long e, long f)
{
    struct thread_state *self = own_state();

    if (*(volatile int *)request)
        return __cancel();
    self->cancel_request = request;
    long result = janus_linux_call(number, a, b, c, d, e, f);
    self->cancel_request = NULL;
    return result;
}
