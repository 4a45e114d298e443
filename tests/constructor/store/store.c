/* A server with a lock, that keeps its clients' regions. With the param crash_in it never starts.
 */
#include <errno.h>
#include <interfaces/store.h>
#include <interfaces/system.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "../orders.h"
#include "uses_libc.h"

enum {
    NEWS_KEPT = 64,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t entered, released, has_news;
static long unlocks;

static uint64_t news[NEWS_KEPT];
static atomic_uint news_count;
static atomic_bool stalls_news;
static struct {
    uint64_t client;
    const volatile long *bytes;
    long word;
} kept;

void janus_init(void)
{
    if (getenv("crash_in"))
        abort();
    sem_init(&entered, 0, 0);
    sem_init(&released, 0, 0);
    sem_init(&has_news, 0, 0);
    prepare_keys();
}

void janus_client_gone(uint64_t client)
{
    if (atomic_exchange(&stalls_news, false)) {
        sem_post(&entered);
        sem_wait(&released);
    }
    if (kept.client == client)
        kept.word = *kept.bytes;
    news[news_count++ % NEWS_KEPT] = client;
    sem_post(&has_news);
}

static long count_news(uint64_t client)
{
    long count = 0;

    for (int i = 0; i < NEWS_KEPT; i++)
        count += news[i] == client;
    return count;
}

static long wait_with_lock(enum order order)
{
    long status = 0;

    pthread_mutex_lock(&lock);
    sem_post(&entered);
    if (order == STORE_HOLD_LOCK)
        sem_wait(&released);
    if (order == STORE_SLEEP)
        status = sleep_for(3600ULL * SECOND);
    while (order == STORE_SPIN && sem_trywait(&released))
        continue;
    while (order == STORE_AWAIT_NEWS && !count_news(janus_caller()))
        sem_wait(&has_news);
    unlocks++;
    pthread_mutex_unlock(&lock);
    return status;
}

static long touch(uint32_t region, uint64_t offset, uint64_t length)
{
    const volatile uint8_t *bytes = janus_region_bytes(region, offset, length);

    if (!bytes)
        return -EFAULT;
    return length ? bytes[0] + bytes[length - 1] : 0;
}

static long describe(uint32_t region)
{
    uint64_t owner = 0;
    uint64_t bytes = 0;
    long status = system_region_describe(region, 0, &owner, &bytes);

    return status < 0 ? status : (long)bytes;
}

long serve_store_who(void)
{
    return (long)janus_caller();
}

long serve_store_act(uint32_t order, uint64_t x, uint64_t y, uint64_t z)
{
    switch (order) {
    case STORE_CRASH:
        __builtin_trap();
    case STORE_AWAIT_ENTRY:
        return sem_wait(&entered);
    case STORE_HOLD_LOCK ... STORE_AWAIT_NEWS:
        return wait_with_lock(order);
    case STORE_RELEASE:
        return sem_post(&released);
    case STORE_COUNT_UNLOCKS:
        return pthread_mutex_trylock(&lock) || pthread_mutex_unlock(&lock) ? -EBUSY : unlocks;
    case STORE_TOUCH:
        return touch(x, y, z);
    case STORE_DESCRIBE:
        return describe(x);
    case STORE_KEEP:
        kept.bytes = janus_region_bytes(x, 0, sizeof *kept.bytes);
        kept.client = janus_caller();
        return (long)kept.bytes;
    case STORE_KEPT_WORD:
        return kept.word;
    case STORE_COUNT_NEWS:
        return count_news(x);
    case STORE_STALL_NEWS:
        stalls_news = true;
        return 0;
    case STORE_READ:
        return *(volatile long *)x;
    case STORE_STAIN_STACK:
        return stain_stack();
    case STORE_LEAVE_STAIN:
        stain_stack();
        return (long)__builtin_frame_address(0) - 1024;
    case STORE_USE_LIBC:
        return use_libc();
    default:
        return -EINVAL;
    }
}
