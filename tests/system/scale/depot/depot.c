#include <errno.h>
#include <interfaces/depot.h>
#include <pthread.h>
#include <sched.h>

long serve_depot_count(uint32_t region, uint64_t bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uint64_t *word = janus_region_bytes(region, bytes - sizeof *word, sizeof *word);

    if (!word)
        return -EFAULT;
    pthread_mutex_lock(&lock);
    const uint64_t before = *word;
    sched_yield();
    *word = before + 1;
    return pthread_mutex_unlock(&lock);
}
