/* syscall, which may ask for anything. */
#include <stdarg.h>

#include "musl.h"

long(syscall)(long number, ...)
{
    long words[6];
    va_list rest;

    link_in_call(SYS_mincore);
    link_in_call(SYS_mremap);
    link_in_call(SYS_uname);
    link_in_call(SYS_kill);
    link_in_call(SYS_timer_create);
    LINK_IN(janus_start_handlers);
#define LINK_POSIX(name) link_in_call(SYS_##name);
    POSIX_LINKED_CALLS(LINK_POSIX)
    va_start(rest, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    return syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
