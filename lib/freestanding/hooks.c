/*
 * Stands in for the libc port in the scheduler and the constructor, which libc itself calls.
 * They define janus_libc_start, and use nothing else of it.
 */
#include <errno.h>
#include <janus/self.h>

__attribute__((weak)) void janus_libc_start_thread(void)
{
    janus_abort();
}

uintptr_t janus_libc_adopt_thread(void)
{
    janus_abort();
}

long janus_linux_call(long number, long a, long b, long c, long d, long e, long f)
{
    (void)number, (void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
    return -ENOSYS;
}
