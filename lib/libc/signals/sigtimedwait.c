/* musl makes this call through its code for cancellation, where the number is no constant. */
#include "syscall.h"

#undef __syscall_cp
#define __syscall_cp(number, set, information, timeout, bytes)                                     \
    (link_in_call(number),                                                                         \
     (__syscall_cp)(number, (long)(set), (long)(information), (long)(timeout), bytes, 0, 0))

/* Found from musl's src/internal. */
#include <../signal/sigtimedwait.c>
