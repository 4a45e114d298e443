/* From a call's number to its code and its name. */
#include <stddef.h>

#include "lib/linux/call_list.h"
#include "lib/linux/calls.h"
#include "lib/posix/call_list.h"

enum {
    CALL_NUMBERS = 512,
};

#define ALL_CALLS(X) POSIX_BASIC_CALLS(X) POSIX_LINKED_CALLS(X) LINUX_CALLS(X)

#define DECLARE(name)                                                                              \
    extern const struct posix_call posix_call_##name __attribute__((visibility("hidden")));
ALL_CALLS(DECLARE)

/* Neither of these has pointers, which each instance would have to relocate in a copy of its own.
 */

long linux_call(long number, long a, long b, long c, long d, long e, long f)
{
    const struct posix_call *call;

#define CHOOSE(name)                                                                               \
    case SYS_##name:                                                                               \
        call = &posix_call_##name;                                                                 \
        break;
    switch (number) {
        ALL_CALLS(CHOOSE)
    default:
        return -ENOSYS;
    }
    return call->serve(a, b, c, d, e, f);
}

const char *linux_call_name(long number)
{
    static const char names[CALL_NUMBERS][32] = {
#include <bits/syscall_names.h>
    };

    return (unsigned long)number < CALL_NUMBERS && names[number][0] ? names[number] : NULL;
}
