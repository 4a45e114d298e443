#include <interfaces/sched.h>
#include <interfaces/stranger.h>

long serve_stranger_wake(uint32_t thread)
{
    return sched_wake(thread);
}

long serve_stranger_block(uint64_t deadline)
{
    return sched_block(deadline);
}
