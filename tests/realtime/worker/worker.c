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
