/* The system under test is lib/posix, compiled for the host. */
#include "tests/lib/posix/host/host.h"
#undef CALL
#include "tests/lib/posix/random/calls/trace.h"

const bool system_is_fuzzed = false;

long system_call(long number, const long arguments[6])
{
    return host_call(number, arguments);
}

long system_broken_pipes(void)
{
    return host_broken_pipes;
}

void system_begin(void)
{
}

void system_end(void)
{
}
