#include <interfaces/l4ipc.h>
#include <interfaces/labour.h>
#include <janus/lock.h>

#include "../scene.h"

static struct janus_lock lock;

long serve_labour_work(uint64_t nanoseconds)
{
    work(nanoseconds);
    return 0;
}

long serve_labour_work_under_lock(uint64_t nanoseconds)
{
    janus_lock(&lock);
    work(nanoseconds);
    janus_unlock(&lock);
    return 0;
}

long serve_labour_set_priority(uint32_t priority)
{
    return sched_set_priority(janus_thread(), priority);
}

long serve_labour_impersonate(bool waits)
{
    uint64_t word = 0;

    return waits ? l4ipc_reply_and_wait(0, 0, &word, &word) : l4ipc_reply(0, 0);
}
